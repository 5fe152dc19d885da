"""How far each partition has been counted. Redis holds this, written in the same step as the counts."""

from collections.abc import Collection
from typing import Literal

import msgspec
from msgspec import Struct

from stance_services.cluster.connection import Extent, Partition
from stream_stance.events import Position
from stream_stance.store import Store, keys


class Place(Struct, frozen=True, omit_defaults=True):
    topic_id: str
    offset: int  # of the next record to count
    watermark: int | None = None
    ingest: Literal["sending", "finished"] | None = None  # None where `ingest` is not the producer
    heard: int = 0  # when another producer's event was last counted, by the wall clock
    after_loss: bool = False  # records were lost, and no event has been counted since


def read_places(store: Store, partitions: Collection[Partition]) -> dict[Partition, Place | None]:
    """All as of one moment."""
    values = store.redis.hmget(keys.POSITIONS, [_source(one) for one in partitions]) if partitions else []
    return {
        partition: msgspec.json.decode(value, type=Place) if value else None
        for partition, value in zip(partitions, values, strict=True)
    }


def move(partition: Partition, before: Place | None, after: Place) -> Position:
    return Position(
        _source(partition),
        msgspec.json.encode(before).decode() if before else "",
        msgspec.json.encode(after).decode(),
    )


def lag(place: Place | None, extent: Extent) -> int:
    """Records still to be counted."""
    if place is None or place.topic_id != extent.topic_id or place.offset > extent.end:
        return extent.end - extent.first
    return extent.end - place.offset


def describe_loss(partition: Partition, place: Place | None, extent: Extent) -> str | None:
    """Why the partition cannot be read on from its place, if it cannot. Read `place` before `extent`."""
    offset = place.offset if place else 0
    if place and place.topic_id != extent.topic_id:
        return (
            f"Topic {partition.topic} was deleted and created again: whatever {partition} held from offset "
            f"{offset:,} on was never counted."
        )
    if offset < extent.first:
        return (
            f"Kafka's retention has removed offsets {offset:,} to {extent.first - 1:,} of {partition}, "
            "which were never counted."
        )
    if offset > extent.end:
        return f"{partition} was counted up to offset {offset:,}, but Kafka has lost all from {extent.end:,}."
    return None


def _source(partition: Partition) -> str:
    return f"kafka:{partition.topic}:{partition.partition}"
