"""Joins neighbouring buckets into one, for a long period or a coarse chart."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from math import fsum, hypot, sqrt

from msgspec.structs import replace

from stream_stance.signals.polarization import MIN_QUOTES, estimate, make_cells
from stream_stance.signals.series import Bucket, Damped, Estimate, Favor, Measures

_Part = tuple[int, Estimate]  # a number of quotes, and the share of them in favor


def coarsen(buckets: Sequence[Bucket], width: int) -> list[Bucket]:
    """One bucket for each `width` seconds. A change of model always starts a new one."""
    runs = groupby(buckets, key=lambda bucket: (bucket.time // width, bucket.model))
    return [pool(list(run)) for _, run in runs]


def pool(buckets: Sequence[Bucket]) -> Bucket:
    """Join one or more buckets of one model. The structure is the last one's.

    Values and counts are exact. Posts that span buckets can no longer be told apart, so each variance is
    the larger of what the buckets' own errors give and what the scatter between them shows.
    """
    if len(buckets) == 1:
        return buckets[0]
    cells: dict[tuple[int, int | None, int | None], list[int]] = defaultdict(lambda: [0, 0, 0])
    blocks: dict[tuple[int, int], list[Favor]] = defaultdict(list)
    own: list[_Part] = []
    other: list[_Part] = []
    for measures in (bucket.measures for bucket in buckets):
        for cell in measures.cells:
            counts = cells[cell.leader, cell.leader_community, cell.community]
            counts[0] += cell.favor
            counts[1] += cell.against
            counts[2] += cell.unclear
        for block in measures.matrix:
            blocks[block.source, block.target].append(block)
        for parts, share, count in zip(
            (own, other), (measures.own, measures.other), arm_sizes(measures), strict=True
        ):
            if share:
                parts.append((count, share))
    matrix = tuple(
        Favor(
            *place,
            sum(block.favor for block in found),
            sum(block.against for block in found),
            _pooled([(block.favor + block.against, block.share) for block in found]),
        )
        for place, found in sorted(blocks.items())
    )
    within, across = _pooled(own) if own else None, _pooled(other) if other else None
    measures = Measures(None, within, across, matrix, make_cells(cells.items()))
    if within and across and min(arm_sizes(measures)) >= MIN_QUOTES:
        gap = estimate(within.value - across.value, hypot(within.error, across.error), -1, 1)
        measures = replace(measures, gap=gap)
    return replace(
        buckets[-1],
        time=buckets[0].time,
        measures=measures,
        collected=fsum(bucket.collected for bucket in buckets) / len(buckets),
        set_aside=sum(bucket.set_aside for bucket in buckets),
        own=add_up([bucket.own for bucket in buckets]),
        other=add_up([bucket.other for bucket in buckets]),
    )


def arm_sizes(measures: Measures) -> tuple[int, int]:
    """How many quotes took a side within the follower's own community, and across communities."""
    within = sum(block.favor + block.against for block in measures.matrix if block.source == block.target)
    return within, sum(block.favor + block.against for block in measures.matrix) - within


def add_up(sums: Sequence[Damped]) -> Damped:
    return Damped(
        fsum(part.favor for part in sums),
        fsum(part.total for part in sums),
        fsum(part.squares for part in sums),
    )


def _pooled(parts: Sequence[_Part]) -> Estimate:
    if len(parts) == 1:
        return parts[0][1]
    total = sum(count for count, _ in parts)
    value = fsum(count * share.value for count, share in parts) / total
    within = fsum((count * share.error / total) ** 2 for count, share in parts)
    between = fsum((count * (share.value - value) / (total - count)) ** 2 for count, share in parts)
    return estimate(value, sqrt(max(within, between * (1 - 1 / len(parts)))), 0, 1)
