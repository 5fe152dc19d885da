"""The stored roster. A leader keeps its number for good, so editing the roster loses no history."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import msgspec

from stream_stance.errors import StanceError
from stream_stance.roster import Leader, Roster, check_size
from stream_stance.store import keys
from stream_stance.store.connection import Store

_MAX_NUMBERS = 1 << 16


def save_roster(store: Store, leaders: Sequence[Leader]) -> Roster:
    """Make `leaders` the roster, less any forgotten account."""
    check_size(leaders)

    def enrol(transaction: Any) -> Roster:
        numbers = {name.decode(): int(number) for name, number in transaction.hgetall(keys.LEADERS).items()}
        forgotten = transaction.smembers(keys.FORGOTTEN)
        free = max([*numbers.values(), *map(int, transaction.smembers(keys.RETIRED))], default=-1) + 1
        kept = [leader for leader in leaders if store.account_hash(leader.id) not in forgotten]
        new = {leader.id: None for leader in kept if leader.id not in numbers}
        numbers |= {name: free + offset for offset, name in enumerate(new)}
        if free + len(new) > _MAX_NUMBERS:
            raise StanceError(f"One state can know at most {_MAX_NUMBERS:,} leaders. Start a new one.")
        roster = {numbers[leader.id]: leader for leader in kept}
        transaction.multi()
        if new:
            transaction.hset(keys.LEADERS, mapping={name: numbers[name] for name in new})
        transaction.set(keys.ROSTER, msgspec.json.encode(roster))
        return Roster(roster)

    roster: Roster = store.redis.transaction(enrol, keys.LEADERS, value_from_callable=True)
    return roster


def retire_leaders(store: Store, numbers: Collection[int]) -> None:
    """Remove every trace of who these leaders were. Their numbers are not given out again."""
    if names := [name for number, name in leader_ids(store).items() if number in numbers]:
        save_roster(
            store, [one for number, one in load_roster(store).leaders.items() if number not in numbers]
        )
        store.redis.hdel(keys.LEADERS, *names)


def load_roster(store: Store) -> Roster:
    """The roster last saved; empty if there is none."""
    return Roster(msgspec.json.decode(store.redis.get(keys.ROSTER) or b"{}", type=dict[int, Leader]))


def leader_ids(store: Store) -> dict[int, str]:
    """Everyone who has ever been on the roster, by number."""
    return {int(number): name.decode() for name, number in store.redis.hgetall(keys.LEADERS).items()}


def leader_namer(store: Store) -> Callable[[int], str]:
    """What to call any leader's number in past results, though it may have left the roster since."""
    names = leader_ids(store) | {
        number: leader.label for number, leader in load_roster(store).leaders.items()
    }
    return lambda number: names.get(number, "an erased account")
