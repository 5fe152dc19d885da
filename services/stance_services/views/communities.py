"""The community of each leader, in the repost network and in the stance network."""

from collections import defaultdict
from collections.abc import Iterator

from rich.console import RenderableType

from stance_services.terminal import table
from stance_services.views import Query
from stream_stance.store import Store
from stream_stance.store.leaders import load_roster
from stream_stance.store.partitions import read_partitions


def rows(store: Store, query: Query) -> Iterator[dict[str, object]]:
    partitions, roster = read_partitions(store), load_roster(store)
    for network, communities in partitions.networks.items() if partitions else ():
        for number, leader in roster.leaders.items():
            community = communities.get(number)
            yield {"network": network, "leader": leader.id, "community": community, "subcommunity": None}


def render(store: Store, query: Query) -> RenderableType:
    members = defaultdict(list)
    for row in rows(store, query):
        members[row["network"], row["community"]].append(str(row["leader"]))
    lines = [(*key, len(names), ", ".join(names[:5])) for key, names in members.items()]
    return table(["network", "community", "leaders", "among them"], lines)
