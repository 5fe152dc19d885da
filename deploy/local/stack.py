"""Starts containers' commands in order, as processes on loopback, and stops them again."""

import logging
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any, Self

import yaml

from deploy.local.containers import LOOPBACK, Container, replace_words
from stance_services.cluster.broker import kafka_jars
from stream_stance.errors import StanceError
from stream_stance.store.program import find_server

log = logging.getLogger(__name__)

_REWRITTEN = {".sh", ".properties", ".toml", ".yml"}
_START_SECONDS = 300
_STOP_SECONDS = 30


class Stack:
    """Volumes and logs are kept in `folder`. A process gets its container's environment, PATH and a HOME.

    Unless `publish` is set, published ports are free ones too. `edits` are further words to replace.
    """

    def __init__(
        self,
        containers: Iterable[Container],
        folder: Path,
        *,
        publish: bool = False,
        edits: Mapping[str, str] | None = None,
    ) -> None:
        self.folder = folder.resolve()
        self.containers = {container.name: container for container in containers}
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self._edits = dict(edits or {})
        self._ports = _choose_ports(self.containers.values(), publish)
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        shutil.rmtree(self.folder / "run", ignore_errors=True)
        for part in ("run", "logs"):
            (self.folder / part).mkdir(exist_ok=True)
        self._path = _search_path(self.folder / "run" / ".bin")
        self.left_out = [
            one.name
            for one in self.containers.values()
            if not one.command or not shutil.which(one.command[0], path=self._path)
        ]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for name in reversed(list(self.processes)):
            self.stop(name)

    def up(self) -> None:
        """Returns once every process has passed its check, and every one-shot has ended well."""
        order = TopologicalSorter({name: one.after for name, one in self.containers.items()})
        order.prepare()
        while order.is_active():
            ready = order.get_ready()
            if names := [name for name in ready if name not in self.left_out]:
                log.info("Starting %s.", ", ".join(names))
            for name in names:
                self.start(name)
            for name in names:
                self.wait_until_ready(name)
            order.done(*ready)

    def start(self, name: str) -> None:
        container = self.containers[name]
        self._mount(container)
        with self.log(name).open("ab") as sink:
            self.processes[name] = subprocess.Popen(
                **self._call(container, container.command),
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=sink,
                start_new_session=True,  # Ctrl-C is for us, who stop the workers before their servers
            )

    def stop(self, name: str) -> None:
        process = self.processes[name]
        process.terminate()
        try:
            process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()

    def wait_until_ready(self, name: str) -> None:
        container, deadline = self.containers[name], time.monotonic() + _START_SECONDS
        while (status := self.processes[name].poll()) is None and time.monotonic() < deadline:
            if not container.one_shot and self.healthy(name):
                return
            time.sleep(0.5)
        if status != 0 or not container.one_shot:
            raise StanceError(f"{name} did not start. {self.last_words(name)}")

    def healthy(self, name: str) -> bool:
        check = self.containers[name].check
        return not check or self.execute(name, check).returncode == 0

    def ended(self) -> list[str]:
        """Those that should be running and are not."""
        lasting = (name for name in self.processes if not self.containers[name].one_shot)
        return [name for name in lasting if self.processes[name].poll() is not None]

    def execute(
        self, name: str, command: Sequence[str], data: bytes = b""
    ) -> subprocess.CompletedProcess[bytes]:
        """As `docker compose exec` does."""
        call = self._call(self.containers[name], command)
        return subprocess.run(**call, input=data, capture_output=True, check=False)

    def address(self, name: str) -> str:
        """Of the container's first port."""
        return f"{LOOPBACK}:{self._ports[name, next(iter(self.containers[name].ports))]}"

    def local(self, name: str, text: str) -> str:
        """A path, or any other text of that container, as its process gets it."""
        container = self.containers[name]
        words = {"0.0.0.0": LOOPBACK}
        for (host, port), here in self._ports.items():
            words[f"{host}:{port}"] = f"{LOOPBACK}:{here}"
            if host == name:
                words[str(port)] = str(here)
                words[f"0.0.0.0:{port}"] = words[f"{LOOPBACK}:{port}"] = f"{LOOPBACK}:{here}"
        for target, source in container.mounts.items():
            copy = self.folder / "run" / name / target.lstrip("/")
            words[target] = str(copy if isinstance(source, Path) else self.folder / "volumes" / source)
        if "/opt/kafka/libs" in text:
            words["/opt/kafka/libs"] = str(kafka_jars())
        return replace_words(text, words | self._edits)

    def log(self, name: str) -> Path:
        return self.folder / "logs" / f"{name}.log"

    def last_words(self, name: str) -> str:
        lines = self.log(name).read_text(errors="replace").strip().splitlines() or ["nothing"]
        return f"The last line of {self.log(name)} is: {lines[-1]}"

    def _call(self, container: Container, command: Sequence[str]) -> dict[str, Any]:
        home = self.folder / "run" / container.name / "home"
        home.mkdir(parents=True, exist_ok=True)
        environment = {key: self.local(container.name, value) for key, value in container.environment.items()}
        return {
            "args": [self.local(container.name, word) for word in command],
            "env": {"PATH": self._path, "HOME": str(home), **environment},
            "cwd": home,
        }

    def _mount(self, container: Container) -> None:
        def copy(source: str, target: str) -> None:
            if Path(source).suffix not in _REWRITTEN:
                shutil.copyfile(source, target)
                return
            text = Path(source).read_text()
            if Path(source).name == "prometheus.yml":
                text = _without_discovery(text)
            Path(target).write_text(self.local(container.name, text))

        for target, source in container.mounts.items():
            here = Path(self.local(container.name, target))
            here.mkdir(parents=True, exist_ok=True)
            if isinstance(source, Path):
                shutil.copytree(source, here, copy_function=copy, dirs_exist_ok=True)


def _without_discovery(text: str) -> str:
    """No name server knows the roles here, and each has one replica."""
    configuration = yaml.safe_load(text)
    for job in configuration["scrape_configs"]:
        for search in job.pop("dns_sd_configs", ()):
            targets = [f"{name}:{search['port']}" for name in search["names"]]
            job.setdefault("static_configs", []).append({"targets": targets})
    return str(yaml.safe_dump(configuration))


def _choose_ports(containers: Iterable[Container], publish: bool) -> dict[tuple[str, int], int]:
    ports = {}
    with ExitStack() as held:
        for container in containers:
            for port, published in container.ports.items():
                wanted = published if publish and published and container.command else 0
                try:
                    listener = held.enter_context(socket.create_server((LOOPBACK, wanted)))
                except OSError:
                    raise StanceError(
                        f"Port {wanted}, for {container.name}, is in use. "
                        "docker-compose.yml names the variable that sets it."
                    ) from None
                ports[container.name, port] = listener.getsockname()[1]
    return ports


def _search_path(aliases: Path) -> str:
    """Finds programs by the names that they have in the images."""
    aliases.mkdir()
    if debians := shutil.which("prometheus-alertmanager"):
        (aliases / "alertmanager").symlink_to(debians)
    folders = Path(sys.executable).parent, os.environ["PATH"], find_server("redis-server").parent, aliases
    return os.pathsep.join(map(str, folders))
