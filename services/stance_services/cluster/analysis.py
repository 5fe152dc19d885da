"""The analysis role. Whichever worker holds the lease runs this module as a process of its own.

The lease only saves work: results are fenced where they are published.
"""

import logging
import pickle
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass

from redis.exceptions import LockError

from stance_services.analyst import Analyst
from stance_services.cluster import metrics
from stance_services.cluster.connection import open_kafka
from stance_services.cluster.watermark import ClusterWatermark
from stream_stance.analysis import Analysis
from stream_stance.errors import StanceError, Unavailable
from stream_stance.settings.analysis import AnalysisSettings
from stream_stance.settings.kafka import KafkaSettings, WorkerSettings
from stream_stance.settings.sources import LiveSettings
from stream_stance.settings.store import StoreSettings
from stream_stance.store import Store, keys, open_store
from stream_stance.store.connection import reaching

log = logging.getLogger(__name__)

LEASE = keys.PREFIX + "lease"  # string: its holder's token, expiring

_CHILD = "from stance_services.cluster.analysis import main; main()"
_TRY_AGAIN = 75


@dataclass(frozen=True)
class ProcessSettings:
    kafka: KafkaSettings
    worker: WorkerSettings
    store: StoreSettings
    live: LiveSettings
    analysis: AnalysisSettings


class AnalysisLease:
    """Call `keep` several times in each session timeout."""

    def __init__(self, store: Store, settings: ProcessSettings) -> None:
        self._store = store
        self._settings = settings
        self._lease = store.redis.lock(LEASE, timeout=settings.worker.session_timeout, thread_local=False)
        self._child: subprocess.Popen[bytes] | None = None
        self._closed = False

    def keep(self) -> None:
        """Run the analysis process while the lease is ours, and only then. Raises if it has failed."""
        if self._child and (status := self._child.poll()) is not None:
            self._stop_child()
            if status != _TRY_AGAIN and not self._closed:
                raise StanceError(f"The analysis process ended with status {status}.")
        with reaching(self._store.where):
            try:
                held = self._lease.reacquire()
            except LockError:
                held = not self._closed and self._lease.acquire(blocking=False)
        metrics.LEASE_HELD.set(bool(held))
        if not held:
            self._stop_child()
        elif not self._child and not self._closed:
            log.info("This worker runs the analysis.")
            # Its own session keeps Ctrl-C from it. It ends when its input closes, however this process ends.
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-c", _CHILD], stdin=subprocess.PIPE, bufsize=0, start_new_session=True
            )
            pickle.dump(self._settings, self._child.stdin)  # type: ignore[arg-type]

    def close(self) -> None:
        self._closed = True
        self._stop_child()
        with suppress(StanceError), reaching(self._store.where):
            self._lease.release()

    def _stop_child(self) -> None:
        child, self._child = self._child, None
        if child:
            child.kill()  # what it publishes is whole or absent
            child.communicate()


class _ClusterAnalyst(Analyst):
    def __init__(self, store: Store, settings: AnalysisSettings, watermark: ClusterWatermark) -> None:
        super().__init__(store, settings)
        self._cluster = watermark

    def _reached(self, analysis: Analysis) -> int:
        return self._cluster.read(analysis.end)

    def _check(self, until: int = 0) -> None:
        super()._check()
        self._cluster.check()


def main() -> None:
    logging.basicConfig(format="%(message)s")
    settings: ProcessSettings = pickle.load(sys.stdin.buffer)
    try:
        with open_store(settings.store) as store, open_kafka(settings.kafka) as kafka:
            topics = [name for names in kafka.topics.by_role(settings.worker).values() for name in names]
            watermark = ClusterWatermark(
                store, kafka, topics, idle=settings.worker.idle, lateness=settings.live.lateness
            )
            with _ClusterAnalyst(store, settings.analysis, watermark):
                sys.stdin.buffer.read()
    except Unavailable as error:
        log.warning("Analysis is waiting. %s", error)
        sys.exit(_TRY_AGAIN)
    except StanceError as error:
        sys.exit(f"Error: {error}")
