"""Runs analysis and upkeep beside ingestion, in a thread."""

import logging
import signal
import threading
import time
from typing import Self

from stream_stance.analysis import Analysis
from stream_stance.errors import Conflict, Unavailable
from stream_stance.settings.analysis import AnalysisSettings
from stream_stance.store import Store
from stream_stance.store.connection import reaching
from stream_stance.store.log import read_marks
from stream_stance.times import PANE
from stream_stance.upkeep import Upkeep

log = logging.getLogger(__name__)

_REFRESH_SECONDS = 2.0
_REFRESH_SHARE = 0.2  # of the time, at most, goes to refreshing the display


class _Stopping(Exception):
    pass


class Analyst:
    """Follows the watermark that it is told. If it fails, it interrupts the main thread and raises there."""

    def __init__(self, store: Store, settings: AnalysisSettings) -> None:
        self._store = store
        self._settings = settings
        self._upkeep = Upkeep(store, settings.retention.retention)
        self._watermark = 0
        self._wake = threading.Event()
        self._stopping = threading.Event()
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._run, name="analysis", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._wake.set()
        self._thread.join()
        if self._failure:
            raise self._failure

    def reach(self, watermark: int) -> None:
        """Everything before `watermark` is stored."""
        if watermark > self._watermark:
            self._watermark = watermark
            self._wake.set()

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                with reaching(self._store.where):
                    self._follow(Analysis(self._store, self._settings))
            except Conflict:  # an erasure, or another analyst: start again from what is stored
                continue
            except Unavailable as error:
                log.warning("Analysis is waiting. %s", error)
                self._stopping.wait(_REFRESH_SECONDS)
            except _Stopping:
                return
            except Exception as error:
                self._failure = error
                if not self._stopping.is_set():
                    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
                return

    def _follow(self, analysis: Analysis) -> None:
        shown, next_refresh, reached = None, 0.0, 0
        while True:
            self._wake.clear()
            self._check()
            self._upkeep.run()
            if watermark := self._reached(analysis):
                analysis.advance(watermark, self._check)
                if watermark // PANE > reached // PANE:  # a recorded pass may have replaced the display
                    shown, reached = None, watermark
            if (began := time.monotonic()) >= next_refresh and (marks := read_marks(self._store)) != shown:
                analysis.refresh()
                shown = marks
                next_refresh = began + max(_REFRESH_SECONDS, (time.monotonic() - began) / _REFRESH_SHARE)
            self._wake.wait(_REFRESH_SECONDS)

    def _reached(self, analysis: Analysis) -> int:
        return self._watermark

    def _check(self, until: int = 0) -> None:
        """Called between steps of the analysis, which it may end by raising."""
        if self._stopping.is_set():
            raise _Stopping
