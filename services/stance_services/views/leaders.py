"""The roster: the account that each entry was matched to, and whether it has appeared in the data."""

from collections.abc import Iterator

from rich.console import RenderableType

from stance_services.terminal import plain, table
from stance_services.views import Query
from stream_stance.store import Store
from stream_stance.store.leaders import load_roster, seen_leaders, unseen_leaders

_COLUMNS = ("leader", "handle", "name", "entity", "kind", "reliability")
_NAMED = 10


def rows(store: Store, query: Query) -> Iterator[dict[str, object]]:
    seen = seen_leaders(store)
    for number, one in load_roster(store).leaders.items():
        known = (one.id, one.handle, one.name, one.entity, one.kind, one.reliability)
        yield {**dict(zip(_COLUMNS, known, strict=True)), "seen": number in seen, "extra": one.extra}


def render(store: Store, query: Query) -> RenderableType:
    entries = sorted(rows(store, query), key=lambda row: bool(row["seen"]))
    columns = [column for column in _COLUMNS if any(row[column] for row in entries)]
    lines = [[*(row[column] for column in columns), "yes" if row["seen"] else "never"] for row in entries]
    return table([*columns, "in the data"], lines)


def describe_unseen(store: Store) -> str:
    """A sentence on the roster entries that never appeared, or nothing if all did."""
    if not (unseen := unseen_leaders(store)):
        return ""
    names = ", ".join(plain(leader.id) for leader in unseen[:_NAMED])
    more = ", ... (`stream-stance show leaders` lists all)" if len(unseen) > _NAMED else ""
    entries = "1 roster entry" if len(unseen) == 1 else f"{len(unseen):,} roster entries"
    return (
        f"{entries} never appeared in the data: {names}{more}. Check the spelling, or give the account's id."
    )
