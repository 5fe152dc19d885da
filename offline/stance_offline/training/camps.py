"""Learning which side a text is on, from posts sorted into two camps by subject.

Whether two posts agree is the exclusive-or of their sides, and on pairs alone that gives a small model no
gradient to start from. So a group of one subject's posts is read at once. Their leanings, less the group's
mean, which is the subject, are drawn together within a camp and pushed apart between camps. Every ordered
pair of them is then also a claim and a quote, at no further cost.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, permutations
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stance_offline.training.learners import ClaimFirstLearner

_GROUP = 12  # posts
_SHARPNESS = 4.0
_PAIR_WEIGHT = 0.7


class Camps(NamedTuple):
    """Posts on one subject. Those of one camp agree with each other, and disagree with the other's."""

    first: Sequence[str]
    second: Sequence[str]


def deal(subjects: Sequence[Camps], random: Random) -> Iterator[Camps]:
    """Small groups without end. Every post comes once before any comes again."""
    while subjects:
        groups = []
        for subject in subjects:
            first, second = (random.sample(camp, len(camp)) for camp in subject)
            count = max(1, round((len(first) + len(second)) / _GROUP))
            groups += [Camps(first[n::count], second[n::count]) for n in range(count)]
        yield from random.sample(groups, len(groups))


def camp_loss(learner: ClaimFirstLearner, groups: Sequence[Camps], smoothing: float) -> Tensor:
    """The posts are cleaned."""
    posts = [post for group in groups for camp in group for post in camp]
    sides = [side for group in groups for side, camp in zip((1.0, -1.0), group, strict=True) for _ in camp]
    spans = list(pairwise(accumulate((sum(map(len, group)) for group in groups), initial=0)))
    pairs = [pair for span in spans for pair in permutations(range(*span), 2)]
    logits, leanings = learner.compare(posts, pairs)
    agree = logits.new_tensor([sides[a] * sides[b] for a, b in pairs], dtype=torch.float32)

    likeness = []
    for start, end in spans:
        own = leanings[start:end].float()
        own = functional.normalize(own - own.mean(dim=0))
        others = ~torch.eye(len(own), dtype=torch.bool, device=own.device)
        likeness.append((own @ own.T)[others] + 1 / (len(own) - 1))  # centring alone gives -1 / (n - 1)
    apart = functional.softplus(-_SHARPNESS * torch.cat(likeness) * agree).mean()
    paired = functional.cross_entropy(logits[:, :2].float(), (agree < 0).long(), label_smoothing=smoothing)
    return apart + _PAIR_WEIGHT * paired
