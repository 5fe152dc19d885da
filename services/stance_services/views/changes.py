"""Communities' births, ends, splits and merges, and leaders who changed sides."""

from collections.abc import Iterator

from rich.console import RenderableType

from stance_services.terminal import table
from stance_services.views import Query
from stream_stance.roster import names_of
from stream_stance.store import Store
from stream_stance.store.leaders import known_leaders
from stream_stance.store.partitions import read_changes, read_partitions
from stream_stance.times import rfc3339

_SHOWN = 60


def rows(store: Store, query: Query) -> Iterator[dict[str, object]]:
    if not (latest := read_partitions(store)):
        return
    end = latest.time if query.at is None else query.at
    leaders = known_leaders(store)
    names = names_of(leaders)
    for change in read_changes(store, end - query.last if query.last else 0, end):
        leader = None if change.leader is None else leaders.get(change.leader)
        yield {
            "time": rfc3339(change.time),
            "network": change.network,
            "kind": change.kind,
            "community": change.community.id,
            "other": change.other and change.other.id,
            "leader": leader and leader.id,
            "description": change.describe(names),
        }


def render(store: Store, query: Query) -> RenderableType:
    if not (lines := [(row["time"], row["network"], row["description"]) for row in rows(store, query)]):
        return "No changes of community have been recorded."
    title = f"The last {_SHOWN} of {len(lines):,}; --json prints all" if len(lines) > _SHOWN else None
    return table(["time", "network", "change"], lines[-_SHOWN:], title)
