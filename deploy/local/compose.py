"""Reads docker-compose.yml through Compose itself, which needs no engine for that."""

import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from deploy.local.containers import ENTRYPOINT, Container
from stream_stance.errors import StanceError
from stream_stance.store.program import installed

ROOT = Path(__file__).parents[2]


def read_compose(variables: Mapping[str, str] | None = None) -> Any:
    """The checked file in its long form. Its variables are these, else the environment's and `.env`'s."""
    command = [str(installed("docker-compose", "==5.5.1")), "--file", str(ROOT / "docker-compose.yml")]
    if variables is not None:
        command += ["--env-file", os.devnull]
    with TemporaryDirectory() as empty:
        no_engine = {"DOCKER_CONFIG": empty, "DOCKER_HOST": f"unix://{empty}/none", "DOCKER_CONTEXT": ""}
        result = subprocess.run(
            [*command, "config", "--format", "json"],
            env={**(os.environ if variables is None else variables), **no_engine},
            capture_output=True,
            text=True,
            check=False,
        )
    if result.returncode:
        raise StanceError(f"Compose refuses docker-compose.yml: {result.stderr.strip()}")
    return json.loads(result.stdout.replace("$$", "$"))


def compose_containers(compose: Any) -> list[Container]:
    return [_container(name, service) for name, service in compose["services"].items()]


def _container(name: str, service: Any) -> Container:
    entrypoint = service["entrypoint"] or (ENTRYPOINT if "build" in service else ())
    return Container(
        name,
        command=[*entrypoint, *(service["command"] or ())],
        environment=service.get("environment", {}),
        mounts={
            mount["target"]: Path(mount["source"]) if mount["type"] == "bind" else mount["source"]
            for mount in service.get("volumes", ())
        },
        ports=dict.fromkeys(map(int, service.get("expose", ())))
        | {port["target"]: int(port["published"]) for port in service.get("ports", ())},
        check=service.get("healthcheck", {}).get("test", ())[1:],
        after=list(service.get("depends_on", ())),
        one_shot=service["restart"] == "no",
    )
