"""What `ingest` puts on a topic, where it puts it, and how any record is read back."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from stance_services.cluster.connection import MAX_MESSAGE_BYTES, Message, Partition
from stream_stance.errors import BadRecord
from stream_stance.events import Batch, Claim, Delete, Event, Post, Quote, Rejected, Repost
from stream_stance.formats.records import add_parts, add_record
from stream_stance.roster import Roster

HEADER = ("stream-stance", b"1")

_EVENTS_A_PARCEL = 2_000
_QUOTES_A_PARCEL = 128
_PARCEL_BYTES = MAX_MESSAGE_BYTES // 2
_UNREADABLE = (msgspec.DecodeError, ValueError, RecursionError)
_LINES = re.compile(rb"\{[^\n]*\}[ \t\r]*\n")  # the first line is a whole record


class Parcel(Struct, kw_only=True, omit_defaults=True):
    """Part of a batch, or a mark for every partition. A record holds one, as JSON, if it has `HEADER`."""

    events: list[Event] = []
    rejected: list[Rejected] = []
    ignored: int = 0
    firehose: bool = False
    edition: int = 0  # of the roster: a worker that has an earlier one must look again
    watermark: int | None = None  # everything before this time has been sent
    finished: bool = False  # everything has been sent


class _Unchecked(Parcel):
    events: list[Raw] = []  # type: ignore[assignment]


_decode = msgspec.json.Decoder(Parcel).decode


class Packer:
    """Shares batches out among the partitions of the two topics.

    A quote that does not bring its claim goes where the claim and the claim's deletion go, so that the
    three are read in the order in which they came. All else is dealt out in turn.
    """

    def __init__(
        self, events: Sequence[Partition], quotes: Sequence[Partition], roster: Roster, edition: int
    ) -> None:
        self._events = events
        self._quotes = quotes
        self._roster = roster
        self._edition = edition
        self._event_turns, self._quote_turns = count(), count()
        self._claimants: set[str] = set()  # a delete names its author by id, and the roster may not

    def pack(self, batch: Batch) -> Iterator[Message]:
        plain: list[Event] = []
        whole: list[Event] = []
        tied: defaultdict[int, list[Event]] = defaultdict(list)
        for event in batch.events:
            if isinstance(event, Repost):
                plain.append(event)
            elif isinstance(event, Quote) and event.ref_text:
                whole.append(event)
            elif (claim := self._claim_of(event)) is None:
                plain.append(event)
            else:
                tied[zlib.crc32(claim.encode()) % len(self._quotes)].append(event)
        empty = Parcel(firehose=batch.firehose, edition=self._edition)
        parcels = list(_cut(empty, plain, _EVENTS_A_PARCEL))
        if batch.rejected or batch.ignored:
            last = parcels.pop() if parcels else empty
            parcels.append(replace(last, rejected=batch.rejected, ignored=batch.ignored))
        for parcel in parcels:
            yield from _messages(self._events[next(self._event_turns) % len(self._events)], parcel)
        for parcel in _cut(empty, whole, _QUOTES_A_PARCEL):
            yield from _messages(self._quotes[next(self._quote_turns) % len(self._quotes)], parcel)
        for number, events in tied.items():
            for parcel in _cut(empty, events, _QUOTES_A_PARCEL):
                yield from _messages(self._quotes[number], parcel)

    def marks(self, mark: Parcel) -> Iterator[Message]:
        for partition in (*self._events, *self._quotes):
            yield from _messages(partition, mark)

    def _claim_of(self, event: Event) -> str | None:
        if isinstance(event, Quote):
            return event.ref_id
        if isinstance(event, Post | Claim) and self._roster.find(event.author, event.handle) is not None:
            self._claimants.add(event.author)
            return event.id
        if isinstance(event, Delete) and (
            event.author in self._claimants or self._roster.find(event.author) is not None
        ):
            return event.id
        return None


def unpack(value: bytes, source: str, offset: int) -> Parcel:
    """What a record with `HEADER` holds. Whatever cannot be read comes back as rejected."""
    with suppress(*_UNREADABLE):
        return _decode(value)
    sound = Batch()
    try:  # one bad event must not cost its neighbours
        parcel = msgspec.json.decode(value, type=_Unchecked)
    except _UNREADABLE as error:
        add_parts(sound, [BadRecord("invalid", str(error))], value, source, offset)
        return Parcel(rejected=sound.rejected)
    for event in parcel.events:
        add_record(sound, bytes(event), source, offset)
    return replace(parcel, events=sound.events, rejected=parcel.rejected + sound.rejected)


def add_foreign(batch: Batch, value: bytes, source: str, offset: int) -> None:
    """Put another producer's record into a batch: one JSON document, or JSON Lines."""
    if not (value := value.strip()):  # a compacted topic's tombstone
        batch.ignored += 1
    elif b"\n" in value and _LINES.match(value):
        for line in filter(bytes.strip, value.split(b"\n")):
            add_record(batch, line, source, offset)
    else:
        add_record(batch, value, source, offset)


def _cut(empty: Parcel, events: list[Event], size: int) -> Iterator[Parcel]:
    for start in range(0, len(events), size):
        yield replace(empty, events=events[start : start + size])


def _messages(partition: Partition, parcel: Parcel) -> Iterator[Message]:
    """One message, or if that would be too large, those of its halves."""
    value = msgspec.json.encode(parcel)
    events, rejected = parcel.events, parcel.rejected
    if len(value) <= _PARCEL_BYTES:
        yield Message(partition.topic, value, partition.partition, headers=[HEADER])
    elif len(events) + len(rejected) == 1:
        bad = BadRecord("too_large", f"longer than {_PARCEL_BYTES >> 20} MiB, too long for Kafka")
        add_parts(refusal := Batch(), [bad], msgspec.json.encode((events or rejected)[0]), "ingest", 0)
        yield from _messages(partition, replace(parcel, events=[], rejected=refusal.rejected))
    else:
        half = (len(events) + len(rejected)) // 2
        rest = max(half - len(events), 0)
        yield from _messages(partition, replace(parcel, events=events[:half], rejected=rejected[:rest]))
        yield from _messages(
            partition, replace(parcel, events=events[half:], rejected=rejected[rest:], ignored=0)
        )
