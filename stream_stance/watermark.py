"""The watermark of a live stream that states none: its latest believable event time, less a lateness."""

import time
from collections.abc import Callable, Iterable

from stream_stance.events import Event, Post, Quote, Repost
from stream_stance.times import HOUR

_WITNESSES = 10


class EventClock:
    """A jump of over an hour is believed only if ten events in a row agree; the future never is."""

    def __init__(self, lateness: int, clock: Callable[[], float] = time.time) -> None:
        self._lateness = lateness
        self._clock = clock
        self._latest = 0.0
        self._ahead: list[float] = []

    def observe(self, events: Iterable[Event]) -> int | None:
        """The watermark after these events; None until there is one."""
        now = self._clock()
        for event in events:
            if not isinstance(event, Post | Repost | Quote) or (when := event.time.timestamp()) > now + HOUR:
                continue
            if when <= self._latest + HOUR:
                self._latest = max(self._latest, when)
                self._ahead.clear()
            else:
                self._ahead.append(when)
                if len(self._ahead) == _WITNESSES:
                    self._latest = min(self._ahead)
                    self._ahead.pop(self._ahead.index(self._latest))
        return int(min(self._latest, now)) - self._lateness if self._latest else None
