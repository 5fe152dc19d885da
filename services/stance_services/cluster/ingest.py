"""Sends sources to Kafka, and keeps their places there: in the second partition of the state topic."""

import logging
from collections import Counter
from hashlib import blake2b

from stance_services.cluster.connection import Kafka, Message, Partition
from stance_services.cluster.parcels import Packer, Parcel
from stance_services.cluster.rosters import Board, Posted
from stance_services.progress import RunProgress
from stance_services.sources import Sources
from stream_stance.archive import Archive
from stream_stance.binding import first_seen
from stream_stance.discovery import stand_in_roster
from stream_stance.events import Batch
from stream_stance.roster import Roster
from stream_stance.store.leaders import Sighting
from stream_stance.times import PANE

log = logging.getLogger(__name__)


class Ingest:
    """A place is saved after its events, so a crash repeats a batch at most, and ids take care of that."""

    def __init__(self, kafka: Kafka, sources: Sources) -> None:
        self._kafka = kafka
        self._sources = sources
        self._progress = RunProgress()
        self._sent: Counter[str] = Counter()
        self._marked = 0
        topics = kafka.topics
        extents = kafka.survey([topics.events, topics.quotes])
        # Places hold for these very topics: once one is made anew, everything is sent again.
        ids = "".join(sorted({extent.topic_id for extent in extents.values()}))
        self._scope = blake2b(ids.encode(), digest_size=4).hexdigest()
        self._state = Partition(topics.state, 1)
        self._places = kafka.read_latest(self._state)
        board = Board(kafka)
        self._roster = self._settle_roster(board)
        events, quotes = (
            [at for at in extents if at.topic == name] for name in (topics.events, topics.quotes)
        )
        self._packer = Packer(events, quotes, self._roster, board.edition())

    def run(self) -> None:
        """Only when the sources end does it tell the workers that everything is in."""
        try:
            with self._progress:
                if archive := self._sources.archive:
                    self._send_files(archive)
                if live := self._sources.live:
                    for batch in live.batches(self._roster, self._position):
                        self._send(batch)
            self._kafka.send(self._packer.marks(Parcel(finished=True)))
        finally:
            log.info("Sent %s.", self._tally())

    def _send_files(self, archive: Archive) -> None:
        for batch in archive.batches(self._position, self._roster.fingerprint):
            self._send(batch, archive.bytes_read / max(archive.size, 1))
        if earlier := archive.finished_earlier:
            log.info("%d of %d files had been sent already.", len(earlier), len(archive.files))

    def _send(self, batch: Batch, share: float | None = None) -> None:
        self._kafka.send(self._packer.pack(batch))
        if batch.watermark and batch.watermark // PANE > self._marked // PANE:
            self._kafka.send(self._packer.marks(Parcel(watermark=batch.watermark)))
            self._marked = batch.watermark
        places = {self._key(position.source): position.after.encode() for position in batch.positions}
        self._kafka.send(Message(self._state.topic, place, 1, key) for key, place in places.items())
        self._places |= places
        self._sent.update(events=len(batch.events), rejected=len(batch.rejected))
        self._progress.show(f"Sent {self._tally()}", share)

    def _tally(self) -> str:
        return f"{self._sent['events']:,} events and {self._sent['rejected']:,} rejected records"

    def _position(self, source: str) -> str:
        return self._places.get(self._key(source), b"").decode()

    def _key(self, source: str) -> bytes:
        return f"{self._scope} {source}".encode()

    def _settle_roster(self, board: Board) -> Roster:
        """The one given, else the one that the workers have been told, else one picked from the files."""
        board.post(Posted(given=list(self._sources.leaders)))
        posted = board.read()
        if not (leaders := posted.given or posted.picked):
            leaders = stand_in_roster(self._sources.archive)
            board.post(Posted(picked=leaders))
        roster = Roster(dict(enumerate(leaders)))
        if archive := self._sources.archive:
            board.post(Posted(sightings=list(dict.fromkeys(posted.sightings + self._sight(archive, roster)))))
        return roster

    def _sight(self, archive: Archive, roster: Roster) -> list[Sighting]:
        """Who had the roster's handles, found before sending, so that no worker needs an event before."""
        if all(leader.bound for leader in roster.leaders.values()):
            return []
        first: dict[Sighting, float] = {}
        for batch in archive.look_ahead(self._position, roster.fingerprint):
            named = {
                (getattr(event, account), handle)
                for event in batch.events
                for account, name in (("author", "handle"), ("ref_author", "ref_handle"))
                if (handle := getattr(event, name, None)) and roster.awaiting(handle) is not None
            }
            for sighting, time in first_seen(batch.events, named).items():
                first[sighting] = min(time, first.get(sighting, time))
        return sorted(first, key=lambda sighting: (first[sighting], sighting))
