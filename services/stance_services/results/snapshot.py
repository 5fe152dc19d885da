"""One look at the store: who is who, and what is worth keeping between looks."""

import time
from collections.abc import Callable, Hashable
from functools import cached_property
from hashlib import blake2b
from threading import RLock
from typing import Any, TypeVar, cast

from msgspec import Struct

from stance_services.results.tiles import Tiles
from stream_stance.errors import StanceError
from stream_stance.network.partition import NO_COLOUR, Community, Partitions
from stream_stance.observations import JudgedQuote
from stream_stance.roster import Roster, names_of
from stream_stance.store import Store
from stream_stance.store.alerts import read_mutes, read_verdicts
from stream_stance.store.audit import Label, audit_edition, read_labels
from stream_stance.store.leaders import known_leaders, leader_ids, leader_namer, load_roster, roster_edition
from stream_stance.store.log import read_marks
from stream_stance.store.partitions import read_changes, read_partitions
from stream_stance.store.progress import read_progress

T = TypeVar("T")

_AGE_SECONDS = 30  # a snapshot also says how long ago things happened
_SCANS_KEPT = 32
_QUOTES_A_SECOND = 2_000  # a scan of so many quotes is reused for a second while the store changes


class NotFound(StanceError):
    """No leader, alert or label goes by that name."""


class LeaderRef(Struct, frozen=True):
    """`id` is null for a leader who has been erased."""

    id: str | None
    name: str


class CommunityRef(Struct, frozen=True):
    """`id` is null for those who belong to no community."""

    id: int | None
    name: str
    colour: str


NO_COMMUNITY = CommunityRef(None, "No community", NO_COLOUR)


class Results:
    """Hands out the same snapshot for as long as the store is unchanged. Any thread may ask."""

    def __init__(self, store: Store, clock: Callable[[], float] = time.time) -> None:
        self.store = store
        self.clock = clock
        self._latest: Snapshot | None = None

    def now(self) -> "Snapshot":
        latest = self._latest
        fresh = Snapshot(self.store, self.clock(), latest)
        if latest and latest.stamp == fresh.stamp:
            return latest
        self._latest = fresh
        return fresh


class Snapshot:
    """`stamp` differs whenever anything on a page may differ. `answers` is its callers' cache."""

    def __init__(self, store: Store, now: float, before: "Snapshot | None" = None) -> None:
        self.store = store
        self.now = now
        self.progress = read_progress(store)
        self.version, self.epoch = read_marks(store)
        self.verdicts = read_verdicts(store)
        self.mutes = read_mutes(store, now)
        marks = self.progress, self.version, self.epoch, roster_edition(store), audit_edition(store)
        remarks = sorted(self.verdicts.items()), self.mutes, now // _AGE_SECONDS
        self.stamp = blake2b(repr((marks, remarks)).encode(), digest_size=8).hexdigest()
        self.answers: dict[str, bytes] = {}
        if before and before.progress.revision > self.progress.revision:  # restored from a backup
            before = None
        self.tiles: Tiles = before.tiles if before else Tiles(store)
        self._scans: _Scans = before._scans if before and before.epoch == self.epoch else _Scans()

    def scan(self, key: Hashable, compute: Callable[[], tuple[T, int]]) -> T:
        """The result of a walk over stored quotes, which `compute` returns with their number.

        A long walk is reused for a while even though the store has changed, so it must yield no text.
        """
        return self._scans.get(key, (self.version, self.progress.revision), self.now, compute)

    def keep(self, key: Hashable, compute: Callable[[], T]) -> T:
        """A costly result that only erasure makes stale."""
        return self._scans.get(key, None, self.now, lambda: (compute(), 0))

    @cached_property
    def roster(self) -> Roster:
        return load_roster(self.store)

    @cached_property
    def ids(self) -> dict[int, str]:
        return leader_ids(self.store)

    @cached_property
    def name(self) -> Callable[[int], str]:
        return leader_namer(self.store)

    @cached_property
    def names(self) -> dict[int, str]:
        return names_of(known_leaders(self.store))

    @cached_property
    def labelled(self) -> list[tuple[JudgedQuote, Label]]:
        return read_labels(self.store)

    def partitions(self, at: int | None = None) -> Partitions | None:
        """The communities as they stood then; from the end of the analysis on, those on display."""
        if at is None or at >= (self.progress.until or 0):
            return self._on_display
        return read_partitions(self.store, at)

    def leader(self, number: int) -> LeaderRef:
        return LeaderRef(self.ids.get(number), self.name(number))

    def find_leader(self, name: str) -> int:
        """By id or handle. Those who have left the roster are still found by id."""
        number = self.roster.find(name)
        if number is None:
            number = next((number for number, known in self.ids.items() if known == name), None)
        if number is None:
            raise NotFound(f"There is no leader {name[:80]!r}.")
        return number

    def community(self, number: int | None) -> CommunityRef:
        """A community of the repost network, present or past."""
        if number is None or number < 0:
            return NO_COMMUNITY
        found = self._present.get(number) or self._past.get(number)
        return self.describe(found or Community(number, (), NO_COLOUR, 0))

    def describe(self, community: Community) -> CommunityRef:
        return CommunityRef(community.id, community.name(self.names), community.colour)

    @cached_property
    def _on_display(self) -> Partitions | None:
        return read_partitions(self.store)

    @cached_property
    def _present(self) -> dict[int, Community]:
        return {one.id: one for one in self._on_display.repost.communities} if self._on_display else {}

    @cached_property
    def _past(self) -> dict[int, Community]:
        changes = (change for change in read_changes(self.store) if change.network == "repost")
        return {one.id: one for change in changes for one in (change.other, change.community) if one}


class _Scans:
    """One walk runs at a time, so that many viewers cannot starve the monitor that serves them."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[Hashable, float, Any]] = {}
        self._lock = RLock()

    def get(self, key: Hashable, state: Hashable, now: float, compute: Callable[[], tuple[T, int]]) -> T:
        if not (kept := self._valid(key, state, now)):
            with self._lock:
                if not (kept := self._valid(key, state, now)):
                    value, quotes = compute()
                    self._kept.pop(key, None)
                    kept = self._kept[key] = state, now + quotes // _QUOTES_A_SECOND, value
                    if len(self._kept) > _SCANS_KEPT:
                        del self._kept[next(iter(self._kept))]
        return cast(T, kept[2])

    def _valid(self, key: Hashable, state: Hashable, now: float) -> tuple[Hashable, float, Any] | None:
        kept = self._kept.get(key)
        return kept if kept and (kept[0] == state or now < kept[1]) else None
