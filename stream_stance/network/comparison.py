"""How far the stance partition repeats the repost partition, and how much of that is owed to the stances."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from msgspec import Struct
from scipy.special import entr, gammaln

from stream_stance.network.bipartite import shuffle_stances
from stream_stance.network.detection import detect_stance
from stream_stance.network.matrices import NONE, Labels, resized
from stream_stance.network.partition import Agreement, Partition, Partitions
from stream_stance.observations import Weights
from stream_stance.roster import Leader
from stream_stance.settings.network import NetworkSettings

SHUFFLES = 10


class Baseline(Struct, frozen=True):
    """Mean agreement when stances are shuffled among the quotes. A shuffle without structure scores 0."""

    ari: float
    ami: float
    highest_ari: float
    with_structure: int
    shuffles: int


class Contingency(Struct, frozen=True):
    """For one kind of leader, or "all": `counts[r][s]` are in communities `repost[r]` and `stance[s]`."""

    kind: str
    repost: list[int]
    stance: list[int]
    counts: list[list[int]]
    agreement: Agreement | None
    shuffled: Baseline


def agreement(first: Labels, second: Labels) -> Agreement | None:
    """Over the leaders that both place. None unless each has two communities among those."""
    counts = _cross(first, second)[2]
    if min(counts.shape) < 2:
        return None
    return Agreement(_adjusted_rand(counts), _adjusted_information(counts), int(counts.sum()))


def compare(
    partitions: Partitions,
    weights: Weights,
    leaders: Mapping[int, Leader],
    settings: NetworkSettings,
    shuffles: int = SHUFFLES,
) -> list[Contingency]:
    """A table for all leaders, and one for each kind if there are several. Empty if nothing can be compared.

    People mostly quote their own side, so even random stances repeat the repost communities in part. Only
    agreement above the shuffled baseline says something about the stances.
    """
    width = max(leaders, default=0) + 1
    repost, stance = (resized(p.labels(), width) for p in (partitions.repost, partitions.stance))
    if not agreement(repost, stance):
        return []
    shuffled = [
        resized(detect_stance(shuffle_stances(weights, settings.network_seed + n), settings).community, width)
        for n in range(shuffles)
    ]
    groups, kinds = {"all": list(leaders)}, {leader.kind for leader in leaders.values()}
    for kind in sorted(kinds, reverse=True) if len(kinds) > 1 else ():
        groups[kind] = [number for number, leader in leaders.items() if leader.kind == kind]
    tables = []
    for kind, numbers in groups.items():
        rows, columns, counts = _cross(repost[numbers], stance[numbers])
        if counts.size:
            found = agreement(repost[numbers], stance[numbers])
            baseline = _baseline([agreement(repost[numbers], labels[numbers]) for labels in shuffled])
            tables.append(
                Contingency(kind, rows.tolist(), columns.tolist(), counts.tolist(), found, baseline)
            )
    return tables


def sources_by_community(
    partition: Partition, leaders: Mapping[int, Leader]
) -> dict[int | None, Counter[str]]:
    """How many leaders of each `reliability` each community holds. Empty if the roster rates nobody."""
    counts: dict[int | None, Counter[str]] = {}
    for member in partition.members:
        if (leader := leaders.get(member.leader)) and leader.reliability:
            counts.setdefault(member.community, Counter())[leader.reliability.lower()] += 1
    return counts


def _baseline(runs: list[Agreement | None]) -> Baseline:
    scores = np.array([(run.ari, run.ami) if run else (0.0, 0.0) for run in runs])
    ari, ami = scores.mean(axis=0).tolist()
    return Baseline(ari, ami, float(scores[:, 0].max()), sum(run is not None for run in runs), len(runs))


def _cross(first: Labels, second: Labels) -> tuple[Labels, Labels, Labels]:
    second = resized(second, len(first))
    both = (first != NONE) & (second != NONE)
    (rows, row), (columns, column) = (
        np.unique(labels[both], return_inverse=True) for labels in (first, second)
    )
    counts = np.zeros((len(rows), len(columns)), np.int64)
    np.add.at(counts, (row, column), 1)
    return rows, columns, counts


def _adjusted_rand(counts: Labels) -> float:
    both, first, second, every = (
        float(np.sum(n * (n - 1))) for n in (counts, counts.sum(axis=1), counts.sum(axis=0), counts.sum())
    )
    expected = first * second / every
    return _adjusted(both, expected, (first + second) / 2)


def _adjusted_information(counts: Labels) -> float:
    """Vinh, Epps and Bailey's measure, normalised by the mean of the two entropies."""
    total, first, second = counts.sum(), counts.sum(axis=1), counts.sum(axis=0)
    entropies = entr(first / total).sum() + entr(second / total).sum()

    def ways(n: Labels, k: Labels) -> Labels:
        result: Labels = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
        return result

    joint_by_chance = 0.0
    for a, times_a in zip(*np.unique(first, return_counts=True), strict=True):
        for b, times_b in zip(*np.unique(second, return_counts=True), strict=True):
            cell = np.arange(max(1, a + b - total), min(a, b) + 1)
            chance = np.exp(ways(a, cell) + ways(total - a, b - cell) - ways(total, b))
            joint_by_chance += times_a * times_b * (chance @ entr(cell / total))
    return _adjusted(entropies - entr(counts / total).sum(), entropies - joint_by_chance, entropies / 2)


def _adjusted(value: float, expected: float, highest: float) -> float:
    return float((value - expected) / (highest - expected)) if highest - expected > 1e-12 else 1.0
