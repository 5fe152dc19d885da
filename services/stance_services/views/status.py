"""What became of every record, and how far analysis has got."""

from collections.abc import Iterator

import msgspec
from rich.console import Group, RenderableType

from stance_services.terminal import table
from stance_services.views import Query
from stream_stance.store import Store
from stream_stance.store.leaders import load_roster
from stream_stance.store.progress import read_progress
from stream_stance.store.status import Counts, read_counts
from stream_stance.times import rfc3339

Line = tuple[str, object]


def rows(store: Store, query: Query) -> Iterator[object]:
    until = read_progress(store).until
    yield msgspec.structs.asdict(read_counts(store)) | {
        "leaders": len(load_roster(store).leaders),
        "analysed_until": until and rfc3339(until),
    }


def render(store: Store, query: Query) -> RenderableType:
    return Group(table([], [*account_for(read_counts(store)), ("", None), *describe(store)]))


def account_for(counts: Counts) -> list[Line]:
    return [
        ("Records read", counts.read),
        ("  applied", counts.applied),
        ("  duplicate", counts.duplicate),
        ("  not about a leader", counts.not_about_leader),
        ("  rejected", counts.rejected),
        *((f"    {reason}", count) for reason, count in counts.rejected_by_reason.items()),
    ]


def describe(store: Store) -> list[Line]:
    counts, until = read_counts(store), read_progress(store).until
    return [
        ("Leaders", len(load_roster(store).leaders)),
        ("Posts", counts.posts),
        ("Reposts", counts.reposts),
        ("Quotes", sum(counts.quotes.values())),
        *((f"  {stance}", count) for stance, count in counts.quotes.items()),
        *([("    with no claim yet", counts.awaiting_claim)] if counts.awaiting_claim else []),
        ("Analysed until", rfc3339(until) if until else "not yet"),
    ]
