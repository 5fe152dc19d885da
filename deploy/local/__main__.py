"""`make cluster`: the services of docker-compose.yml, without Docker."""

import argparse
import logging
import shutil
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from deploy.local.compose import compose_containers, read_compose
from deploy.local.stack import Stack
from stream_stance.errors import StanceError

log = logging.getLogger("deploy")

_RESTART_SECONDS = 5
_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run(folder: Path) -> None:
    if not shutil.which("java"):
        raise StanceError("Kafka needs Java 17 or later, and Maven the first time. `java` is not on PATH.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / ".gitignore").write_text("*\n")
    with (
        FileLock(folder / "stack.lock", timeout=0),
        Stack(compose_containers(read_compose()), folder, publish=True) as stack,
    ):
        stack.up()
        _announce(stack)
        while True:
            time.sleep(_RESTART_SECONDS)
            for name in stack.ended():
                log.warning("%s ended, and is started again. %s", name, stack.last_words(name))
                stack.start(name)


def _announce(stack: Stack) -> None:
    log.info("\nThe page:      http://%s", stack.address("serve"))
    log.info("Its token:     cat %s", stack.local("serve", "/secrets/serve/token"))
    for name in ("prometheus", "alertmanager"):
        where = (
            "not started: it is not on PATH" if name in stack.left_out else f"http://{stack.address(name)}"
        )
        log.info("%-14s %s", f"{name.title()}:", where)
    log.info("Grafana:       not started: it runs only in a container")
    log.info("Kafka:         %s", stack.address("kafka"))
    log.info("Logs:          %s\nCtrl-C stops.", stack.folder / "logs")


def _interrupt(*_: object) -> None:
    for number in _STOPS:  # a second one would leave servers running
        signal.signal(number, signal.SIG_IGN)
    log.info("Stopping.")
    raise KeyboardInterrupt


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m deploy.local", description=__doc__)
    parser.add_argument(
        "--state", type=Path, default=Path(".stream-stance-cluster"), help="for data and logs"
    )
    folder = parser.parse_args().state
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    for number in _STOPS:
        signal.signal(number, _interrupt)
    try:
        with suppress(KeyboardInterrupt):
            run(folder)
    except Timeout:
        sys.exit(f"Error: a stack is running on {folder} already. Stop it first.")
    except StanceError as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
