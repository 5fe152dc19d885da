"""The paper's null model, the Bipartite Weighted Configuration Model, and the test of pairs against it.

The model keeps every node's expected strength. With z = theta(follower) + eta(leader) > 0, a weight is
geometric with mean 1/(e^z - 1) if it is a count, and exponential with mean 1/z if it is continuous.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.special import gammaincc

from stream_stance.errors import StanceError
from stream_stance.network.matrices import Floats, Labels, Mask, graph_of, products_at, project

_STEPS = 500
_TOLERANCE = 1e-9  # on every strength, relative


@dataclass(frozen=True)
class BiWCM:
    """A fitted model. Nodes of equal strength share a row or column of `z`, which makes the fit small."""

    z: Floats
    row_of: Labels  # for each follower
    column_of: Labels  # for each leader
    continuous: bool

    @classmethod
    def fit(cls, weights: csr_array, *, continuous: bool = False) -> "BiWCM":
        """Maximum likelihood. `weights` has no empty row or column."""
        rows, row_of, row_count = _classes(weights.sum(axis=1))
        columns, column_of, column_count = _classes(weights.sum(axis=0))
        return cls(_solve(rows, row_count, columns, column_count, continuous), row_of, column_of, continuous)

    def expected(self) -> Floats:
        """Every cell's mean weight: followers by leaders, so for small inputs only."""
        return _mean(self.z, self.continuous)[np.ix_(self.row_of, self.column_of)]

    def p_values(self, pairs: coo_array) -> Floats:
        """The chance of a projected weight at least as high, from a shifted gamma with its first three
        cumulants. A normal tail would pass far too many pairs."""
        mu = _mean(self.z, self.continuous)[:, self.column_of]
        if self.continuous:
            second, third = 2 * mu**2, 6 * mu**3
        else:
            second, third = mu * (1 + 2 * mu), mu * (1 + 6 * mu * (1 + mu))
        followers = np.bincount(self.row_of)[:, None]

        def summed(moment: Floats) -> Floats:
            return products_at(followers * moment, moment, pairs)

        mean = summed(mu)
        variance = summed(second) - summed(mu**2)
        skew = summed(third) - 3 * summed(second * mu) + 2 * summed(mu**3)
        scale = skew / (2 * variance)
        shape = variance / scale**2
        observed = pairs.data - (0 if self.continuous else 0.5)
        result: Floats = gammaincc(shape, np.maximum((observed - mean) / scale + shape, 0))
        return result


def validated_graph(weights: csr_array, rate: float, *, continuous: bool) -> csr_array:
    """The projection W'W on leaders, with only the pairs that pass at this false discovery rate."""
    pairs, leaders = project(weights, weights), weights.shape[1]
    p_values = BiWCM.fit(weights, continuous=continuous).p_values(pairs)
    return graph_of(pairs, pairs.data * discoveries(p_values, leaders * (leaders - 1) // 2, rate))


def discoveries(p_values: Floats, tests: int, rate: float) -> Mask:
    """Benjamini and Hochberg's procedure. The tests that are not listed have p = 1."""
    ranked = np.sort(p_values)
    passing = ranked[ranked * tests <= rate * np.arange(1, len(ranked) + 1)]
    return p_values <= float(passing.max(initial=-1.0))


def _classes(strengths: Floats) -> tuple[Floats, Labels, Labels]:
    return np.unique(np.round(strengths, 10), return_inverse=True, return_counts=True)


def _mean(z: Floats, continuous: bool) -> Floats:
    return 1 / (z if continuous else np.expm1(z))


def _solve(
    rows: Floats, row_count: Labels, columns: Floats, column_count: Labels, continuous: bool
) -> Floats:
    """Newton's method on the convex likelihood, with the followers' block eliminated (Schur complement)."""
    cells = np.outer(row_count, column_count).astype(float)
    row_total, column_total = rows * row_count, columns * column_count
    ratio = column_count.sum() / rows
    z: Floats = np.repeat((ratio if continuous else np.log1p(ratio))[:, None], len(columns), axis=1)

    def log_partition(z: Floats) -> Floats:
        return -np.log(z if continuous else -np.expm1(-z))

    for _ in range(_STEPS):
        mu = _mean(z, continuous)
        row_excess = (cells * mu).sum(axis=1) - row_total
        column_excess = (cells * mu).sum(axis=0) - column_total
        if max(np.abs(row_excess / row_total).max(), np.abs(column_excess / column_total).max()) < _TOLERANCE:
            return z
        curvature = cells * mu * (mu if continuous else 1 + mu)
        scaled = curvature / curvature.sum(axis=1, keepdims=True)
        # The complement is a Laplacian. Its diagonal is summed from the rest, as subtracting would cancel.
        schur = -curvature.T @ scaled
        np.fill_diagonal(schur, 0)
        np.fill_diagonal(schur, -schur.sum(axis=1))
        eta = np.zeros(len(columns))  # only theta + eta is determined, so the strongest leader's stays put
        eta[:-1] = np.linalg.solve(schur[:-1, :-1], (column_excess - row_excess @ scaled)[:-1])
        theta = row_excess / curvature.sum(axis=1) - scaled @ eta
        step = theta[:, None] + eta
        promised, linear = row_excess @ theta + column_excess @ eta, row_total @ theta + column_total @ eta
        length, here = min(1.0, 0.9 / max((-step / z).max(), 1e-9)), log_partition(z)
        while promised * length > 1e-6:  # below that, rounding hides the gain and Newton's step is safe
            change = length * linear + (cells * (log_partition(z + length * step) - here)).sum()
            if change <= -1e-4 * length * promised:
                break
            length /= 2
        z = z + length * step
    raise StanceError("The BiWCM could not be fitted to these weights. Use --method stratified.")
