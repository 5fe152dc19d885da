"""Keeps the repost and stance partitions of the leaders up to date as event time passes."""

from hashlib import blake2b
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from stream_stance.errors import StanceError
from stream_stance.network.bipartite import only_leaders
from stream_stance.network.listing import given_partition, read_placements
from stream_stance.network.partition import Change, Partition, Partitions
from stream_stance.network.passes import BLANK, run_pass
from stream_stance.network.tracking import changes
from stream_stance.observations import Weights
from stream_stance.roster import Roster
from stream_stance.settings.communities import CommunitySettings
from stream_stance.settings.network import NetworkSettings
from stream_stance.store import Store, partitions
from stream_stance.store.leaders import load_roster
from stream_stance.store.window import Extent, Window
from stream_stance.times import HOUR


class _Checkpoint(Struct, frozen=True):
    """The window of the last recorded pass, and a digest of the file that was in force, if any."""

    extent: Extent
    given: str


class _Standing:
    """What the last recorded pass saw and found."""

    def __init__(self, recorded: Partitions | None, weights: Weights, checkpoint: _Checkpoint) -> None:
        self.recorded, self.weights, self.checkpoint = recorded, weights, checkpoint
        self.partitions = (recorded.repost, recorded.stance) if recorded else BLANK
        hours = sorted(checkpoint.extent.hours.items())
        self._hours = np.array([hour for hour, _ in hours])
        self._events_before = np.cumsum([0, *(read.events for _, read in hours)])

    def turnover(self, start: int, events: int) -> float:
        """The share of events replaced, in a window that now begins at `start` and holds so many."""
        left = self._events_before[np.searchsorted(self._hours, start // HOUR)]
        came = events - (self._events_before[-1] - left)
        return float(max(abs(came), left) / max(events, 1))


class CommunityTracker:
    """Runs passes and remembers the last recorded one. Made anew, it carries on as if it had never stopped.

    Results reach the store only through `publish`. After any error, make a new one.
    """

    def __init__(self, store: Store, settings: CommunitySettings, network: NetworkSettings) -> None:
        self._store, self._settings, self._network = store, settings, network
        self._placements = read_placements(settings.communities) if settings.communities else []
        self._given = self._check_file() if self._placements else ""
        self._window, self._unpublished = Window(store), list[tuple[Partitions, list[Change]]]()
        self._ahead: Window | None = None
        self._to_show: Partitions | None = None
        shown = partitions.read_partitions(store)
        self._shown_time = shown.time if shown else 0

        recorded = partitions.read_partitions(store, float("inf"))
        checkpoint = partitions.read_checkpoint(store, _Checkpoint) or _Checkpoint(self._window.extent(), "")
        self._window.restore(checkpoint.extent)
        leaders = [member.leader for member in recorded.repost.members] if recorded else []
        self._standing = _Standing(recorded, only_leaders(self._window.weights(), leaders), checkpoint)

    @property
    def recorded(self) -> Partitions | None:
        """The last recorded pass. `weights` belong to it too, and `refresh` changes neither."""
        return self._standing.recorded

    @property
    def weights(self) -> Weights:
        return self._standing.weights

    def close_hour(self, end: int) -> bool:
        """Record a pass if enough of the window has changed since the last, and say whether it did."""
        if self.recorded and end <= self.recorded.time:
            return False
        start = end - self._settings.window
        self._window.move(start, end)
        due = self._standing.turnover(start, len(self._window)) >= self._settings.change_per_pass
        if not due and self._given == self._standing.checkpoint.given:
            return False
        found, weights = self._pass(self._window, end, recorded=True)
        earlier = self._standing.partitions
        happened = changes(earlier[0], found.repost, end) + changes(earlier[1], found.stance, end)
        self._unpublished.append((found, happened))
        self._standing = _Standing(found, weights, _Checkpoint(self._window.extent(), self._given))
        if end >= self._shown_time:
            self._to_show, self._shown_time = found, end
        return True

    def refresh(self, end: int) -> None:
        """Run a pass for the display only, over the window that ends at `end`."""
        if self._ahead is None:
            self._ahead = self._window.fork()
        self._ahead.move(end - self._settings.window, end)
        self._to_show, self._shown_time = self._pass(self._ahead, end, recorded=False)[0], end

    def publish(self, transaction: Any) -> None:
        for found, happened in self._unpublished:
            partitions.record_pass(transaction, found, happened)
        if self._unpublished:
            partitions.put_checkpoint(transaction, self._standing.checkpoint)
        if self._to_show:
            partitions.show_partitions(transaction, self._to_show, self._network)
        self._unpublished, self._to_show = [], None

    def _check_file(self) -> str:
        """A digest that changes when the file has to be applied again."""
        roster = load_roster(self._store)
        if roster.leaders and all(roster.find(placement.leader) is None for placement in self._placements):
            raise StanceError(f"None of the leaders in {self._settings.communities} is on the roster.")
        fixed_for = self._settings.fix_communities and roster.fingerprint
        return blake2b(msgspec.json.encode([self._placements, fixed_for]), digest_size=8).hexdigest()

    def _pass(self, window: Window, end: int, *, recorded: bool) -> tuple[Partitions, Weights]:
        roster = load_roster(self._store)
        weights = only_leaders(window.weights(), roster.leaders)
        span, patience = (max(0, end - self._settings.window), end), self._settings.agreeing_passes
        before = self._before(roster)
        return run_pass(
            weights, roster.leaders, self._network, span, before, patience, recorded=recorded
        ), weights

    def _before(self, roster: Roster) -> tuple[Partition, Partition]:
        """Where a pass starts: the last recorded one, unless the file of communities is new to this state."""
        repost, stance = self._standing.partitions
        if self._given == self._standing.checkpoint.given:
            return repost, stance
        return self._from_file(repost, roster), self._from_file(stance, roster)

    def _from_file(self, old: Partition, roster: Roster) -> Partition:
        if not (given := given_partition(self._placements, old.network, roster)):
            return replace(old, fixed=False)
        return replace(given, fixed=self._settings.fix_communities, next_id=max(given.next_id, old.next_id))
