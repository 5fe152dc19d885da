"""Sends batches to the write script, one in flight at a time."""

from collections import Counter
from importlib.resources import files
from typing import Any

from stream_stance.errors import Conflict
from stream_stance.store import keys
from stream_stance.store.connection import Store, reaching
from stream_stance.store.writes import Writes

_SCRIPT = files(__package__).joinpath("write.lua").read_bytes()


def write(store: Store, writes: Writes) -> Counter[str]:
    """Apply `writes` and return how the counts changed.

    Raises `Conflict` if a source is not at its `before`, and `Unavailable` if Redis is down or full.
    In that case it may or may not have been applied, and sending it again is safe.
    """
    return InFlight(store, writes).result()


class InFlight:
    """A write that has been sent. The caller can prepare the next one while Redis works on it."""

    def __init__(self, store: Store, writes: Writes) -> None:
        self._store = store
        self._pool: Any = store.redis.connection_pool
        with reaching(store.where):
            self._connection = self._pool.get_connection()
            try:
                self._connection.send_command("EVAL", _SCRIPT, 0, *writes.arguments())
            except BaseException:
                self._pool.release(self._connection)
                raise

    def result(self) -> Counter[str]:
        """Wait for it. Returns and raises as `write` does. Call it once."""
        try:
            with reaching(self._store.where):
                verdict, *rest = self._connection.read_response()
        finally:
            self._pool.release(self._connection)
        if verdict == b"conflict":
            raise Conflict(
                f"Source {rest[0].decode()} is not where this process left it: another process is reading it "
                "too, or Redis was restored from a snapshot. Start again to resume from the stored place."
            )
        return Counter({name.decode(): change for name, change in zip(rest[::2], rest[1::2], strict=True)})


def read_position(store: Store, source: str) -> str:
    """Where a source has got to; the empty string if it has not started."""
    with reaching(store.where):
        return str((store.redis.hget(keys.POSITIONS, source) or b"").decode())
