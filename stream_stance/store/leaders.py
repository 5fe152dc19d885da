"""The stored roster. A leader keeps its number for good, so editing the roster loses no history."""

import logging
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from stream_stance.errors import StanceError
from stream_stance.roster import Leader, Roster, check_size, fold, names_of
from stream_stance.store import keys
from stream_stance.store.connection import Store

log = logging.getLogger(__name__)

Sighting = tuple[str, str | None]  # an account's id and handle, as one event gave them

_SEEN = keys.PREFIX + "leaders:seen"  # hash: number of a leader who has been in the data -> handle, or ""
_EDITION = keys.PREFIX + "leaders:edition"  # counts the changes to the roster
_MAX_NUMBERS = 1 << 16


def save_roster(store: Store, leaders: Sequence[Leader]) -> Roster:
    """Make `leaders` the roster, less any forgotten account. An entry is known again however it is spelt."""
    check_size(leaders)
    return _change(store, lambda register: register.enrol(leaders))


def record_sightings(store: Store, sightings: Sequence[Sighting]) -> Roster:
    """Bind roster entries to the accounts that they name. Of two with one handle, the first gets it."""
    return _change(store, lambda register: register.bind(sightings))


def retire_leaders(store: Store, numbers: Collection[int]) -> None:
    """Remove every trace of who these leaders were. Their numbers are not given out again."""
    if numbers:
        _change(store, lambda register: register.retire(numbers))


def load_roster(store: Store) -> Roster:
    """The roster last saved; empty if there is none."""
    return Roster(_decode(store.redis.get(keys.ROSTER)))


def roster_edition(store: Store) -> int:
    return int(store.redis.get(_EDITION) or 0)


def leader_ids(store: Store) -> dict[int, str]:
    """Everyone who has ever been on the roster, by number."""
    return _ids(store.redis)


def seen_leaders(store: Store) -> set[int]:
    """The numbers of those who have been the author or the target of any event."""
    return set(map(int, store.redis.hkeys(_SEEN)))


def unseen_leaders(store: Store) -> list[Leader]:
    """The roster's entries that have never appeared in the data, which is often a misspelling."""
    seen = seen_leaders(store)
    return [leader for number, leader in load_roster(store).leaders.items() if number not in seen]


def known_leaders(store: Store) -> dict[int, Leader]:
    """The roster, and by id alone those who have left it, for past results to name."""
    return {number: Leader(name) for number, name in leader_ids(store).items()} | load_roster(store).leaders


def leader_namer(store: Store) -> Callable[[int], str]:
    """What to call any leader's number in past results."""
    names = names_of(known_leaders(store))
    return lambda number: names.get(number, "an erased account")


class _Register:
    """Everything stored about who the leaders are, read and written as one transaction."""

    def __init__(self, store: Store, transaction: Any) -> None:
        self._hash, self._where = store.account_hash, store.where
        self._forgotten = transaction.smembers(keys.FORGOTTEN)
        self._retired = set(map(int, transaction.smembers(keys.RETIRED)))
        self._barred: list[bytes] = []
        self._ids = _ids(transaction)
        self._seen = {int(number): handle.decode() for number, handle in transaction.hgetall(_SEEN).items()}
        self.leaders = _decode(transaction.get(keys.ROSTER))
        self._stored = dict(self._ids), dict(self._seen), dict(self.leaders)
        self.merged: list[tuple[str, str]] = []

    def enrol(self, leaders: Sequence[Leader]) -> None:
        was, will_be = (any(one.simulated for one in roster) for roster in (self.leaders.values(), leaders))
        if self.leaders and was != will_be:
            held, added = ("the simulated demo", "real") if was else ("real data", "simulated")
            raise StanceError(
                f"{self._where} holds {held}, and {added} posts will not be added. Name a new state."
            )
        numbers = _inverse(self._ids)
        by_name = {fold(handle): number for number, handle in self._seen.items() if handle}
        by_name |= {fold(id): number for id, number in numbers.items()}
        free = max([*self._ids, *self._retired], default=-1) + 1
        self.leaders = {}
        for leader in leaders:
            if (number := numbers.get(leader.id)) is None:
                if leader.bound:  # it may have been saved under its handle, before its id was known
                    number = by_name.get(fold(leader.handle))
                    if number is not None and fold(self._ids[number]) != fold(leader.handle):
                        number = None
                elif leader.handle or not leader.id.isdigit():
                    number = by_name.get(fold(leader.id))
            if number in self._seen and not leader.bound:
                leader = replace(leader, id=self._ids[number], handle=self._seen[number] or leader.handle)
            if self._is_forgotten(leader) or number in self.leaders:
                continue
            if number is None:
                number, free = free, free + 1
            self._ids[number], self.leaders[number], numbers[leader.id] = leader.id, leader, number
        if free > _MAX_NUMBERS:
            raise StanceError(f"One state can know at most {_MAX_NUMBERS:,} leaders. Start a new one.")

    def bind(self, sightings: Iterable[Sighting]) -> None:
        roster = Roster(self.leaders)
        numbers = _inverse(self._ids)
        for account, handle in sightings:
            has_id = handle is not None and fold(handle) != fold(account)
            for number in (roster.find(account), roster.awaiting(handle) if handle else None):
                if number not in self.leaders or self._is_forgotten(leader := self.leaders[number]):
                    continue
                if handle and has_id and not leader.bound:
                    leader = replace(leader, id=account, handle=handle.removeprefix("@"))
                elif number not in self._seen and not handle and fold(account) == fold(leader.id):
                    leader = replace(leader, id=account)
                self._move(number, numbers.setdefault(leader.id, number), leader)

    def retire(self, numbers: Iterable[int]) -> None:
        """A keyed hash of each handle remains, so that a roster cannot bring the leader back by it."""
        for number in numbers:
            leader = self.leaders.pop(number, Leader(""))
            names = {self._ids.pop(number, ""), self._seen.pop(number, ""), leader.handle} - {""}
            self._barred += [self._hash(f"@{fold(name)}") for name in names]

    def write(self, transaction: Any) -> None:
        transaction.multi()
        ids, seen, leaders = self._stored
        _write_changes(transaction, keys.LEADERS, _inverse(ids), _inverse(self._ids))
        _write_changes(transaction, _SEEN, seen, self._seen)
        if self._barred:
            transaction.sadd(keys.FORGOTTEN, *self._barred)
        if list(leaders.items()) != list(self.leaders.items()):
            transaction.set(keys.ROSTER, msgspec.json.encode(self.leaders)).incr(_EDITION)

    def _move(self, number: int, target: int, leader: Leader) -> None:
        """`target` differs from `number` if the entry turns out to be an account with a number."""
        forgotten = self._is_forgotten(leader)
        if forgotten or target != number:
            entry = self.leaders.pop(number)
            if number not in self._seen:
                del self._ids[number]
            if forgotten:
                self._barred.append(self._hash(f"@{fold(entry.id)}"))
                return
            if target in self.leaders:
                self.merged.append((entry.id, leader.id))
                return
        self.leaders[target], self._ids[target] = leader, leader.id
        self._seen[target] = leader.handle if leader.bound else ""

    def _is_forgotten(self, leader: Leader) -> bool:
        names = [leader.id] if leader.bound else [leader.id, fold(leader.id), f"@{fold(leader.id)}"]
        return any(self._hash(name) in self._forgotten for name in names)


def _change(store: Store, change: Callable[[_Register], None]) -> Roster:
    def attempt(transaction: Any) -> _Register:
        register = _Register(store, transaction)
        change(register)
        register.write(transaction)
        return register

    register = store.redis.transaction(attempt, _EDITION, _SEEN, keys.FORGOTTEN, value_from_callable=True)
    for entry, account in register.merged:
        log.warning("The roster lists account %r twice. Its entry %r is left out.", account, entry)
    return Roster(register.leaders)


def _write_changes(transaction: Any, key: str, old: dict[Any, Any], new: dict[Any, Any]) -> None:
    if gone := old.keys() - new.keys():
        transaction.hdel(key, *gone)
    if changed := dict(new.items() - old.items()):
        transaction.hset(key, mapping=changed)


def _inverse(ids: dict[int, str]) -> dict[str, int]:
    return {id: number for number, id in ids.items()}


def _ids(client: Any) -> dict[int, str]:
    return {int(number): name.decode() for name, number in client.hgetall(keys.LEADERS).items()}


def _decode(stored: bytes | None) -> dict[int, Leader]:
    return msgspec.json.decode(stored or b"{}", type=dict[int, Leader])
