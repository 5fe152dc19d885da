"""Corrects the affective gap for the model's errors, when results are read.

A true share p in favor is read as p * J + 1 - specificity, with J = sensitivity + specificity - 1. Errors
that are the same everywhere shrink the gap by J. Errors that differ between communities can also make a
gap where there is none, so each community's quotes are corrected with its own audit, where it has one.
"""

from collections import defaultdict
from collections.abc import Mapping
from math import sqrt
from typing import Protocol

from msgspec import Struct

from stream_stance.signals.polarization import estimate
from stream_stance.signals.pooling import arm_sizes
from stream_stance.signals.series import Estimate, Favor, Measures

MIN_LABELS = 10  # of each true stance, before an audit replaces the borrowed figures
_MIN_J = 0.1  # dividing by less gives nonsense


class Accuracy(Protocol):
    """Of the quotes truly in favor (or against) on which the model took a side, how many it got right."""

    @property
    def favor_right(self) -> int: ...
    @property
    def favor_decided(self) -> int: ...
    @property
    def against_right(self) -> int: ...
    @property
    def against_decided(self) -> int: ...


class Corrected(Struct, frozen=True):
    """`borrowed`: some community's error rates come from the model's own test set, not from an audit."""

    gap: Estimate
    borrowed: bool


def correct(
    measures: Measures, borrowed: Accuracy | None, audited: Mapping[int, Accuracy] | None = None
) -> Corrected | None:
    """The corrected gap, whose interval includes the uncertainty of the error rates (delta method).

    `audited` is by the followers' community. Both must be about the model that judged these quotes.
    None if there is no gap, if some community has no error rates, or if they are hardly better than a coin's.
    """
    if measures.gap is None:
        return None
    audits = {community: audit for community, audit in (audited or {}).items() if is_enough(audit)}
    groups: dict[int | None, list[Favor]] = defaultdict(list)
    for block in measures.matrix:
        groups[block.source if block.source in audits else None].append(block)
    within, across = arm_sizes(measures)
    value = variance = stretch = 0.0
    for community, blocks in groups.items():
        accuracy = borrowed if community is None else audits[community]
        if accuracy is None or not (accuracy.favor_decided and accuracy.against_decided):
            return None
        specificity = accuracy.against_right / accuracy.against_decided
        j = accuracy.favor_right / accuracy.favor_decided + specificity - 1
        if j < _MIN_J:
            return None
        favor = weight = 0.0
        for block in blocks:
            each = 1 / within if block.source == block.target else -1 / across
            favor += each * block.favor
            weight += each * (block.favor + block.against)
            stretch += abs(each) * (block.favor + block.against) / 2 / j**2
        part = (favor - weight * (1 - specificity)) / j
        value += part
        variance += (part / j) ** 2 * _variance(accuracy.favor_right, accuracy.favor_decided)
        variance += ((weight - part) / j) ** 2 * _variance(accuracy.against_right, accuracy.against_decided)
    # The raw interval's own reach, not its error, so that a gap from few posts stays as wide as it was.
    raw = max(measures.gap.high - measures.gap.value, measures.gap.value - measures.gap.low) / 1.96
    error = sqrt(variance + stretch * raw**2)
    return Corrected(estimate(min(max(value, -1), 1), error, -1, 1), borrowed=None in groups)


def is_enough(audit: Accuracy) -> bool:
    return min(audit.favor_decided, audit.against_decided) >= MIN_LABELS


def _variance(right: int, decided: int) -> float:
    smooth = (right + 1) / (decided + 2)
    return smooth * (1 - smooth) / decided
