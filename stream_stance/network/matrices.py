"""Sparse-matrix steps that the methods share.

A bipartite matrix has a row for each follower and a column for each leader. A graph is a symmetric leader by
leader matrix with an empty diagonal. Labels are integers, with `NONE` for no community.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array, triu

Labels = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

NONE = -1
_BLOCK_CELLS = 1 << 22
_BLOCK_LINKS = 1 << 20


def row_numbers(matrix: csr_array) -> Labels:
    """The row of each stored value."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def with_values(matrix: csr_array, values: NDArray[np.generic]) -> csr_array:
    """Other values in the same places. The two matrices share their indices."""
    return csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def positive(matrix: csr_array) -> csr_array:
    """Only the values above zero, in sorted order. A copy only if something has to change."""
    if matrix.has_canonical_format and (matrix.data > 0).all():
        return matrix
    result = matrix.copy()
    result.sum_duplicates()
    result.data[result.data < 0] = 0
    result.eliminate_zeros()
    return result


def row_blocks(matrix: csr_array, order: Labels | None = None) -> Iterator[csr_array]:
    """The rows, or those listed in `order`, in one or more blocks.

    Work on a block stays in the processor's cache, which keeps time in proportion to the followers. A block
    is no smaller than the leader by leader sums that it may be added to.
    """
    count, leaders = matrix.shape if order is None else (len(order), matrix.shape[1])
    links = matrix.nnz if order is None else np.diff(matrix.indptr)[order].sum()
    blocks = max(1, links // max(_BLOCK_LINKS, 2 * leaders**2))
    for first, stop in pairwise(np.linspace(0, count, blocks + 1).astype(int)):
        yield matrix[first:stop] if order is None else matrix[order[first:stop]]


def content_order(matrix: csr_array, rows: Labels) -> Labels:
    """Sorts non-empty `rows` by what they hold, so that nothing depends on the order they came in."""
    salt = np.random.default_rng(0).integers(0, 2**63, matrix.shape[1], np.uint64)
    digests = []
    for block in row_blocks(matrix):
        cells = salt[block.indices]
        if block.dtype != bool:
            cells ^= block.data.astype(np.float64).view(np.uint64)
            cells ^= cells >> np.uint64(31)
            cells *= np.uint64(0x9E3779B97F4A7C15)
        digests.append(with_values(block, cells) @ np.ones(block.shape[1], np.uint64))
    return rows[np.argsort(np.concatenate(digests)[rows])]


def project(left: csr_array, right: csr_array) -> coo_array:
    """The pairs of leaders i < j of left' right: the weight of all the two-step paths between them."""
    return triu(left.T.tocsr() @ right, k=1, format="coo")


def column_groups(matrix: csr_array, labels: Labels, fewest: int) -> Iterator[tuple[Labels, csr_array]]:
    """For each label of at least `fewest` columns: those columns, and the rows with something in them."""
    groups = (labels + 1).astype(np.uint16)[matrix.indices]
    starts = np.cumsum(np.bincount(groups, minlength=labels.max() + 2))
    rows, order = row_numbers(matrix).astype(np.int32), np.argsort(groups, kind="stable").astype(np.int32)
    for label in np.flatnonzero(np.bincount(labels[labels != NONE]) >= fewest):
        cells, places = (
            order[starts[label] : starts[label + 1]],
            np.cumsum(labels == label, dtype=np.int32) - 1,
        )
        row_starts = np.flatnonzero(np.diff(rows[cells], prepend=-1, append=-2)).astype(np.int32)
        parts = matrix.data[cells], places[matrix.indices[cells]], row_starts
        yield np.flatnonzero(labels == label), csr_array(parts, shape=(len(row_starts) - 1, places[-1] + 1))


def products_at(left: Floats, right: Floats, pairs: coo_array) -> Floats:
    """left' right at the given pairs, which are in row order, without ever holding the whole square."""
    leaders = left.shape[1]
    step = max(1, _BLOCK_CELLS // leaders)
    result = np.empty(pairs.nnz)
    for first in range(0, leaders, step):
        part = slice(*np.searchsorted(pairs.row, [first, first + step]))
        block = left[:, first : first + step].T @ right[:, first:]
        result[part] = block[pairs.row[part] - first, pairs.col[part] - first]
    return result


def graph_of(pairs: coo_array, weights: Floats) -> csr_array:
    """The graph with these weights on the pairs. A zero is no edge."""
    upper = csr_array((weights, (pairs.row, pairs.col)), shape=pairs.shape)
    return upper + upper.T


def membership(labels: Labels) -> csr_array:
    """Leaders by communities, with a one where a leader belongs."""
    placed = np.flatnonzero(labels != NONE)
    shape = len(labels), labels.max(initial=0) + 1
    places = placed.astype(np.int32), labels[placed].astype(np.int32)
    return csr_array((np.ones(len(placed)), places), shape=shape)


def renumber(labels: Labels) -> Labels:
    """The same groups, numbered from 0 without gaps."""
    result = np.full(len(labels), NONE)
    result[labels != NONE] = np.unique(labels[labels != NONE], return_inverse=True)[1]
    return result


def resized(labels: Labels, length: int) -> Labels:
    """Cut short, or filled up with `NONE`."""
    return np.concatenate([labels[:length], np.full(max(0, length - len(labels)), NONE)])
