"""Keeps, of the whole network's frames, what concerns the leaders."""

import logging
import re
from collections.abc import Iterable

import msgspec

from stream_stance.events import Batch, Delete, Event, Gap, Post, Quote, Repost
from stream_stance.formats import add_record
from stream_stance.formats.bluesky import stand_in_uri
from stream_stance.formats.jetstream import Frame, decode_frame
from stream_stance.times import HOUR, moment, parse_moment

log = logging.getLogger(__name__)

_GAP_SECONDS = 300  # the network is never quiet for this long, so the server has skipped ahead
_RESYNC_SECONDS = 600
_DID = re.compile(rb"did:[a-zA-Z0-9._:%-]+")


class Sieve:
    """`reached` is the latest time seen. It never moves back, nor past the wall clock.

    Until `backfilled_until`, a repost may have been backfilled under a stand-in id, which is then withdrawn.
    """

    def __init__(self, leaders: Iterable[str], reached: float, backfilled_until: float = 0) -> None:
        self.reached = reached
        self._leaders = frozenset(leaders)
        self._dids = {leader.encode() for leader in self._leaders}
        self._backfilled_until = backfilled_until
        self._resynced: dict[str, float] = {}

    def sift(self, messages: Iterable[bytes], now: float) -> Batch:
        batch = Batch(firehose=True)
        for message in messages:
            try:
                frame = decode_frame(message)
                when = self._keep_time(batch, frame, now)
                # Nearly every record is a stranger's and names no leader, which shows without decoding it.
                strange = (frame.commit or frame).record and self._dids.isdisjoint(_DID.findall(message))
                if when is None or strange or not (events := self._events(frame, when)):
                    batch.ignored += 1
                else:
                    batch.events += events
            except (msgspec.DecodeError, ValueError, OverflowError, RecursionError):
                add_record(batch, message, "bluesky", 0)
        self._resynced = {did: end for did, end in self._resynced.items() if end > self.reached}
        return batch

    def _keep_time(self, batch: Batch, frame: Frame, now: float) -> float | None:
        if (when := frame.seconds) is None:
            if frame.error:
                log.warning("Jetstream says: %r", frame.error)
        elif self.reached < when <= now + _GAP_SECONDS:
            if when - self.reached > _GAP_SECONDS:
                log.warning(
                    "Jetstream skipped %d minutes, which are recorded as a gap.", (when - self.reached) // 60
                )
                batch.events.append(Gap(time=moment(self.reached), until=moment(when)))
            self.reached = when
        return when

    def _events(self, frame: Frame, when: float) -> list[Event]:
        if frame.kind.endswith("#sync"):
            self._resynced[frame.did] = when + _RESYNC_SECONDS
        match events := frame.events():
            case [Post() | Repost() | Quote() as event]:
                speaks = event.author in self._leaders and not isinstance(event, Repost)
                answers = not isinstance(event, Post) and event.ref_author in self._leaders
                if not (speaks or answers) or (event.author in self._resynced and _is_old(frame, when)):
                    return []
                if isinstance(event, Repost) and when <= self._backfilled_until:
                    stand_in = stand_in_uri(event.author, event.ref_id)
                    events.append(Delete(id=stand_in, author=event.author, time=event.time))
        return events


def _is_old(frame: Frame, when: float) -> bool:
    """After a resync, an account's whole history is sent again under today's time."""
    try:
        return parse_moment(frame.content().created_at) < when - HOUR
    except ValueError:
        return True
