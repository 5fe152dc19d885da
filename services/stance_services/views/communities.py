"""The community of each leader, in the repost network and in the stance network."""

from collections.abc import Iterator

from rich.console import Group, RenderableType

from stance_services.community_tables import partition_tables
from stance_services.views import Query
from stream_stance.network import listing
from stream_stance.store import Store
from stream_stance.store.leaders import known_leaders
from stream_stance.store.partitions import list_communities, read_partitions
from stream_stance.times import rfc3339


def rows(store: Store, query: Query) -> Iterator[listing.Row]:
    yield from list_communities(store, query.at)


def render(store: Store, query: Query) -> RenderableType:
    if not (partitions := read_partitions(store, query.at)):
        return (
            "No communities have been computed yet." if query.at is None else "No pass was recorded by then."
        )
    leaders = known_leaders(store)
    return Group(
        f"From {rfc3339(partitions.start)} to {rfc3339(partitions.time)}, by the {partitions.method} method.",
        "",
        *partition_tables(partitions.repost, leaders),
        "",
        *partition_tables(partitions.stance, leaders),
    )
