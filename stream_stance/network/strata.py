"""The null model of the default method: how often two leaders would share a follower by chance.

A follower's degree is the number of leaders it is linked to, however often. Followers of like degree form a
stratum, in which each leader has its own popularity. Under the model, a follower's leaders have nothing to do
with each other beyond that, so neither loyalty to one leader nor a taste of the very active for niche leaders
looks like a community.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csr_array

from stream_stance.network.matrices import Floats, Labels, membership, products_at

STRATUM = 30  # followers, at least: a stratum of one would explain that follower away
_DAMPING = 0.25
_TINY = 1e-12


def follower_weight(degrees: Labels) -> Floats:
    """A follower of degree d links d(d - 1)/2 pairs, so the most active are damped a little."""
    return (degrees - 1.0) ** -_DAMPING


def degree_tally(links: csr_array) -> csr_array:
    """Row d counts each leader's followers of degree d."""
    degrees, leaders = np.diff(links.indptr).astype(np.int64), links.shape[1]
    cells = np.repeat(degrees * leaders, degrees) + links.indices
    tally = csr_array(
        np.bincount(cells, minlength=(degrees.max(initial=0) + 1) * leaders).reshape(-1, leaders)
    )
    tally.resize(leaders + 1, leaders)
    return tally


@dataclass(frozen=True)
class Chance:
    """Each row is one degree. A follower of that degree is linked to leader i with probability `p[i]`, and
    to both i and j with `p[i] p[j] - c[i] c[j]` (Hájek's approximation for a sample of fixed size)."""

    mass: Floats  # the sum of the followers' weights
    square_mass: Floats  # the sum of their squares
    p: Floats
    c: Floats

    @classmethod
    def fit(cls, tally: csr_array, stratum: int = STRATUM) -> "Chance":
        """From the `degree_tally` of followers with two leaders or more."""
        degrees = np.flatnonzero(np.diff(tally.indptr))
        seen = tally[degrees].toarray()
        weight, counts = follower_weight(degrees), seen.sum(axis=1) // degrees
        p = _link_probabilities(seen * weight[:, None], counts * weight, degrees, _pool(counts, stratum))
        return cls(counts * weight, counts * weight**2, p, _covariance_factors(p * (1 - p)))

    def at(self, pairs: coo_array) -> tuple[Floats, Floats]:
        """The mean and variance of the weight that these pairs share."""
        mass, v = self.mass[:, None], self.p * (1 - self.p)
        mean = products_at(np.vstack([mass * self.p, -mass * self.c]), np.vstack([self.p, self.c]), pairs)
        return mean, products_at(self.square_mass[:, None] * v, v, pairs)

    def inside(self, labels: Labels) -> tuple[float, float]:
        """The mean of the weight shared by all pairs within communities, and a generous variance for it.

        A follower's part is a quadratic form in its counts by community, whose covariance is multinomial.
        """
        members, v = membership(labels), self.p * (1 - self.p)
        mean = _squares(self.p @ members) - _squares(self.p) - _squares(self.c @ members) + _squares(self.c)
        spread = np.maximum(v.sum(axis=1), _TINY)
        shares = (v @ members) / spread[:, None]
        trace = _squares(shares) - 2 * (shares**3).sum(axis=1) + _squares(shares) ** 2
        few_leaders = np.maximum(1 - _squares(v) / spread**2, 0.5)
        return float(self.mass @ mean / 2), float(
            self.square_mass @ (trace * (spread / few_leaders) ** 2) / 2
        )

    def towards(self, labels: Labels) -> tuple[Floats, Floats]:
        """Leaders by communities: the mean and variance of what a leader shares with the others there."""
        members, v = membership(labels), self.p * (1 - self.p)

        def summed(mass: Floats, factors: Floats) -> Floats:
            own = members.multiply((mass @ factors**2)[:, None]).toarray()
            result: Floats = (mass[:, None] * factors).T @ (factors @ members) - own
            return result

        return summed(self.mass, self.p) - summed(self.mass, self.c), summed(self.square_mass, v)


def _pool(counts: Labels, least: int) -> Labels:
    """The stratum of each degree: neighbours are pooled, from the top down, until they are enough."""
    starts, gathered = [], 0
    for place in range(len(counts) - 1, -1, -1):
        gathered += counts[place]
        if gathered >= least:
            starts.append(place)
            gathered = 0
    return np.searchsorted(starts[-2::-1], np.arange(len(counts)), side="right")


def _link_probabilities(seen: Floats, mass: Floats, degrees: Labels, strata: Labels) -> Floats:
    """Fits odds = x(degree) y(stratum, leader) to the degrees and to the audiences in each stratum."""
    starts = np.flatnonzero(np.diff(strata, prepend=-1))
    audience = np.add.reduceat(seen, starts)
    share = np.minimum(audience / np.add.reduceat(mass, starts)[:, None], 1)[strata]
    pooled = np.bincount(strata)[strata] > 1
    if not pooled.any():
        return share
    audience = audience[np.unique(strata[pooled])]
    strata = np.unique(strata[pooled], return_inverse=True)[1]
    summing = (np.arange(len(audience))[:, None] == strata) * mass[pooled]
    odds = share[pooled] / (1 + 1e-9 - share[pooled])
    for _ in range(30):
        p = odds / (1 + odds)
        missing = degrees[pooled] - p.sum(axis=1)
        if np.abs(missing / degrees[pooled]).max() < 1e-4:
            break
        odds *= _newton_step(missing, (p * (1 - p)).sum(axis=1))[:, None]
        p = odds / (1 + odds)
        odds *= _newton_step(audience - summing @ p, summing @ (p * (1 - p)))[strata]
    share[pooled] = odds / (1 + odds)
    return share


def _newton_step(missing: Floats, slope: Floats) -> Floats:
    return np.exp(np.clip(missing / (slope + _TINY), -1.5, 1.5))


def _covariance_factors(v: Floats) -> Floats:
    """Solves c_i (sum(c) - c_i) = v_i, so that each leader's expected shared weight adds up exactly."""
    c: Floats = v / np.sqrt(v.sum(axis=1, keepdims=True) + _TINY)
    for _ in range(8):
        c = np.sqrt(c * v / (c.sum(axis=1, keepdims=True) - c + 1e-6))
    return c


def _squares(values: Floats) -> Floats:
    result: Floats = np.einsum("ij,ij->i", values, values)
    return result
