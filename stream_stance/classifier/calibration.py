"""From a model's logits to a stance and a probability."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray
from scipy.special import expit

from stream_stance.events import Stance

LABELS = (Stance.FAVOR, Stance.AGAINST, Stance.UNCLEAR)
"""The order of the columns in every array of logits."""

NEVER = -1e4
"""The logit of a label that a model does not have."""

Logits = NDArray[np.float32]


class Judgment(Struct, frozen=True, gc=False):
    """`p_favor` is the probability of favor rather than against, whatever the stance."""

    stance: Stance
    p_favor: float


class Calibration(Struct, frozen=True):
    """p_favor = sigmoid((favor - against) / temperature + bias).

    A pair is decided when the probability that it takes a side, times that of the likelier side, exceeds
    `threshold`. So both a doubtful quote and a neutral one are unclear, and so are logits of all zeros.
    """

    temperature: Annotated[float, Meta(gt=0)] = 1.0
    bias: float = 0.0
    threshold: Annotated[float, Meta(ge=0, le=1)] = 0.6

    def probabilities(self, logits: Logits) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """For each row, `p_favor` and the confidence that is held against the threshold."""
        favor, against, unclear = logits.astype(np.float64).T / self.temperature
        unread = ~logits.any(axis=1)
        p_favor = np.where(unread, 0.5, expit(favor - against + self.bias))
        takes_side = np.where(unread, 0.0, expit(np.logaddexp(favor, against) - unclear))
        return p_favor, takes_side * np.maximum(p_favor, 1 - p_favor)

    def judge(self, logits: Logits) -> list[Judgment]:
        p_favor, confidence = self.probabilities(logits)
        labels = np.where(confidence > self.threshold, p_favor < 0.5, LABELS.index(Stance.UNCLEAR))
        return [
            Judgment(LABELS[label], p) for label, p in zip(labels.tolist(), p_favor.tolist(), strict=True)
        ]
