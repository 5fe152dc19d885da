"""A cluster of real processes that tests and benchmarks can feed, break and look into."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import ProxyHandler, Request, build_opener

import redis
from kafka import KafkaProducer
from prometheus_client.parser import text_string_to_metric_families

from stance_services.cluster.broker import free_port
from stance_services.cluster.connection import Message, open_kafka
from stance_services.cluster.places import lag, read_places
from stream_stance.settings.base import Secret
from stream_stance.settings.kafka import KafkaSettings
from stream_stance.settings.store import StoreSettings
from stream_stance.store import keys, open_store
from stream_stance.store.program import find_server
from tests.builders import write_events

PASSWORD = "a-test-password"
COMMAND = [str(Path(sys.executable).parent / "stream-stance")]
KEYWORD_COMMAND = [sys.executable, "-m", "tests.cluster.keyword_worker"]


def until(condition, seconds=120, pause=0.1):
    """Waits for a true value, and returns it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
    return value


class Process(subprocess.Popen):
    log: Path
    port: int

    @property
    def said(self):
        return self.log.read_text()

    def get(self, path, **headers):
        """(status, text) from a worker; status 0 if it is not listening."""
        request = Request(f"http://127.0.0.1:{self.port}{path}", headers=headers)
        try:
            with build_opener(ProxyHandler({})).open(request, timeout=10) as answer:
                return answer.status, answer.read().decode()
        except HTTPError as error:
            return error.code, error.read().decode()
        except (URLError, ConnectionError):
            return 0, ""

    def samples(self, name):
        families = text_string_to_metric_families(self.get("/metrics")[1])
        return [sample.value for family in families for sample in family.samples if sample.name == name]

    @property
    def partitions(self):
        return len(self.samples("stance_consumer_lag_records"))

    def stop(self):
        self.terminate()
        assert self.wait(60) == 0, self.said


class Rig:
    def __init__(self, address, prefix, folder, partitions=3, redis_options=()):
        self.folder = folder
        self._settings = KafkaSettings(kafka=(address,), topic_prefix=prefix, partitions=partitions)
        self._port = free_port()
        self._redis_options = redis_options
        self._processes = []
        self.url = f"redis://127.0.0.1:{self._port}"
        self.environment = {name: value for name, value in os.environ.items() if "STANCE_" not in name} | {
            "PYTHONPATH": str(Path(__file__).parents[2]),
            "OMP_NUM_THREADS": "1",
            "STANCE_KAFKA": address,
            "STANCE_TOPIC_PREFIX": prefix,
            "STANCE_PARTITIONS": str(partitions),
            "STANCE_REDIS": self.url,
            "STANCE_SESSION_TIMEOUT": "4s",
        }
        (folder / "roster.csv").write_text("id\nada\nbo\ncy\n")

    @contextmanager
    def running(self):
        with ExitStack() as stack:
            self._stack = stack
            stack.callback(self._end_all)
            self.start_redis()
            self.store = stack.enter_context(open_store(StoreSettings(redis=Secret(self.url)), create=True))
            self.kafka = stack.enter_context(open_kafka(self._settings))
            self.topics = self.kafka.topics
            yield self

    def start(self, *command, **options):
        log = self.folder / f"process-{len(self._processes)}.log"
        with log.open("w") as sink:
            process = Process(
                list(map(str, command)),
                cwd=self.folder,
                env=self.environment,
                stdout=sink,
                stderr=sink,
                **options,
            )
        process.log = log
        self._processes.append(process)
        return process

    def start_redis(self):
        options = "--bind", "127.0.0.1", "--port", self._port, "--save", "", "--loglevel", "warning"
        self._redis = self.start(find_server(), *options, *self._redis_options)

        def answers():
            with suppress(redis.ConnectionError), redis.Redis("127.0.0.1", self._port, retry=None) as client:
                return client.ping()

        until(answers)

    def kill_redis(self):
        """It will come back with what was last saved."""
        self._redis.kill()
        self._redis.wait()

    def worker(self, *options, roles="events quotes", command=KEYWORD_COMMAND):
        port = free_port()
        flags = [part for role in roles.split() for part in ("--roles", role)]
        process = self.start(*command, "process", *flags, "--worker-port", port, *options)
        process.port = port
        return process

    def run(self, *arguments, status=0, **options):
        process = self.start(*COMMAND, *arguments, **options)
        assert process.wait(600) == status, process.said
        assert "Traceback" not in process.said, process.said
        return process.said

    def ingest(self, events):
        file = write_events(self.folder / f"events-{len(self._processes)}.jsonl", events)
        return self.run("ingest", file, "--leaders", "roster.csv")

    def produce(self, topic, values, partition=None):
        self.kafka.send(Message(topic, value, partition) for value in values)

    def producer(self, **options):
        producer = KafkaProducer(**self.kafka.options, **options)
        self._stack.callback(producer.close, timeout=1)
        return producer

    def lag(self, *topics):
        extents = self.kafka.survey(topics or (self.topics.events, self.topics.quotes))
        places = read_places(self.store, extents)
        return sum(lag(places[partition], extent) for partition, extent in extents.items())

    def settle(self, *topics):
        """Waits until everything in Kafka is counted and judged."""
        until(lambda: not self.lag(*topics) and not self.store.redis.exists(keys.READY), pause=0.25)

    def _end_all(self):
        for process in reversed(self._processes):
            process.kill()
            process.wait()

    def print_logs(self):
        for process in self._processes:
            if said := process.said:
                print(f"--- {' '.join(process.args)}\n{said}")
