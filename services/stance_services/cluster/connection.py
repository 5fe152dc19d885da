"""Reaches Kafka with kafka-python: security, the topics, their extent, and sending."""

import logging
import re
import ssl
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition, errors
from kafka.admin import OffsetSpec

from stream_stance.errors import StanceError, Unavailable
from stream_stance.settings.kafka import KafkaSettings, WorkerSettings

T = TypeVar("T")

MAX_MESSAGE_BYTES = 4 << 20

_ADDRESS = re.compile(r"([\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}")
_HANG_UP = re.compile("socket disconnected|reset by peer|Broken pipe|EOF")
_TIMEOUT_MS = 15_000
_DELIVERY_MS = 120_000
_BACKOFF_MS = 2_000
_REFUSALS = (errors.SaslAuthenticationFailedError, errors.UnsupportedSaslMechanismError)


class Partition(NamedTuple):
    """Equal to the tuples by which Faust and both Kafka clients name a partition."""

    topic: str
    partition: int

    def __str__(self) -> str:
        return f"{self.topic}[{self.partition}]"


class Extent(NamedTuple):
    """A partition holds the offsets from `first` up to `end`. A recreated topic has a new `topic_id`."""

    topic_id: str
    first: int
    end: int


class Message(NamedTuple):
    topic: str
    value: bytes
    partition: int | None = None
    key: bytes | None = None
    headers: list[tuple[str, bytes]] | None = None


class Topics:
    """The names of the topics that we make."""

    def __init__(self, prefix: str) -> None:
        self.events = f"{prefix}.events"
        self.quotes = f"{prefix}.quotes"
        self.rejected = f"{prefix}.rejected"
        self.state = f"{prefix}.state"

    def by_role(self, worker: WorkerSettings) -> dict[str, list[str]]:
        """What each role reads, whether or not this worker has the role."""
        roles = {"events": [self.events, *worker.topics], "quotes": [self.quotes, *worker.quote_topics]}
        names = [*roles["events"], *roles["quotes"], self.rejected, self.state]
        if twice := [name for name in names if names.count(name) > 1]:
            raise StanceError(f"Topic {twice[0]} is in use already. Name only your own topics, each once.")
        return roles


class Kafka:
    """Safe to share among threads. Raises `Unavailable` where waiting may help, else `StanceError`."""

    def __init__(self, settings: KafkaSettings, cleanup: ExitStack) -> None:
        _check(settings)
        self.settings = settings
        self.topics = Topics(settings.topic_prefix)
        self.tls = _tls_context(settings)
        self._cleanup = cleanup
        protocol = ("SASL_" if settings.kafka_sasl else "") + ("SSL" if self.tls else "PLAINTEXT")
        self.options: dict[str, Any] = {
            "bootstrap_servers": list(settings.kafka),
            "client_id": "stream-stance",
            "security_protocol": protocol,
            "ssl_context": self.tls,
            "sasl_mechanism": settings.kafka_sasl,
            "sasl_plain_username": settings.kafka_user,
            "sasl_plain_password": settings.kafka_password,
            "bootstrap_timeout_ms": 10_000,
            "request_timeout_ms": _TIMEOUT_MS,
            "reconnect_backoff_max_ms": _BACKOFF_MS,
        }
        with self._reaching():
            self.admin = KafkaAdminClient(**self.options)
        cleanup.callback(self.admin.close)

    def create_topics(self) -> None:
        """Make those that are missing. Others are left as they are."""
        topics, partitions = self.topics, self.settings.partitions
        shapes = {
            topics.events: (partitions, "delete"),
            topics.quotes: (partitions, "delete"),
            topics.rejected: (1, "delete"),
            topics.state: (2, "compact"),
        }
        with self._reaching():
            for name in shapes.keys() - set(_patiently(self.admin.list_topics)):
                count, policy = shapes[name]
                configs = {"cleanup.policy": policy, "max.message.bytes": str(MAX_MESSAGE_BYTES)}
                if policy == "compact":  # the segment being written is never compacted, and is read in full
                    with suppress(errors.PolicyViolationError):  # Confluent Cloud allows none so small
                        self._create(name, count, configs | {"segment.bytes": str(2 * MAX_MESSAGE_BYTES)})
                        continue
                self._create(name, count, configs)
            self.admin.wait_for_topics(list(shapes))

    def _create(self, name: str, partitions: int, configs: dict[str, str]) -> None:
        shape = {"num_partitions": partitions, "replication_factor": self.settings.replicas or -1}
        try:
            with suppress(errors.TopicAlreadyExistsError):
                self.admin.create_topics({name: shape | {"configs": configs}})
        except errors.InvalidReplicationFactorError:
            raise StanceError("Kafka has too few brokers for the copies. Lower --replicas.") from None

    def survey(self, topics: Collection[str]) -> dict[Partition, Extent]:
        """Every partition of these topics, up to the end of what is committed."""
        with self._reaching():
            return _patiently(lambda: self._survey(topics))

    def _survey(self, topics: Collection[str]) -> dict[Partition, Extent]:
        ids = {}
        for topic in self.admin.describe_topics(list(topics)):
            if topic["error_code"] == errors.UnknownTopicOrPartitionError.errno:
                raise StanceError(f"Topic {topic['name']} does not exist. Was it misspelt, or deleted?")
            if topic["error_code"]:
                raise errors.for_code(topic["error_code"])(topic["name"])
            for part in topic["partitions"]:
                ids[TopicPartition(topic["name"], part["partition_index"])] = str(topic.get("topic_id"))
        firsts, ends = (
            self.admin.list_partition_offsets(dict.fromkeys(ids, spec), "read_committed")
            for spec in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
        )
        return {Partition(*at): Extent(ids[at], firsts[at].offset, ends[at].offset) for at in sorted(ids)}

    def send(self, messages: Iterable[Message]) -> None:
        """Returns once all are stored on every replica in sync. Waits out a broker's restart."""
        with self._reaching():
            sent = [
                self._producer.send(
                    one.topic, one.value, key=one.key, headers=one.headers, partition=one.partition
                )
                for one in messages
            ]
            for receipt in sent:
                receipt.get(_DELIVERY_MS / 1000 + 5)

    def read_latest(self, partition: Partition) -> dict[bytes, bytes]:
        """The last value of each key in a compacted partition."""
        end, at = self.survey([partition.topic])[partition].end, TopicPartition(*partition)
        values: dict[bytes, bytes] = {}
        if not end:
            return {}
        with self._reaching():
            reader = KafkaConsumer(**self.options, auto_offset_reset="earliest", fetch_max_wait_ms=100)
            try:
                reader.assign([at])
                while (reached := reader.position(at, _TIMEOUT_MS) or 0) < end:
                    records = reader.poll(_TIMEOUT_MS).get(at, [])
                    if not records and (reader.position(at, _TIMEOUT_MS) or 0) == reached:
                        raise errors.KafkaTimeoutError(f"reading {partition}")
                    values |= {record.key: record.value for record in records}
            finally:
                reader.close()
        return {key: value for key, value in values.items() if key and value}

    @cached_property
    def _producer(self) -> Any:
        producer = KafkaProducer(
            **self.options,
            compression_type="zstd",
            max_request_size=MAX_MESSAGE_BYTES,
            delivery_timeout_ms=_DELIVERY_MS,
            allow_auto_create_topics=False,
        )
        self._cleanup.callback(producer.close, timeout=1)
        return producer

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        where = f"Kafka at {', '.join(self.settings.kafka)}"
        _LAST_FAILURE.error = None
        try:
            yield
        except errors.AuthorizationError as error:
            raise StanceError(f"{where} does not allow this user to do that: {error}") from None
        except errors.KafkaError as error:
            cause = _LAST_FAILURE.error or error
            if isinstance(cause, _REFUSALS):
                raise StanceError(f"{where} refused the user name, password or SASL mechanism.") from None
            if isinstance(error, errors.BrokerResponseError) and not isinstance(error, errors.RetriableError):
                raise StanceError(f"{where} answered: {error}") from None
            # A broker hangs up right after a refusal, and kafka-python may notice only the hang-up.
            if self.settings.kafka_sasl and _HANG_UP.search(str(cause)):
                raise Unavailable(
                    f"{where} hung up. It may have refused the user name, password or SASL mechanism; "
                    "check those, and the TLS settings."
                ) from None
            raise Unavailable(
                f"{where} cannot be reached ({cause}). Check the address, and the TLS and SASL settings."
            ) from None


@contextmanager
def open_kafka(settings: KafkaSettings) -> Iterator[Kafka]:
    """Connect, and make the topics that are missing."""
    library = logging.getLogger("kafka")
    library.propagate = False
    library.addHandler(_LAST_FAILURE)
    with ExitStack() as cleanup:
        kafka = Kafka(settings, cleanup)
        kafka.create_topics()
        yield kafka


def _patiently(ask: Callable[[], T]) -> T:
    """The admin client fails at once during an election, and while it backs off from a broker that is up."""
    deadline = time.monotonic() + 3 * _BACKOFF_MS / 1000
    while True:
        try:
            return ask()
        except (errors.RetriableError, errors.UnknownBrokerIdError):  # the latter: no leader yet
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


class _LastFailure(logging.Handler):
    """kafka-python raises only that time ran out. Why it could not connect is in its log."""

    error: object = None

    def emit(self, record: logging.LogRecord) -> None:
        if str(record.msg).startswith("Bootstrap connection to") and isinstance(record.args, tuple):
            error = record.args[1]  # the last attempt is often cut short, and says nothing
            late = isinstance(error, errors.RequestTimedOutError | errors.KafkaTimeoutError)
            if not (late or isinstance(self.error, _REFUSALS) or (self.error and "timed out" in str(error))):
                self.error = error


_LAST_FAILURE = _LastFailure()


def _check(settings: KafkaSettings) -> None:
    if not settings.kafka:
        raise StanceError("Say where Kafka is: --kafka HOST:PORT, or STANCE_KAFKA.")
    if not all(_ADDRESS.fullmatch(one) and int(one.rpartition(":")[2]) < 65_536 for one in settings.kafka):
        raise StanceError("Each Kafka address must look like HOST:PORT. For several, repeat --kafka.")
    sasl = settings.kafka_sasl, settings.kafka_user, settings.kafka_password
    if any(sasl) and not all(sasl):
        raise StanceError("SASL needs all of --kafka-sasl, --kafka-user and STANCE_KAFKA_PASSWORD.")
    if settings.kafka_key and not settings.kafka_cert:
        raise StanceError("--kafka-key needs --kafka-cert.")


def _tls_context(settings: KafkaSettings) -> ssl.SSLContext | None:
    if not (settings.kafka_tls or settings.kafka_ca or settings.kafka_cert):
        if settings.kafka_sasl == "PLAIN":
            raise StanceError("SASL PLAIN without TLS would send the password readable. Add --kafka-tls.")
        return None
    file = settings.kafka_ca
    try:
        context = ssl.create_default_context(cafile=file)
        if file := settings.kafka_cert:
            context.load_cert_chain(file, settings.kafka_key, password="")
    except OSError as error:
        raise StanceError(f"{file} cannot be used for TLS: {error.strerror}. It must be PEM.") from None
    return context
