"""Walks closed event time in order, and publishes what it finds. It reads only the store."""

import time
from collections.abc import Callable

from stream_stance.communities import CommunityTracker
from stream_stance.settings.analysis import AnalysisSettings
from stream_stance.signal_tracker import SignalTracker
from stream_stance.store import Store
from stream_stance.store.log import hours_between, last_time, read_gaps
from stream_stance.store.progress import Progress, publishing, read_progress
from stream_stance.times import HOUR, PANE

_PUBLISH_SECONDS = 1.0


class Analysis:
    """Resumes where the store says. After any error, `Conflict` included, make a new one."""

    def __init__(
        self, store: Store, settings: AnalysisSettings, clock: Callable[[], float] = time.time
    ) -> None:
        self._store = store
        self._clock = clock
        self._progress = read_progress(store)
        self._until = self._progress.until
        self._communities = CommunityTracker(store, settings.communities, settings.network)
        self._settings = settings.signals
        self._signals: SignalTracker | None = None  # reading its memory back is slow, so only when needed

    def advance(self, watermark: int, on_step: Callable[[int], None] = lambda until: None) -> None:
        """Analyse the panes that end by `watermark`. `on_step` hears how far it has got, and may raise."""
        watermark -= watermark % PANE
        if self._until is not None and watermark <= self._until:
            return
        start = self._until or 0
        if self._signals is None:
            self._signals = SignalTracker(self._store, self._settings, self._communities, start)
        gaps = read_gaps(self._store, start - self._settings.detector_memory - HOUR, watermark)
        for hour in hours_between(self._store, start - start % HOUR, watermark):
            self._until = min((hour + 1) * HOUR, watermark)
            self._signals.advance(max(hour * HOUR, start), self._until, gaps)
            if self._until % HOUR == 0:
                self._communities.close_hour(self._until)
            on_step(self._until)
            if self._clock() - (self._progress.published or 0) > _PUBLISH_SECONDS:
                self._publish()
        self._signals.advance(watermark, watermark, gaps)
        self._until = watermark
        self._publish()

    def refresh(self) -> None:
        """Update the communities on display with everything stored, closed or not."""
        if (end := self.end()) is not None:
            self._communities.refresh(end)
            self._publish()

    def finish(self, on_step: Callable[[int], None] = lambda until: None) -> None:
        """Everything is in: analyse it to the end."""
        if (end := self.end()) is not None:
            self.advance(end, on_step)
            self.refresh()

    def end(self) -> int | None:
        """The end of the pane that holds the latest event."""
        last = last_time(self._store, self._clock())
        return None if last is None else last - last % PANE + PANE

    def _publish(self) -> None:
        after = Progress(self._until, self._clock(), self._progress.revision + 1)
        with publishing(self._store, self._progress, after) as transaction:
            self._communities.publish(transaction)
            if self._signals:
                self._signals.publish(transaction)
        self._progress = after
