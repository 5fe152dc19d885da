"""Turns the SOURCE arguments of a command into files, at most one live source, and a roster."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path
from typing import Protocol, Self, cast

from stream_stance.archive import Archive
from stream_stance.errors import StanceError
from stream_stance.events import Batch
from stream_stance.formats import read_stream
from stream_stance.roster import Leader, Roster, read_roster
from stream_stance.settings.sources import SourceSettings
from stream_stance.watermark import EventClock

_LIVE = ("-", "bluesky", "demo")


class LiveSource(Protocol):
    def batches(self, roster: Roster, position: Callable[[str], str]) -> Iterator[Batch]:
        """Batches as they come, with watermarks. `position` tells where a source was stored as being.

        Each batch has been stored by the time the next is asked for.
        """


@dataclass(frozen=True)
class StandardInput:
    settings: SourceSettings

    def batches(self, roster: Roster, position: Callable[[str], str]) -> Iterator[Batch]:
        clock = EventClock(self.settings.live.lateness)
        for batch in read_stream(
            cast(BufferedIOBase, sys.stdin.buffer), "standard input", self.settings.inputs
        ):
            batch.watermark = clock.observe(batch.events)
            yield batch


@dataclass(frozen=True)
class Sources:
    """The files are read first. `leaders` is empty if no roster was given."""

    archive: Archive | None = None
    live: LiveSource | None = None
    leaders: Sequence[Leader] = ()

    @classmethod
    def named(cls, names: Sequence[str], settings: SourceSettings, *, once: bool = False) -> Self:
        """With `once`, a live source that has no end of its own stops at the present."""
        paths = [Path(name) for name in names if name not in _LIVE]
        archive = Archive(paths, settings.inputs) if paths else None
        leaders = read_roster(settings.roster.leaders) if settings.roster.leaders else []
        if settings.bluesky.bluesky_list and "bluesky" not in names:
            raise StanceError("--bluesky-list goes with the source `bluesky`.")
        match [name for name in _LIVE if name in names]:
            case []:
                return cls(archive, None, leaders)
            case ["-"]:
                return cls(archive, StandardInput(settings), leaders)
            case ["bluesky"]:
                from stance_services.bluesky.source import BlueskySource

                source = BlueskySource(settings.bluesky, settings.live.lateness, once)
                return cls(archive, source, source.leaders(leaders))
            case ["demo"] if not (archive or leaders):
                from stance_services.demo.cast import demo_leaders
                from stance_services.demo.source import DemoSource

                return cls(None, DemoSource(once=once), demo_leaders())
            case ["demo"]:
                raise StanceError(
                    "The simulated source `demo` goes with no file and no roster. For a file, write ./demo."
                )
        raise StanceError(f"Only one of the live sources ({', '.join(_LIVE)}) can be read at a time.")
