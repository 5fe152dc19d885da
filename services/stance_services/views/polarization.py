"""Polarization over time: every bucket as JSON, or a screenful of pooled ones for a person."""

from collections.abc import Callable, Iterator
from functools import cache

from msgspec.structs import asdict
from rich.console import Group, RenderableType

from stance_services.terminal import table
from stance_services.views import Query
from stream_stance.signals.correction import Corrected, correct
from stream_stance.signals.polarization import cell_shares
from stream_stance.signals.pooling import coarsen
from stream_stance.signals.series import Bucket, Estimate
from stream_stance.store import Store
from stream_stance.store.audit import audit_counts
from stream_stance.store.leaders import leader_ids
from stream_stance.store.models import read_models
from stream_stance.store.series import latest_buckets, read_series
from stream_stance.times import DAY, HOUR, rfc3339

_LINES = 45
_WIDTHS = (HOUR, 12 * HOUR, DAY, 7 * DAY, 28 * DAY, 91 * DAY)


def rows(store: Store, query: Query) -> Iterator[dict[str, object]]:
    ids, corrector = leader_ids(store), _corrector(store)
    for bucket in _chosen(store, query):
        measures, corrected = bucket.measures, corrector(bucket)
        yield {
            "time": rfc3339(bucket.time),
            "end": rfc3339(bucket.end),
            "quotes": _quotes(bucket),
            "gap": measures.gap,
            "corrected_gap": corrected and corrected.gap,
            "correction": corrected and ("borrowed" if corrected.borrowed else "audited"),
            "favor_own": measures.own,
            "favor_other": measures.other,
            **asdict(bucket.structure),
            "matrix": measures.matrix,
            "leaders": [
                asdict(cell) | {"leader": ids.get(cell.leader), "share": share}
                for cell, share in cell_shares(measures)
            ],
            "model": bucket.model,
            "set_aside": bucket.set_aside,
            "collected": bucket.collected,
        }


def render(store: Store, query: Query) -> RenderableType:
    if not (buckets := _chosen(store, query)):
        return "No quotes have been analysed in this period."
    span, corrector = buckets[-1].end - buckets[0].time, _corrector(store)
    width = next((width for width in _WIDTHS if min(span / width, len(buckets)) <= _LINES), _WIDTHS[-1])
    lines, borrowed = [], False
    for bucket in coarsen(buckets, width):
        corrected = corrector(bucket)
        borrowed |= bool(corrected and corrected.borrowed)
        lines.append(
            (
                rfc3339(bucket.time)[: 10 if width >= DAY else 16].replace("T", " "),
                _quotes(bucket),
                _with_interval(bucket.measures.gap),
                _with_interval(corrected.gap if corrected else None),
                _with_interval(bucket.structure.separation),
            )
        )
    notes = [
        "Gap: the share in favor when quoting one's own community, less that when quoting another.",
        "Separation: 0 if audiences mix freely, 1 if they never do. In brackets, 95% intervals.",
    ]
    if borrowed:
        notes.append("The correction borrows the model's error rates from other data. An audit gives yours.")
    if len({bucket.model for bucket in buckets if bucket.model}) > 1:
        notes.append("The model changed in this period, so raw gaps before and after cannot be compared.")
    if not any(bucket.measures.gap for bucket in buckets):
        notes.append("A gap needs two communities, found before the quotes were made, that quote each other.")
    return Group(table(["from (UTC)", "quotes", "gap", "corrected", "separation"], lines), *notes)


def _chosen(store: Store, query: Query) -> list[Bucket]:
    end = query.at if query.at is not None else max((last.end for last in latest_buckets(store)), default=0)
    return read_series(store, 0 if query.last is None else end - query.last, end)


def _corrector(store: Store) -> Callable[[Bucket], Corrected | None]:
    models, audits = read_models(store), cache(lambda model: audit_counts(store, model))
    return lambda bucket: correct(bucket.measures, models.get(bucket.model), audits(bucket.model))


def _quotes(bucket: Bucket) -> int:
    return sum(cell.favor + cell.against + cell.unclear for cell in bucket.measures.cells)


def _with_interval(found: Estimate | None) -> str | None:
    return f"{found.value:.2f} ({found.low:.2f}, {found.high:.2f})" if found else None
