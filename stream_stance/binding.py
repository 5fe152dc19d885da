"""Finds out from the events which account each roster entry means, and which entries appear at all."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from operator import attrgetter

from stream_stance.archive import Archive
from stream_stance.events import Claim, Event, Post, Quote, Repost
from stream_stance.roster import Roster, fold
from stream_stance.store import Store
from stream_stance.store.leaders import Sighting, load_roster, record_sightings, roster_edition, seen_leaders
from stream_stance.store.writer import read_position

log = logging.getLogger(__name__)

_AUTHORED = frozenset((Post, Repost, Quote, Claim))
_ANSWERS = frozenset((Repost, Quote))
_author = attrgetter("author", "handle")
_target = attrgetter("ref_author", "ref_handle")


class Binder:
    """Keeps `roster` in step with the store, in place. Any number of processes may do so at once."""

    def __init__(self, store: Store, roster: Roster) -> None:
        self._store, self._roster = store, roster
        self._edition = 0
        self._unseen = set(roster.leaders)

    def refresh(self) -> None:
        """Take up what other processes have bound or changed."""
        if (edition := roster_edition(self._store)) != self._edition:
            self._adopt(load_roster(self._store))
            self._edition = edition

    def observe(self, events: Sequence[Event]) -> None:
        """Call it before the events are counted. It goes to the store only if they tell something new."""
        if news := self._news(events):
            self._record(first_seen(events, news))

    def look_ahead(self, archive: Archive) -> None:
        """Bind before reading, so that the order of the files and of their records does not matter."""
        self.refresh()
        if all(leader.bound for leader in self._roster.leaders.values()):
            return
        first: dict[Sighting, float] = {}
        for batch in archive.look_ahead(partial(read_position, self._store), self._roster.fingerprint):
            for sighting, time in first_seen(batch.events, self._news(batch.events)).items():
                first[sighting] = min(time, first.get(sighting, time))
        if first:
            self._record(first)

    def _news(self, events: Sequence[Event]) -> set[Sighting]:
        roster, unseen = self._roster, self._unseen
        sightings = {_author(one) for one in events if type(one) in _AUTHORED and (unseen or one.handle)}  # type: ignore[union-attr]
        sightings |= {_target(one) for one in events if type(one) in _ANSWERS and (unseen or one.ref_handle)}  # type: ignore[union-attr]
        find, news = roster.find, set()
        for account, handle in sightings:
            if (number := find(account, handle)) is not None and (
                number in unseen
                or (
                    handle
                    and fold(handle) != fold(account)
                    and (not roster.leaders[number].bound or roster.awaiting(handle) is not None)
                )
            ):
                news.add((account, handle))
        return news

    def _record(self, first: dict[Sighting, float]) -> None:
        """A handle goes to the account that had it earliest."""
        ordered = sorted(first, key=lambda sighting: (first[sighting], sighting[0], sighting[1] or ""))
        self._adopt(record_sightings(self._store, ordered))
        for account, handle in ordered:
            if handle and self._roster.find(account) is None and self._roster.find(handle) is not None:
                log.warning(
                    "Several accounts have had the handle %r. The earliest is taken for the leader; "
                    "to choose, give its id in the roster.",
                    handle,
                )

    def _adopt(self, stored: Roster) -> None:
        self._roster.update(stored.leaders)
        self._unseen = stored.leaders.keys() - seen_leaders(self._store)


def first_seen(events: Sequence[Event], wanted: set[Sighting]) -> dict[Sighting, float]:
    """The earliest time at which the events show each of the `wanted`."""
    first: dict[Sighting, float] = {}
    for sighting, time in _sightings(events) if wanted else ():
        if sighting in wanted:
            first[sighting] = min(time, first.get(sighting, time))
    return first


def _sightings(events: Sequence[Event]) -> Iterator[tuple[Sighting, float]]:
    for event in events:
        time = event.time.timestamp() if event.time else float("inf")
        if type(event) in _AUTHORED:
            yield _author(event), time
        if type(event) in _ANSWERS:
            yield _target(event), time
