"""Scoring judgments against labels."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from stream_stance.classifier import Classifier, Judgment
from stream_stance.classifier.calibration import LABELS
from stream_stance.errors import StanceError
from stream_stance.events import Stance
from stream_stance.formats.pairs import Pair

_RESAMPLES = 1_000
_BINS = 10
_SIDES = (Stance.FAVOR, Stance.AGAINST)


class Estimate(Struct, frozen=True):
    """A value with its 95% interval. The bootstrap draws whole claims, as quotes of one claim are alike."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


class Bin(Struct, frozen=True):
    """Pairs of about one `p_favor`, and how many of them really were in favor."""

    pairs: int
    p_favor: float
    share_favor: float


class Scores(Struct, frozen=True, kw_only=True):
    """Measures are on the `sided` pairs, those labelled favor or against. One that has no pairs is None."""

    pairs: int
    sided: int
    # With every pair forced to the side that `p_favor` leans to:
    accuracy: Estimate | None
    macro_f1: Estimate | None
    f1_favor: Estimate | None
    f1_against: Estimate | None
    forced: list[list[int]]  # [label][side], favor first
    # With `unclear` allowed:
    decided: Estimate | None
    decided_accuracy: Estimate | None
    confusion: dict[Stance, dict[Stance, int]]  # [label][stance], over all pairs
    # Calibration:
    brier: float | None
    calibration_error: float | None  # mean distance of a bin's share from its probability
    reliability: list[Bin]
    # Texts labelled favor under one claim and against under another, and the share right under all:
    couples: int
    couples_right: float | None


def evaluate(classifier: Classifier, pairs: Sequence[Pair]) -> Scores:
    return score(pairs, classifier.judge([(pair.claim, pair.text) for pair in pairs]))


def groups(pairs: Sequence[Pair], column: str) -> dict[str, list[int]]:
    """The numbers of the pairs with each value of `column`. Raises StanceError if no pair has it."""
    rows = [pair.row() for pair in pairs]
    if not any(column in row for row in rows):
        known = ", ".join(sorted({name for row in rows for name in row}))
        raise StanceError(f"The pairs have no column {column!r}. They have: {known}.")
    numbers = defaultdict(list)
    for number, row in enumerate(rows):
        numbers["" if row.get(column) is None else str(row[column])].append(number)
    return dict(sorted(numbers.items()))


def score(pairs: Sequence[Pair], judgments: Sequence[Judgment], seed: int = 0) -> Scores:
    """Pairs without a label are left out."""
    labelled = [(pair, judgment) for pair, judgment in zip(pairs, judgments, strict=True) if pair.label]
    confusion = {label: dict.fromkeys(LABELS, 0) for label in LABELS}
    for pair, judgment in labelled:
        confusion[Stance(str(pair.label))][judgment.stance] += 1

    sided = [(pair, judgment) for pair, judgment in labelled if pair.label in _SIDES]
    p_favor = np.array([judgment.p_favor for _, judgment in sided])
    against = np.array([pair.label == Stance.AGAINST for pair, _ in sided], bool)
    decided = np.array([judgment.stance != Stance.UNCLEAR for _, judgment in sided], bool)
    claims: dict[str, int] = {}
    claim = np.array([claims.setdefault(pair.claim, len(claims)) for pair, _ in sided], int)
    # For each claim, its pairs by label, by side leant to, and by whether they were decided.
    cells = np.zeros((len(claims), 2, 2, 2))
    np.add.at(cells, (claim, against.astype(int), (p_favor < 0.5).astype(int), decided.astype(int)), 1)
    measured, resampled = _measures(cells.sum(axis=0)), _measures(_resample(cells, seed))

    bins = np.minimum(p_favor * _BINS, _BINS - 1).astype(int)
    reliability = [
        Bin(int((bins == n).sum()), float(p_favor[bins == n].mean()), float(1 - against[bins == n].mean()))
        for n in np.unique(bins)
    ]
    gaps = sum(bin_.pairs * abs(bin_.p_favor - bin_.share_favor) for bin_ in reliability)
    couples = _couples(sided)
    return Scores(
        pairs=len(labelled),
        sided=len(sided),
        **{name: _estimate(measured[name], resampled[name]) for name in measured},
        forced=cells.sum(axis=(0, 3)).astype(int).tolist(),
        confusion=confusion,
        brier=float(np.mean((p_favor - ~against) ** 2)) if sided else None,
        calibration_error=gaps / len(sided) if sided else None,
        reliability=reliability,
        couples=len(couples),
        couples_right=float(np.mean(couples)) if couples else None,
    )


def _resample(cells: NDArray[np.float64], seed: int) -> NDArray[np.float64]:
    """Totals of bootstrap samples. Claims with equal counts are drawn together, so size costs little."""
    if not len(cells):
        return cells
    kinds, counts = np.unique(cells, axis=0, return_counts=True)
    draws = np.random.default_rng(seed).multinomial(len(cells), counts / len(cells), _RESAMPLES)
    return np.tensordot(draws, kinds, axes=1)


def _measures(cells: NDArray[np.float64]) -> dict[str, Any]:
    forced, decided = cells.sum(axis=-1), cells[..., 1]
    total, decided_total = forced.sum(axis=(-2, -1)), decided.sum(axis=(-2, -1))
    right = forced.diagonal(axis1=-2, axis2=-1)
    with np.errstate(invalid="ignore"):
        f1 = 2 * right / (forced.sum(axis=-1) + forced.sum(axis=-2))
        f1 = np.where(forced.sum(axis=-1) > 0, f1, np.nan)  # a class with no pairs has no F1
        return {
            "accuracy": right.sum(axis=-1) / total,
            "macro_f1": f1.mean(axis=-1),
            "f1_favor": f1[..., 0],
            "f1_against": f1[..., 1],
            "decided": decided_total / total,
            "decided_accuracy": decided.trace(axis1=-2, axis2=-1) / decided_total,
        }


def _estimate(value: float, resampled: NDArray[np.float64]) -> Any:
    if np.isnan(value):
        return None
    low, high = np.nanquantile(resampled, [0.025, 0.975])
    return Estimate(float(value), float(low), float(high))


def _couples(sided: Sequence[tuple[Pair, Judgment]]) -> list[bool]:
    by_text = defaultdict(list)
    for pair, judgment in sided:
        by_text[pair.text].append((pair.label == Stance.FAVOR, judgment.p_favor >= 0.5))
    return [
        all(truth == leant for truth, leant in uses)
        for uses in by_text.values()
        if len({truth for truth, _ in uses}) == 2
    ]
