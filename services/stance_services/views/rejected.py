"""The records that could not be read. Their content may name followers, so it needs `--identify`."""

from collections.abc import Iterator

import msgspec
from rich.console import RenderableType

from stance_services.terminal import table
from stance_services.views import Query
from stream_stance.store import Store
from stream_stance.store.status import read_rejected

_SHOWN = 100


def rows(store: Store, query: Query) -> Iterator[object]:
    for record in read_rejected(store):
        yield msgspec.structs.asdict(record) | {"raw": record.raw if query.identify else None}


def render(store: Store, query: Query) -> RenderableType:
    records = read_rejected(store, latest=_SHOWN)
    headers = ["source", "line", "reason", "detail", *(["record"] if query.identify else [])]
    lines = [(one.source, one.line, one.reason, one.detail, one.raw[:200])[: len(headers)] for one in records]
    return table(
        headers, lines, f"The latest {_SHOWN}; --json prints all" if len(records) == _SHOWN else None
    )
