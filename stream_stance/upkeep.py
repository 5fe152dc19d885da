"""What has to be removed from the store as time passes. Whoever runs analysis runs this beside it."""

import time
from collections.abc import Callable

from stream_stance.store import Store, audit
from stream_stance.store.embedded import compact
from stream_stance.store.erasure import erase_marked
from stream_stance.store.progress import read_progress
from stream_stance.store.retention import age_out, drop_rejected, expire_fleeting
from stream_stance.times import HOUR


class Upkeep:
    def __init__(self, store: Store, retention: int | None, clock: Callable[[], float] = time.time) -> None:
        self._store = store
        self._retention = retention
        self._clock = clock
        self._swept = clock()

    def run(self) -> None:
        """Cheap when there is nothing to do. Retention never takes what has not been analysed."""
        store, now = self._store, self._clock()
        until = read_progress(store).until or 0
        erase_marked(store)
        expire_fleeting(store, min(now, until))  # what they match may still wait in a backlog
        if self._retention:
            drop_rejected(store, now - self._retention)
            age_out(store, (until - self._retention) // HOUR * HOUR)
        if now - self._swept > HOUR:  # the last traces of deleted quotes
            audit.drop_orphans(store)
            if store.folder:
                compact(store.redis)
            self._swept = now
