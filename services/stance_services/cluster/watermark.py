"""The time up to which every partition has been counted, and every quote that can be has been judged."""

import time
from collections.abc import Callable, Collection, Mapping

from stance_services.cluster.connection import Extent, Kafka, Partition
from stance_services.cluster.places import Place, describe_loss, lag, read_places
from stream_stance.errors import Conflict
from stream_stance.store import Store, keys


def holding_back(
    places: Mapping[Partition, Place | None], extents: Mapping[Partition, Extent], silent_since: float
) -> dict[Partition, int]:
    """The partitions from which more is expected, with their watermarks: 0 where there is none yet."""
    holding = {}
    for partition, extent in extents.items():
        place = places.get(partition)
        if place is None:
            if lag(place, extent):
                holding[partition] = 0
        elif describe_loss(partition, place, extent):
            holding[partition] = 0
        elif lag(place, extent) or place.ingest == "sending" or place.heard > silent_since:
            holding[partition] = place.watermark or 0
    return holding


class ClusterWatermark:
    def __init__(
        self,
        store: Store,
        kafka: Kafka,
        topics: Collection[str],
        *,
        idle: int,
        lateness: int,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._store = store
        self._kafka = kafka
        self._topics = topics
        self._idle = idle
        self._lateness = lateness
        self._clock = clock
        self._partitions = list(kafka.survey(topics))
        self._places: dict[Partition, Place | None] = {}
        self._candidate = 0
        self._unjudged: set[bytes] = set()

    def read(self, end: Callable[[], int | None]) -> int:
        """0 while there is none. `end` gives the end of the stored events, for when no more are expected."""
        self.check()
        if self._unjudged:
            self._unjudged &= set(self._store.redis.hkeys(keys.READY))
        else:
            self._candidate = self._counted(end)
            self._unjudged = set(self._store.redis.hkeys(keys.READY))
        return 0 if self._unjudged else self._candidate

    def check(self) -> None:
        """Raises `Conflict` if Redis has gone back on what the last watermark rested on."""
        places = read_places(self._store, list(self._places))
        for partition, before in self._places.items():
            now = places[partition]
            if before and (now is None or now.offset < before.offset):
                self._places, self._unjudged = {}, set()
                raise Conflict("Redis has gone back to an earlier state.")

    def _counted(self, end: Callable[[], int | None]) -> int:
        # In this order: if Kafka then shows no lag, nothing was counted after the places were read.
        self._places = read_places(self._store, self._partitions)
        last = end() or 0
        extents = self._kafka.survey(self._topics)
        self._partitions = list(extents)
        now = self._clock()
        if holding := holding_back(self._places, extents, now - self._idle):
            return min(holding.values())
        if any(place and place.ingest is None and place.heard for place in self._places.values()):
            return min(last, int(now) - self._lateness)  # silent, but nobody has said that it is over
        return last
