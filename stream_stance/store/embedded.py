"""The embedded server of a state folder: started by its first user, stopped by its last.

Everything rests on file locks, which the system drops when their holder dies, however it dies:

- `gate.lock` is held while one process starts or stops the server;
- `users.lock` is shared by all who use it;
- `server.lock` is held by the server itself, and holds its socket's path;
- `monitor.lock` is held by the one monitor that may write.
"""

import fcntl
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from stream_stance.errors import StanceError
from stream_stance.store.program import find_server

_OPTIONS = {
    "port": "0",
    "save": "",
    "unixsocketperm": "600",
    "maxmemory-policy": "noeviction",
    "auto-aof-rewrite-min-size": "256mb",
    "hash-max-ziplist-entries": "1024",  # keeps the ledger packed up to some 200 million ids
    "lua-time-limit": "60000",
    "hz": "50",
}
_POLL = 0.005
_SOCKET_SECONDS = 20  # a server opens its socket before it loads anything


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    _make_private(folder)
    with _lock_file(folder, "monitor") as lock:
        if not _try_lock(lock):
            raise StanceError(
                f"State folder {folder} is in use by another monitor. Stop it, or choose another --state."
            )
        yield


@contextmanager
def embedded_server(folder: Path, *, create: bool, durable: bool = True) -> Iterator[Path]:
    """Yields the server's socket once it has loaded its data."""
    if create:
        _make_private(folder)
    elif not (folder / "server.lock").exists():
        raise StanceError(
            f"There is no state in {folder}. Run `stream-stance monitor` first, or set --state."
        )
    child = None
    with _lock_file(folder, "users") as users:
        try:
            with _gate(folder):
                fcntl.flock(users, fcntl.LOCK_SH)
                if not _running(folder):
                    child = _start(folder, durable)
            yield _wait_until_loaded(folder)
        finally:
            with _gate(folder):
                fcntl.flock(users, fcntl.LOCK_UN)
                if _try_lock(users):
                    _stop(folder)
                    fcntl.flock(users, fcntl.LOCK_UN)
                    if child:
                        child.wait()


def compact(client: Any) -> None:
    """Rewrite the append-only file, so that it holds only what the store now holds. Blocks until done."""
    for begin in (True, False):  # a rewrite already under way may have started before an erasure
        while (state := client.info("persistence"))["aof_rewrite_in_progress"] or state[
            "aof_rewrite_scheduled"
        ]:
            time.sleep(_POLL)
        if begin:
            client.bgrewriteaof()
    if state["aof_last_bgrewrite_status"] != "ok":
        raise StanceError("The state's files could not be rewritten. Is the disk full? See its server.log.")


def _start(folder: Path, durable: bool) -> subprocess.Popen[bytes]:
    marker = folder / "server.name"
    program = find_server(marker.read_text().strip() if marker.exists() else None)
    marker.write_text(program.name)
    # Not in the state folder: a socket's path may have only some 100 bytes.
    socket = Path(tempfile.mkdtemp(prefix="stance-")) / "redis"
    options = _OPTIONS | {"unixsocket": str(socket), "appendonly": "yes" if durable else "no"}
    with _lock_file(folder, "server") as lock, (folder / "server.log").open("wb") as log:
        fcntl.flock(lock, fcntl.LOCK_EX)
        lock.truncate(0)
        print(socket, end="", file=lock, flush=True)
        return subprocess.Popen(
            [program.absolute(), *(word for name, value in options.items() for word in (f"--{name}", value))],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[lock.fileno()],
            start_new_session=True,  # Ctrl-C is for us: others may be using the server
            umask=0o077,
        )


def _wait_until_loaded(folder: Path) -> Path:
    for _ in _while_running(folder):
        with suppress(redis.ConnectionError), _client(folder) as client:
            client.dbsize()
            return _socket(folder)
    said = (folder / "server.log").read_text(errors="replace").splitlines() or ["nothing"]
    raise StanceError(
        f"The server of {folder} did not start. It said: {said[-1].partition(' # ')[2] or said[-1]}"
    )


def _stop(folder: Path) -> None:
    try:
        with suppress(redis.RedisError), _client(folder) as client:
            state = client.info("persistence")
            # Deleted texts leave the disk, and the next start has less to load.
            if not state["loading"] and state.get("aof_current_size") != state.get("aof_base_size"):
                compact(client)
    finally:
        for _ in _while_running(folder):
            with suppress(redis.RedisError), _client(folder) as client:
                client.execute_command("SHUTDOWN")
        if _socket(folder).parent.name.startswith("stance-") and not _socket(folder).exists():
            shutil.rmtree(_socket(folder).parent, ignore_errors=True)


def _while_running(folder: Path) -> Iterator[None]:
    """Paces attempts to reach the server, and gives up if it has no socket here."""
    last_seen = time.monotonic()
    while _running(folder):
        if _socket(folder).exists():
            last_seen = time.monotonic()
        elif time.monotonic() - last_seen > _SOCKET_SECONDS:
            raise StanceError(
                f"The server of {folder} is running, but its socket {_socket(folder)} is not there. Run this "
                "in the same container, or end the server: each line of its server.log begins with its pid."
            )
        yield
        time.sleep(_POLL)


def _socket(folder: Path) -> Path:
    return Path((folder / "server.lock").read_text())


def _client(folder: Path) -> Any:
    return redis.Redis(
        unix_socket_path=str(_socket(folder)), protocol=2, retry=Retry(NoBackoff(), 0), socket_timeout=None
    )


def _running(folder: Path) -> bool:
    with _lock_file(folder, "server") as lock:
        return not _try_lock(lock, fcntl.LOCK_SH)


@contextmanager
def _gate(folder: Path) -> Iterator[None]:
    with _lock_file(folder, "gate") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _make_private(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(folder.iterdir()):
        folder.chmod(0o700)
        (folder / ".gitignore").write_text("*\n")


def _lock_file(folder: Path, name: str) -> IO[str]:
    return (folder / f"{name}.lock").open("a+")


def _try_lock(file: IO[str], mode: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
