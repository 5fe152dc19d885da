"""Fitting a model's probabilities, and its threshold for `unclear`, to labelled pairs."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from stream_stance.classifier.calibration import Calibration, Logits
from stream_stance.classifier.manifest import HeldOut
from stream_stance.events import Stance

MIN_A_SIDE = 20
CONFIDENT = 0.7
LEAST_DECIDED = 0.7
_HOTTEST = 100.0  # for a model at chance, whose probabilities should all be near a half


def calibrate(
    logits: Logits, labels: Sequence[Stance | None], source: str
) -> tuple[Calibration, HeldOut | None]:
    """Platt scaling with favor and against weighted equally, so that no base rate is built in.

    The threshold is a confidence of 0.7, or as much lower as it takes to decide 70% of the pairs that take
    a side. With fewer than 20 pairs on either side nothing is fitted.
    """
    favor, against = (
        np.array([label == side for label in labels], bool) & logits.any(axis=1)
        for side in (Stance.FAVOR, Stance.AGAINST)
    )
    if min(favor.sum(), against.sum()) < MIN_A_SIDE:
        return Calibration(), None
    sided = favor | against
    margins = (logits[sided, 0] - logits[sided, 1]).astype(np.float64)
    fit = LogisticRegression(class_weight="balanced").fit(margins[:, None], favor[sided])
    temperature = round(1 / max(float(fit.coef_[0, 0]), 1 / _HOTTEST), 4)
    bias = round(float(fit.intercept_[0]), 4)
    _, confidence = Calibration(temperature, bias).probabilities(logits[sided])
    threshold = min(CONFIDENT, float(np.quantile(confidence, 1 - LEAST_DECIDED)))
    calibration = Calibration(temperature, bias, round(threshold, 4))

    judged = np.array([judgment.stance for judgment in calibration.judge(logits)])
    decided = judged != Stance.UNCLEAR
    held_out = HeldOut(
        source,
        favor_right=int((favor & (judged == Stance.FAVOR)).sum()),
        favor_decided=int((favor & decided).sum()),
        against_right=int((against & (judged == Stance.AGAINST)).sum()),
        against_decided=int((against & decided).sum()),
    )
    return calibration, held_out if held_out.favor_decided and held_out.against_decided else None
