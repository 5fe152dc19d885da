"""Bluesky as a live source: a backfill for each new leader, then Jetstream from where it was left."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from stance_services.bluesky.api import Api
from stance_services.bluesky.backfill import recent_events
from stance_services.bluesky.claims import ClaimFetcher
from stance_services.bluesky.jetstream import follow
from stance_services.bluesky.leaders import is_did, list_members, resolve
from stance_services.bluesky.sieve import Sieve
from stream_stance.errors import StanceError
from stream_stance.events import Batch, Gap, Position
from stream_stance.roster import Leader, Roster
from stream_stance.settings.bluesky import BlueskySettings
from stream_stance.times import moment

log = logging.getLogger(__name__)

_STREAM = "bluesky"
_MOST_AWAITED = 1_000
_CLOCK_MARGIN = 600  # our clock, Jetstream's and the API's index may disagree


class _Place(msgspec.Struct, frozen=True):
    reached: float  # the latest event time stored
    backfilled_until: float = 0
    awaited: tuple[str, ...] = ()  # claims still to fetch


class _Bookmark:
    """The stream's stored place, and the way to move it with a batch."""

    def __init__(self, stored: str, start: float) -> None:
        self._stored = stored
        self.place = msgspec.json.decode(stored, type=_Place) if stored else _Place(start)

    def move(self, batch: Batch, **changes: object) -> Batch:
        self.place = replace(self.place, **changes)
        before, self._stored = self._stored, msgspec.json.encode(self.place).decode()
        batch.positions.append(Position(_STREAM, before, self._stored))
        return batch


@dataclass(frozen=True)
class BlueskySource:
    """Every connection starts `lateness` before the latest event stored. `once` ends it at the present."""

    settings: BlueskySettings
    lateness: int
    once: bool = False
    clock: Callable[[], float] = time.time

    def leaders(self, listed: Sequence[Leader]) -> list[Leader]:
        """The roster's leaders under their DIDs, then the members of the Bluesky list."""
        with closing(Api(self.settings.bluesky_api, patience=10)) as api:
            found = resolve(api, listed)
            if self.settings.bluesky_list:
                found += list_members(api, self.settings.bluesky_list)
        unique: dict[str, Leader] = {}
        for leader in found:
            unique.setdefault(leader.id, leader)
        return list(unique.values())

    def batches(self, roster: Roster, position: Callable[[str], str]) -> Iterator[Batch]:
        if not (dids := [leader.id for leader in roster.leaders.values() if is_did(leader.id)]):
            raise StanceError("The stored roster has no Bluesky account. Pass --leaders or --bluesky-list.")
        stored, now = position(_STREAM), self.clock()
        bookmark = _Bookmark(stored, now)
        if not stored:
            # A backfill is a sample, good for communities. As a gap, it is no baseline and raises no alert.
            sampled = Gap(time=moment(max(now - self.settings.backfill, 0)), until=moment(now))
            yield bookmark.move(Batch(events=[sampled] if self.settings.backfill else []))
        yield from self._backfill([did for did in dids if not position(_leader_source(did))], bookmark)
        yield from self._follow(dids, bookmark)

    def _backfill(self, dids: Sequence[str], bookmark: _Bookmark) -> Iterator[Batch]:
        """Only ever for a leader who has not been followed, since stand-in ids would double its reposts."""
        done = [Position(_leader_source(did), "", "done") for did in dids]
        if not (dids and self.settings.backfill):
            yield Batch(positions=done)
            return
        log.info("Fetching the recent past of %d leaders; the live stream then catches up.", len(dids))
        with closing(Api(self.settings.bluesky_api, patience=900)) as api:
            for did, position in zip(dids, done, strict=True):
                events = recent_events(
                    api, did, self.clock() - self.settings.backfill, self.settings.backfill_posts
                )
                batch = Batch(events=events, positions=[position])
                yield bookmark.move(batch, backfilled_until=self.clock() + _CLOCK_MARGIN)

    def _follow(self, dids: Sequence[str], bookmark: _Bookmark) -> Iterator[Batch]:
        end = self.clock() if self.once else float("inf")
        sieve = Sieve(dids, bookmark.place.reached, bookmark.place.backfilled_until)
        frames = follow(
            self.settings.jetstream,
            since=lambda: sieve.reached - self.lateness,
            silence=self.settings.jetstream_silence,
            rounds=3 if self.once else float("inf"),
        )
        with closing(Api(self.settings.bluesky_api, patience=0)) as api, closing(frames):
            claims = ClaimFetcher(api, set(dids), bookmark.place.awaited)
            for messages in frames:
                batch = sieve.sift(messages, self.clock())
                batch.events += claims.claims_for(batch.events, moment(sieve.reached))
                while len(claims.awaited) > _MOST_AWAITED:  # the stream can be replayed; these could not
                    time.sleep(1)
                    batch.events += claims.claims_for([], moment(sieve.reached))
                batch.watermark = int(sieve.reached) - self.lateness
                yield bookmark.move(batch, reached=sieve.reached, awaited=tuple(claims.awaited))
                if sieve.reached >= end:
                    return


def _leader_source(did: str) -> str:
    return f"{_STREAM}:backfill {did}"  # erasure looks at the last word
