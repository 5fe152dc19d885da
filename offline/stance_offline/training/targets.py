"""What each pair teaches: its label, a teacher's opinion, or both."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.special import softmax

from stance_offline.training.recipe import Recipe
from stream_stance.classifier.calibration import LABELS, Logits
from stream_stance.formats.pairs import Pair

_TEACHER_SHARE = 0.5


def targets(pairs: Sequence[Pair], recipe: Recipe, teacher: Logits | None = None) -> torch.Tensor:
    """For each pair a distribution over `LABELS`, scaled by the pair's weight in the loss."""
    shares = np.array([[pair.label == label for label in LABELS] for pair in pairs], np.float64)
    if teacher is not None:
        taught = softmax(teacher, axis=1)
        labelled = shares.any(axis=1, keepdims=True)
        shares = np.where(labelled, (1 - _TEACHER_SHARE) * shares + _TEACHER_SHARE * taught, taught)
    present = shares.any(axis=0)
    mass = shares.sum(axis=0)
    weights = shares @ [*(mass[:2].mean() / mass[:2]), 1.0] if recipe.balance else np.ones(len(pairs))
    smoothed = (1 - recipe.smoothing) * shares + recipe.smoothing * present / present.sum()
    return torch.from_numpy(smoothed * weights[:, None]).float()
