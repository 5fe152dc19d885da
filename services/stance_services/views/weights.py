"""How often each follower has reposted and quoted each leader."""

import heapq
import time
from collections.abc import Iterator

import msgspec
from rich.console import RenderableType

from stance_services.terminal import table
from stance_services.views import Query
from stream_stance.store import Store
from stream_stance.store.log import last_time
from stream_stance.store.weights import Edge, edges_between, read_edges

_SHOWN = 40


def rows(store: Store, query: Query) -> Iterator[Edge]:
    if query.at is None and query.last is None:
        return read_edges(store, identify=query.identify)
    end = query.at if query.at is not None else (last_time(store, time.time()) or 0) + 1
    return edges_between(store, end - query.last if query.last else 0, end, identify=query.identify)


def render(store: Store, query: Query) -> RenderableType:
    heaviest = heapq.nlargest(
        _SHOWN, rows(store, query), key=lambda edge: edge.reposts + edge.favor + edge.against + edge.unclear
    )
    title = f"The {_SHOWN} heaviest pairs; --json prints all" if len(heaviest) == _SHOWN else None
    return table(Edge.__struct_fields__, map(msgspec.structs.astuple, heaviest), title)
