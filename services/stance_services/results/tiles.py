"""The polarization series at any coarseness. What analysis has closed never changes, so it is pooled once."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from stream_stance.signals.pooling import pool
from stream_stance.signals.series import Bucket
from stream_stance.store import Store
from stream_stance.store.series import read_series
from stream_stance.times import DAY, HOUR

WEEK = 7 * DAY
WIDTHS = (HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, WEEK, 4 * WEEK, 52 * WEEK)

Cells = NDArray[np.int32]  # rows of leader, the followers' community or -1, favor, against, unclear

_MONDAY = 4 * DAY
_KEPT = 4_096


class Tile(NamedTuple):
    """A bucket whose cells are held apart, in an array."""

    bucket: Bucket
    cells: Cells


class Tiles:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._closed = lru_cache(_KEPT)(self._read)

    def between(self, start: int, end: int, width: int, analysed: int) -> list[Tile]:
        """The buckets that begin in start <= time < end, joined to `width`, and apart for each model."""
        step = max(width, DAY)
        return [
            tile
            for first, last in cut(start, end, step)
            for tile in (self._closed if last <= analysed - analysed % DAY else self._read)(
                first, last, width
            )
        ]

    def _read(self, start: int, end: int, width: int) -> list[Tile]:
        groups = groupby(read_series(self._store, start, end), lambda one: (one.time - _MONDAY) // width)
        return [tile_of(run) for _, group in groups for run in _by_model(list(group))]


def cut(start: int, end: int, width: int) -> list[tuple[int, int]]:
    """The range in pieces that end at round times. Weeks begin on Mondays."""
    inner = range(start - (start - _MONDAY) % width + width, end, width)
    return list(pairwise([start, *inner, end])) if start < end else []


def tile_of(buckets: Sequence[Bucket]) -> Tile:
    rows = [
        (
            cell.leader,
            -1 if cell.community is None else cell.community,
            cell.favor,
            cell.against,
            cell.unclear,
        )
        for bucket in buckets
        for cell in bucket.measures.cells
    ]
    bare = [replace(bucket, measures=replace(bucket.measures, cells=())) for bucket in buckets]
    return Tile(join(bare), merge([np.array(rows, np.int32).reshape(-1, 5)]))


def join(buckets: Sequence[Bucket]) -> Bucket:
    """Like `pool`, where buckets that no model judged may be among them."""
    model = next((bucket.model for bucket in reversed(buckets) if bucket.model), "")
    return replace(pool(buckets), model=model)


def merge(parts: Sequence[Cells]) -> Cells:
    """One row for each leader and community."""
    cells = np.concatenate([np.empty((0, 5), np.int32), *parts])
    places, rows = np.unique((cells[:, 1].astype(np.int64) + 1) << 16 | cells[:, 0], return_inverse=True)
    sums = [np.bincount(rows, cells[:, column], len(places)) for column in (2, 3, 4)]
    return np.column_stack([places & 0xFFFF, (places >> 16) - 1, *sums]).astype(np.int32)


def totals(parts: Sequence[Cells], column: int) -> dict[int, tuple[int, int, int]]:
    """Favor, against and unclear by leader (column 0) or by community (column 1)."""
    cells = np.concatenate([np.empty((0, 5), np.int32), *parts])
    rows = cells[:, column] + 1
    sums = [np.bincount(rows, cells[:, side]).astype(int).tolist() for side in (2, 3, 4)]
    return {row - 1: counts for row, counts in enumerate(zip(*sums, strict=True)) if any(counts)}


def _by_model(buckets: Sequence[Bucket]) -> list[list[Bucket]]:
    runs: list[list[Bucket]] = []
    model = ""
    for bucket in buckets:
        if not runs or (bucket.model and model and bucket.model != model):
            runs.append([])
        runs[-1].append(bucket)
        model = bucket.model or model
    return runs
