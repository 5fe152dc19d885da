"""Faust, set up to lose nothing, listen nowhere and write no files."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from typing import Any, cast

import faust
from faust.app.base import BootStrategy

from stance_services.cluster.connection import Kafka
from stance_services.cluster.consumer import Resume, RunConsumer
from stream_stance.errors import StanceError
from stream_stance.settings.kafka import WorkerSettings

_FETCH_BYTES = 256 << 10  # of a partition, compressed; a larger record still comes, alone
_RECORDS_A_RUN = 2_000


class StanceApp(faust.App):
    """`run_bytes` names the topics; with none it joins no group. `on_crash` may be called from any thread."""

    def __init__(
        self,
        kafka: Kafka,
        worker: WorkerSettings,
        resume: Resume,
        run_bytes: Mapping[str, int],
        on_crash: Callable[[BaseException], None],
    ) -> None:
        # They log every retry, and Faust logs whole records. What matters reaches `on_crash` or the health.
        for library in ("faust", "mode", "aiokafka", "asyncio", __name__, RunConsumer.__module__):
            logging.getLogger(library).setLevel(logging.CRITICAL + 1)
        self._resume = resume
        self._run_bytes = run_bytes
        self._on_crash = on_crash
        super().__init__(
            kafka.settings.topic_prefix,
            broker=[f"kafka://{address}" for address in kafka.settings.kafka],
            broker_credentials=_credentials(kafka),
            broker_client_id="stream-stance",
            broker_session_timeout=worker.session_timeout,
            broker_heartbeat_interval=min(worker.session_timeout / 4, 1),
            broker_request_timeout=max(worker.session_timeout, 60) + 10,
            broker_max_poll_records=_RECORDS_A_RUN,
            consumer_max_fetch_size=_FETCH_BYTES,
            consumer_auto_offset_reset="none",
            consumer_metadata_max_age_ms=30_000,
            stream_wait_empty=False,
            stream_recovery_delay=0,
            table_standby_replicas=0,  # and so partitions are dealt out in turn, whatever the roles
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
        )
        self.boot_strategy = BootStrategy(
            self, enable_kafka_producer=False, enable_kafka_consumer=bool(run_bytes)
        )

    @property
    def runs(self) -> RunConsumer:
        return cast(RunConsumer, self.consumer)

    async def leave(self, seconds: float) -> None:
        """Hand the partitions over now, if Kafka can be told in time."""
        await asyncio.wait([asyncio.ensure_future(self.stop())], timeout=seconds)

    def _crash(self, reason: BaseException) -> None:
        """A crash of any of its services ends here."""
        self._on_crash(StanceError(f"Reading from Kafka failed: {type(reason).__name__}: {reason}"))

    def _create_directories(self) -> None:
        pass

    def _new_consumer(self) -> RunConsumer:
        return RunConsumer(
            self.transport,
            callback=self.topics.on_message,
            on_partitions_revoked=self._on_partitions_revoked,
            on_partitions_assigned=self._on_partitions_assigned,
            beacon=self.beacon,
            loop=self.loop,
            resume=self._resume,
            run_bytes=self._run_bytes,
        )


def _credentials(kafka: Kafka) -> Any:
    settings = kafka.settings
    if settings.kafka_sasl:
        return faust.SASLCredentials(
            username=settings.kafka_user,
            password=settings.kafka_password,
            mechanism=settings.kafka_sasl,
            ssl_context=kafka.tls,
        )
    return faust.SSLCredentials(kafka.tls) if kafka.tls else None
