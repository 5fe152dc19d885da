"""The roster's way from `ingest` to the workers: the first partition of the state topic."""

import threading
from collections.abc import Iterable

import msgspec
from msgspec import Struct

from stance_services.cluster.connection import MAX_MESSAGE_BYTES, Kafka, Message, Partition
from stream_stance.errors import StanceError
from stream_stance.roster import Leader
from stream_stance.store import Store
from stream_stance.store.leaders import Sighting, load_roster, record_sightings, roster_edition, save_roster


class Posted(Struct, frozen=True):
    """Each field is a key of its own in Kafka, so that posting one cannot undo another."""

    given: list[Leader] = []  # last, to any command
    picked: list[Leader] = []  # by `ingest`, from its files, for want of that
    sightings: list[Sighting] = []  # the accounts that had the roster's handles in the files, earliest first


class Board:
    def __init__(self, kafka: Kafka) -> None:
        self._kafka = kafka
        self._partition = Partition(kafka.topics.state, 0)

    def edition(self) -> int:
        """Rises with each change."""
        return self._kafka.survey([self._partition.topic])[self._partition].end

    def read(self) -> Posted:
        values = self._kafka.read_latest(self._partition)
        return msgspec.convert(
            {key.decode(): msgspec.json.decode(one) for key, one in values.items()}, Posted
        )

    def post(self, news: Posted) -> None:
        """Replace the fields that are not empty in `news`."""
        before = self.read()
        _keep_simulation_apart(news.given or news.picked, before.given or before.picked, "These topics hold")
        for name, value in msgspec.structs.asdict(news).items():
            if not value or value == getattr(before, name):
                continue
            if len(encoded := msgspec.json.encode(value)) > MAX_MESSAGE_BYTES - 1_000:
                raise StanceError(f"The roster is over {MAX_MESSAGE_BYTES >> 20} MiB. Drop some columns.")
            self._kafka.send([Message(self._partition.topic, encoded, 0, name.encode())])


class RosterKeeper:
    """Keeps the stored roster as `monitor` would: the one given, else the one stored, else the one picked."""

    def __init__(self, board: Board, store: Store) -> None:
        self._board = board
        self._store = store
        self._posted = Posted()
        self._edition = self._stored_edition = -1
        self._turn = threading.Lock()

    def at_least(self, edition: int) -> None:
        if edition > self._edition:
            self.refresh()

    def refresh(self) -> None:
        """Notice a new edition, and a stored roster that a restore has changed."""
        with self._turn:
            editions = self._board.edition(), roster_edition(self._store)
            if editions == (self._edition, self._stored_edition):
                return
            if editions[0] != self._edition:
                self._posted = self._board.read()
            posted, stored = self._posted, load_roster(self._store).leaders.values()
            _keep_simulation_apart(posted.given or posted.picked, stored, f"{self._store.where} holds")
            if leaders := posted.given or (None if stored else posted.picked):
                save_roster(self._store, leaders)
            if posted.sightings:
                record_sightings(self._store, posted.sightings)
            self._edition, self._stored_edition = editions


def _keep_simulation_apart(new: Iterable[Leader], old: Iterable[Leader], holder: str) -> None:
    is_new, is_old = ({bool(leader.extra.get("simulated")) for leader in roster} for roster in (new, old))
    if is_new and is_old and any(is_new) != any(is_old):
        raise StanceError(
            f"{holder} {'simulated' if any(is_old) else 'real'} data, and the demo is never mixed with real "
            "data. Use another --topic-prefix and another Redis database."
        )
