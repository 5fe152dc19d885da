"""The contingency table between repost and stance communities, beside a shuffled-stance baseline."""

from rich.console import Group, RenderableType

from stance_services.community_tables import comparison_tables
from stance_services.views import Query
from stream_stance.network.bipartite import only_leaders
from stream_stance.network.comparison import Contingency, compare
from stream_stance.store import Store
from stream_stance.store.leaders import known_leaders
from stream_stance.store.partitions import read_network_settings, read_partitions
from stream_stance.store.window import read_weights


def rows(store: Store, query: Query) -> list[Contingency]:
    if not (partitions := read_partitions(store, query.at)):
        return []
    known = known_leaders(store)
    leaders = {m.leader: known[m.leader] for m in partitions.repost.members if m.leader in known}
    weights = only_leaders(read_weights(store, partitions.start, partitions.time), leaders)
    return compare(partitions, weights, leaders, read_network_settings(store))


def render(store: Store, query: Query) -> RenderableType:
    if not (partitions := read_partitions(store, query.at)):
        return "No communities have been computed yet."
    return Group(*comparison_tables(partitions, rows(store, query), known_leaders(store)))
