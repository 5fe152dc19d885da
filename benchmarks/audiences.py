"""Simulated follower-leader weights with known communities, or with none, and scores against the truth."""

from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.metrics import adjusted_rand_score

from stream_stance.events import Batch, Repost
from tests.builders import moment

WEAK = 0.32  # the pull of its own bloc on a follower, at which 10% fewer pairs cross blocs than by chance


def planted(
    followers: int,
    leaders: int,
    blocs: int,
    pull: float,
    seed: int,
    *,
    loyalty: float = 3.0,
    popularity: np.ndarray | None = None,
    niche_taste: bool = False,
    activity: float = 2.0,
) -> tuple[csr_array, np.ndarray]:
    """Weights, and each leader's bloc.

    Followers' reposts are Pareto distributed. They go to a few favourites (the fewer, the lower `loyalty`;
    0 draws each repost afresh), each picked by popularity: with probability `pull` in one's own bloc,
    else anywhere. With `niche_taste`, the more active a follower, the less it heeds popularity.
    """
    random = np.random.default_rng(seed)
    popularity = random.lognormal(0, 1, leaders) if popularity is None else popularity
    bloc = np.arange(leaders) % blocs
    reposts = np.minimum((random.pareto(1.2, followers) * activity + 1).astype(int), 20_000)
    picks = np.maximum(1, random.poisson(loyalty * np.log1p(reposts / loyalty))) if loyalty else reposts
    rows = np.repeat(np.arange(followers, dtype=np.int32), picks)
    columns = random.choice(leaders, len(rows), p=popularity / popularity.sum()).astype(np.int32)
    if niche_taste:
        niche = random.random(len(rows)) < picks[rows] / 15
        columns[niche] = random.integers(leaders, size=niche.sum())
    home = np.where(random.random(len(rows)) < pull, random.integers(blocs, size=followers)[rows], -1)
    for number in range(blocs):
        shares = popularity * (bloc == number)
        columns[home == number] = random.choice(leaders, np.sum(home == number), p=shares / shares.sum())
    counts = random.geometric((picks / np.maximum(reposts, picks))[rows]).astype(np.int32)
    return csr_array((counts, (rows, columns)), shape=(followers, leaders)), bloc


def _coin_flips(followers: int, leaders: int, seed: int, chance: float) -> csr_array:
    return csr_array(np.random.default_rng(seed).random((min(followers, 5_000), leaders)) < chance).astype(
        int
    )


def _one_bloc(**options: object) -> Callable[[int, int, int], csr_array]:
    return lambda followers, leaders, seed: planted(followers, leaders, 1, 0, seed, **options)[0]


STRUCTURELESS: dict[str, Callable[[int, int, int], csr_array]] = {
    "loyal followers": _one_bloc(),
    "no loyalty": _one_bloc(loyalty=0),
    "niche taste of the active": _one_bloc(niche_taste=True),
    "a few dominant leaders": lambda f, n, seed: _one_bloc(popularity=np.arange(1.0, n + 1) ** -1.3)(
        f, n, seed
    ),
    "two who repost everyone": lambda f, n, seed: vstack(
        [_one_bloc()(f, n, seed), csr_array(np.full((2, n), 999))]
    ),
    "sparse coin flips": lambda f, n, seed: _coin_flips(f, n, seed, 2 / n),
    "dense coin flips": lambda f, n, seed: _coin_flips(f, n, seed, 0.5),
}


def as_batches(
    weights: csr_array, start: int, end: int, seed: int, prefix: str = "", size: int = 20_000
) -> Iterator[Batch]:
    """Reposts of leaders "0", "1", ... that add up to `weights`, spread evenly over these seconds."""
    cells = weights.tocoo()
    order = np.random.default_rng(seed).permutation(np.repeat(np.arange(cells.nnz), cells.data))
    for first in range(0, len(order), size):
        part = order[first : first + size]
        pairs = enumerate(zip(cells.row[part].tolist(), cells.col[part].tolist(), strict=True), first)
        yield Batch(
            events=[
                Repost(
                    id=f"{prefix}{number}",
                    author=f"f{follower}",
                    time=moment(start + (end - start) * number // len(order)),
                    ref_id="p",
                    ref_author=str(leader),
                )
                for number, (follower, leader) in pairs
            ]
        )


def ari(labels: np.ndarray, truth: np.ndarray) -> float:
    """A leader without a community counts as alone in one."""
    return adjusted_rand_score(truth, np.where(labels < 0, -1 - np.arange(len(labels)), labels))


def purity(labels: np.ndarray, truth: np.ndarray) -> float:
    """The share of leaders in their community's majority. A leader without a community counts as wrong."""
    majorities = (
        max(Counter(truth[labels == label].tolist()).values()) for label in set(labels[labels >= 0])
    )
    return sum(majorities) / len(truth)
