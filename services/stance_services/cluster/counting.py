"""From a run of Kafka records to the pipeline. Nothing here knows Faust."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import msgspec
from msgspec.structs import replace

from stance_services.cluster import metrics
from stance_services.cluster.connection import Kafka, Message, Partition
from stance_services.cluster.parcels import HEADER, add_foreign, unpack
from stance_services.cluster.places import Place, describe_loss, move, read_places
from stance_services.cluster.rosters import RosterKeeper
from stream_stance.errors import Conflict, StanceError
from stream_stance.events import Batch, Gap, Post, Quote, Rejected, Repost
from stream_stance.pipeline import Judge, Pipeline
from stream_stance.roster import Roster
from stream_stance.store import Store, keys
from stream_stance.store.connection import reaching
from stream_stance.times import moment
from stream_stance.watermark import EventClock

log = logging.getLogger(__name__)

_PATIENCE = 3  # seconds; after that the records are fetched again
_EVENT_BYTES = 256 << 10  # in one batch, so that Redis is never held for long
_QUOTE_BYTES = 48 << 10  # and a rebalance wastes little of the model's work


class Record(Protocol):
    offset: int
    value: bytes | None
    headers: Sequence[tuple[str, bytes]]


@dataclass(eq=False)
class Run:
    """Every record of a partition from `start` up to `end`. Offsets may have holes, or be all holes."""

    partition: Partition
    start: int
    end: int
    records: Sequence[Record]
    abandoned: bool = False  # the partition has gone to another worker, or is being read again


class Counting:
    """Serves one role. Calls block. `Conflict` and `Unavailable` mean: `resume`, and fetch from there."""

    def __init__(
        self,
        store: Store,
        kafka: Kafka,
        roster: RosterKeeper,
        classifier: Judge | None,
        *,
        lateness: int,
        accept_loss: bool,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._store = store
        self._kafka = kafka
        self._roster = roster
        self._accept_loss = accept_loss
        self._clock = clock
        self.batch_bytes = _QUOTE_BYTES if classifier else _EVENT_BYTES
        self._pipeline = Pipeline(store, Roster({}), classifier, patience=_PATIENCE, clock=clock)
        self._key = store.redis.hget(keys.META, "key")
        self._event_clocks: defaultdict[Partition, EventClock] = defaultdict(
            lambda: EventClock(lateness, clock)
        )
        self._mourned: dict[Partition, set[Rejected]] = {}  # sent as dead letters, and not yet stored

    def resume(self, partitions: Sequence[Partition]) -> dict[Partition, int]:
        """The offsets to read from. Raises `StanceError` if Kafka no longer has them."""
        with reaching(self._store.where):
            if self._store.redis.hget(keys.META, "key") != self._key:
                raise StanceError(
                    f"{self._store.where} has been emptied or replaced. "
                    "Start again, to count all that Kafka still holds."
                )
            self._roster.refresh()
            places = read_places(self._store, partitions)
        extents = self._kafka.survey({partition.topic for partition in partitions})
        offsets = {}
        for partition, place in places.items():
            extent = extents.get(partition)
            if extent is None:  # the topic has come back with fewer partitions; a rebalance will follow
                continue
            self._event_clocks.pop(partition, None)
            loss = describe_loss(partition, place, extent)
            if place and not loss:
                offsets[partition] = place.offset
                continue
            batch, start = Batch(), Place(extent.topic_id, extent.first)
            ours = partition.topic in (self._kafka.topics.events, self._kafka.topics.quotes)
            if loss and (place or ours):
                if not self._accept_loss:
                    raise StanceError(
                        f"{loss} To go on without them, start once with --accept-loss. "
                        "Then send them again, if you can."
                    )
                batch.rejected = [Rejected(str(partition), place.offset if place else 0, "lost", loss, "")]
                start = replace(place or start, topic_id=start.topic_id, offset=start.offset, after_loss=True)
            if loss:
                log.warning("%s Going on from offset %d.", loss, start.offset)
            self._store_batch(partition, batch, place, start, Pipeline(self._store, Roster({}), None))
            offsets[partition] = start.offset
        return offsets

    def count(self, run: Run) -> None:
        with reaching(self._store.where):
            place = read_places(self._store, [run.partition])[run.partition]
            if place is None or place.offset != run.start:
                raise Conflict(f"{run.partition} is not where this worker left it.")
            for batch, after, edition, records in self._batches(run, place):
                if run.abandoned:
                    return
                self._roster.at_least(edition)
                self._store_batch(run.partition, batch, place, after, self._pipeline)
                metrics.RECORDS.labels(run.partition.topic).inc(records)
                place = after

    def judge_late_quotes(self) -> None:
        """Those whose claim, or which themselves, were stored by a worker with no model."""
        self._pipeline.judge_late_quotes()

    def _batches(self, run: Run, place: Place) -> Iterator[tuple[Batch, Place, int, int]]:
        """Each with the place after it, the roster's edition that it needs, and how many records it took."""
        batch, size, edition, taken, source = Batch(), 0, 0, 0, str(run.partition)
        ingest = place.ingest
        for record in run.records:
            value = record.value or b""
            parcel = unpack(value, source, record.offset) if HEADER in record.headers else None
            firehose = parcel is not None and parcel.firehose
            if taken and (size >= self.batch_bytes or firehose != batch.firehose):
                place = self._after(run.partition, place, batch, record.offset, ingest)
                yield batch, place, edition, taken
                batch, size, taken = Batch(), 0, 0
            batch.firehose, size, taken = firehose, size + len(value), taken + 1
            if parcel is None:
                add_foreign(batch, value, source, record.offset)
                if ingest == "finished":
                    ingest = None
                continue
            batch.events += parcel.events
            batch.rejected += parcel.rejected
            batch.ignored += parcel.ignored
            batch.watermark = parcel.watermark or batch.watermark
            edition = max(edition, parcel.edition)
            if parcel.finished or parcel.watermark or parcel.events:
                ingest = "finished" if parcel.finished else "sending"
        yield batch, self._after(run.partition, place, batch, run.end, ingest), edition, taken

    def _after(self, partition: Partition, place: Place, batch: Batch, end: int, ingest: str | None) -> Place:
        """Where `batch` leaves the partition. The first events after a loss also close it off as a gap."""
        watermark = batch.watermark
        if ingest is None and batch.events:
            watermark = self._event_clocks[partition].observe(batch.events)
            place = replace(place, heard=int(self._clock()))
        if place.after_loss:
            times = [event.time for event in batch.events if isinstance(event, Post | Repost | Quote)]
            if times and place.watermark and place.watermark < min(times).timestamp() <= self._clock():
                batch.events.append(Gap(time=moment(place.watermark), until=min(times)))
            place = replace(place, after_loss=not times)
        watermark = max(watermark or 0, place.watermark or 0) or None
        return replace(place, offset=end, watermark=watermark, ingest=ingest)

    def _store_batch(
        self, partition: Partition, batch: Batch, before: Place | None, after: Place, pipeline: Pipeline
    ) -> None:
        """Dead letters go first: a crash in between may repeat one, and cannot lose one."""
        sent = self._mourned.setdefault(partition, set())
        if letters := [record for record in batch.rejected if record not in sent]:
            self._kafka.send(map(self._dead_letter, letters))
            sent.update(letters)
            for record in letters:
                metrics.DEAD_LETTERS.labels(record.reason).inc()
        batch.positions = [move(partition, before, after)]
        pipeline.process(batch)
        sent.clear()

    def _dead_letter(self, record: Rejected) -> Message:
        return Message(
            self._kafka.topics.rejected,
            msgspec.json.encode(record),
            key=f"{record.source}:{record.line}".encode(),
            headers=[("reason", record.reason.encode())],
        )
