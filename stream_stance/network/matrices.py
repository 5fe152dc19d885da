"""Sparse-matrix steps that the methods share.

A bipartite matrix has a row for each follower and a column for each leader. A graph is a symmetric leader by
leader matrix with an empty diagonal. Labels are integers, with `NONE` for no community.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array, triu

Labels = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

NONE = -1
_BLOCK_CELLS = 1 << 22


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


def content_order(matrix: csr_array, rows: Labels) -> Labels:
    """Sorts non-empty `rows` by what they hold, so that nothing depends on the order they came in."""
    salt = np.random.default_rng(0).integers(0, 2**63, matrix.shape[1], np.uint64)
    cells = salt[matrix.indices]
    if matrix.dtype != bool:
        cells ^= matrix.data.astype(np.float64).view(np.uint64)
        cells ^= cells >> np.uint64(31)
        cells *= np.uint64(0x9E3779B97F4A7C15)
    digests = with_values(matrix, cells) @ np.ones(matrix.shape[1], np.uint64)
    return rows[np.argsort(digests[rows])]


def project(left: csr_array, right: csr_array) -> coo_array:
    """The pairs of leaders i < j of left' right: the weight of all the two-step paths between them."""
    return triu(left.T.tocsr() @ right, k=1, format="coo")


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
