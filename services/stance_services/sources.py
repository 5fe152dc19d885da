"""Turns the SOURCE arguments of a command into files and at most one live source."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path
from typing import Protocol, cast

from stream_stance.archive import Archive
from stream_stance.discovery import pick_leaders
from stream_stance.errors import StanceError
from stream_stance.events import Batch
from stream_stance.formats import read_stream
from stream_stance.roster import Leader, Roster
from stream_stance.settings.sources import LiveSettings
from stream_stance.watermark import EventClock


class LiveSource(Protocol):
    def batches(self, roster: Roster, position: Callable[[str], str]) -> Iterator[Batch]:
        """Batches as they come, with watermarks. `position` tells where a source was stored as being.

        Each batch has been stored by the time the next is asked for.
        """


@dataclass(frozen=True)
class StandardInput:
    lateness: int

    def batches(self, roster: Roster, position: Callable[[str], str]) -> Iterator[Batch]:
        clock = EventClock(self.lateness)
        for batch in read_stream(cast(BufferedIOBase, sys.stdin.buffer), "standard input"):
            batch.watermark = clock.observe(batch.events)
            yield batch


@dataclass(frozen=True)
class Sources:
    """The files are read first."""

    archive: Archive | None = None
    live: LiveSource | None = None

    @classmethod
    def named(cls, names: Sequence[str], settings: LiveSettings) -> "Sources":
        paths = [Path(name) for name in names if name != "-"]
        return cls(
            Archive(paths) if paths else None, StandardInput(settings.lateness) if "-" in names else None
        )

    def pick_leaders(self) -> list[Leader]:
        if self.archive is None:
            raise StanceError("A live source needs a roster. Pass --leaders FILE, a CSV with an id column.")
        return pick_leaders(self.archive.batches())
