"""One Apache Kafka node on loopback, without Docker: for tests, benchmarks and trying the cluster out."""

import base64
import logging
import secrets
import shutil
import socket
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Self

from filelock import FileLock
from platformdirs import user_cache_path

from stream_stance.errors import StanceError

log = logging.getLogger(__name__)

VERSION = "4.1.1"

_FETCH = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
_JAVA_OPTIONS = (
    "-Xmx512m",
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
)
_READY = b"Kafka Server started"
_START_SECONDS = 180
_PORTS = iter(Random().sample(range(20_000, 32_000), 12_000))


def free_port() -> int:
    """Never the same twice, and below the range from which the system hands ports to other programs."""
    for port in _PORTS:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise StanceError("No port is free.")


class Broker:
    """Keeps its data and its log in `folder`. Needs Java 17, and Maven the first time.

    `listeners` adds ports by security protocol, and `properties` adds to the broker's configuration.
    """

    def __init__(
        self,
        folder: Path,
        port: int | None = None,
        *,
        listeners: Mapping[str, int] | None = None,
        properties: Mapping[str, object] | None = None,
    ) -> None:
        ports = {"PLAINTEXT": port or free_port(), "CONTROLLER": free_port(), **(listeners or {})}
        self.address = f"127.0.0.1:{ports['PLAINTEXT']}"
        self._folder = folder.resolve()
        self._process: subprocess.Popen[bytes] | None = None
        self._properties = {
            "node.id": 1,
            "process.roles": "broker,controller",
            "controller.quorum.voters": f"1@127.0.0.1:{ports['CONTROLLER']}",
            "controller.listener.names": "CONTROLLER",
            "listeners": ",".join(f"{name}://127.0.0.1:{number}" for name, number in ports.items()),
            "listener.security.protocol.map": ",".join(
                f"{name}:{name.replace('CONTROLLER', 'PLAINTEXT')}" for name in ports
            ),
            "log.dirs": self._folder / "data",
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": 0,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "log.cleaner.dedupe.buffer.size": 8 << 20,
            **(properties or {}),
        }

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self, *format_options: str) -> None:
        """Returns once it accepts clients. `format_options` go to Kafka's storage tool on the first start."""
        java = [_program("java"), *_JAVA_OPTIONS, "-cp", f"{kafka_jars()}/*"]
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        configuration, output = self._folder / "server.properties", self._folder / "kafka.log"
        configuration.write_text("".join(f"{name}={value}\n" for name, value in self._properties.items()))
        if not (self._folder / "data" / "meta.properties").exists():
            cluster = base64.urlsafe_b64encode(secrets.token_bytes(16)).decode().rstrip("=")
            tool = ["kafka.tools.StorageTool", "format", f"--cluster-id={cluster}", "-c", str(configuration)]
            _run([*java, *tool, *format_options], "Could not prepare Kafka's folder")
        with output.open("wb") as sink:
            self._process = subprocess.Popen(
                [*java, "kafka.Kafka", configuration], stdin=subprocess.DEVNULL, stdout=sink, stderr=sink
            )
        deadline = time.monotonic() + _START_SECONDS
        try:
            while _READY not in output.read_bytes():
                if self._process.poll() is not None or time.monotonic() > deadline:
                    raise StanceError(f"Kafka did not start. See {output}.")
                time.sleep(0.1)
        except BaseException:
            self._process.kill()
            raise

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
            try:
                self._process.wait(60)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()


def kafka_jars() -> Path:
    """The folder of Kafka's jars, fetched if need be."""
    cache = user_cache_path("stream-stance", ensure_exists=True)
    folder = cache / f"kafka-{VERSION}"
    with FileLock(cache / "kafka.lock"):
        if not (folder / "complete").exists():
            log.info("Fetching Apache Kafka %s with Maven into %s (once).", VERSION, folder)
            folder.mkdir(exist_ok=True)
            project = shutil.copy(Path(__file__).with_suffix(".xml"), folder / "pom.xml")
            options = [f"-Dkafka.version={VERSION}", f"-DoutputDirectory={folder}", "--strict-checksums"]
            _run([_program("mvn"), "-q", "-B", "-f", str(project), *options, _FETCH], "Could not fetch Kafka")
            (folder / "complete").touch()
    return folder


def _program(name: str) -> str:
    if not (path := shutil.which(name)):
        raise StanceError(f"A local Kafka needs Java 17 and Maven, and `{name}` is not on PATH.")
    return path


def _run(command: list[str], failure: str) -> None:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        reason = (result.stdout + result.stderr).strip().partition("\n")[0]
        raise StanceError(f"{failure}: {reason}")
