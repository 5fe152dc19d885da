"""Shows how a run is going: a bar on a terminal, a line now and then in a log."""

import time
from collections import Counter
from typing import Self

from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from stance_services.terminal import err
from stream_stance.store.status import Counts
from stream_stance.times import rfc3339

_LOG_SECONDS = 10


class RunProgress:
    """Also adds up what this run has changed."""

    def __init__(self) -> None:
        self._changes: Counter[str] = Counter()
        self._logged = time.monotonic()
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TimeRemainingColumn(),
            console=err,
            transient=True,
            disable=not err.is_terminal,
            refresh_per_second=4,
        )
        self._task = self._bar.add_task("Starting", total=None)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if err.is_terminal:
            self._bar.stop()

    @property
    def counts(self) -> Counts:
        return Counts.of(self._changes)

    def stored(self, changes: Counter[str], share: float | None = None) -> None:
        self._changes.update(changes)
        self.show(f"{self.counts.read:,} records read", share)

    def analysed(self, start: int, end: int, until: int) -> None:
        self.show(f"Analysed to {rfc3339(until)}", (until - start) / max(end - start, 1))

    def show(self, text: str, share: float | None = None) -> None:
        self._bar.update(self._task, description=text, completed=share, total=None if share is None else 1)
        if not err.is_terminal and time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            err.print(text if share is None else f"{text} ({share:.0%})")
