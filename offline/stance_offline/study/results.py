"""What a study found. Nothing here is about any one follower."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import mean, stdev
from typing import Self

import numpy as np
from msgspec import Struct

from stance_offline.evaluation import Scores
from stance_offline.export.folder import Exported
from stance_offline.training.folds import held_out_folds
from stance_offline.training.run import Training
from stance_offline.weak.rule import Funnel
from stance_offline.weak.sample import Check
from stance_offline.weak.tally import Tally
from stream_stance.events import Stance
from stream_stance.formats.pairs import Pair
from stream_stance.network.comparison import Contingency
from stream_stance.network.partition import Partitions
from stream_stance.roster import Leader
from stream_stance.store.status import Counts

MEASURES = {"accuracy": "Accuracy", "f1_favor": "F1, favor", "f1_against": "F1, against"}


class Spread(Struct, frozen=True):
    """Mean and standard deviation over folds. One fold has no deviation."""

    mean: float
    sd: float | None

    @classmethod
    def of(cls, scores: Sequence[Scores], measure: str) -> Self | None:
        values = [estimate.value for one in scores if (estimate := getattr(one, measure))]
        return cls(mean(values), stdev(values) if len(values) > 1 else None) if values else None

    def __str__(self) -> str:
        return f"{self.mean:.3f}" + ("" if self.sd is None else f" ± {self.sd:.3f}")


class Split(Struct, frozen=True, kw_only=True):
    """One cross-validation. `accuracy` is over all held-out pairs together, as folds may differ in size."""

    name: str
    accuracy: float
    leader_only: float  # of guessing the quoted leader's commonest label in training, reading no text
    train: dict[str, Spread | None]
    test: dict[str, Spread | None]
    training: Training

    @classmethod
    def of(cls, training: Training, pairs: Sequence[Pair]) -> Self:
        recipe, folds = training.recipe, training.folds
        forced = np.sum([fold.test.forced for fold in folds], axis=0)
        return cls(
            name=f"split by {recipe.split_by}" if recipe.split_by else "random folds",
            accuracy=float(forced.trace() / forced.sum()),
            leader_only=leader_only(pairs, held_out_folds(pairs, recipe)),
            train={measure: Spread.of([fold.train for fold in folds], measure) for measure in MEASURES},
            test={measure: Spread.of([fold.test for fold in folds], measure) for measure in MEASURES},
            training=training,
        )


class Volume(Struct, frozen=True):
    """One kind of leader, and the answers to it that the study uses."""

    kind: str
    leaders: int
    reposts: int
    quotes: int


class Networks(Struct, frozen=True):
    """`untrained` compares again without the quotes that the model learnt from."""

    stances: dict[Stance, int]
    partitions: Partitions
    comparison: list[Contingency]
    untrained: list[Contingency]


class Results(Struct, frozen=True, kw_only=True):
    settings: dict[str, object]
    span: tuple[int, int]
    counts: Counts
    leaders: dict[int, Leader]
    volumes: list[Volume]
    funnel: Funnel
    check: Check | None
    splits: list[Split]  # the paper's first
    model: Exported
    extra: Scores
    news: Scores
    networks: Networks


def leader_only(pairs: Sequence[Pair], folds: Sequence[Sequence[int]]) -> float:
    """The share of held-out labels that knowing who was quoted gives away. A tie counts as half right."""
    sides = [(pair.columns["leader"], 1 if pair.label == Stance.FAVOR else -1) for pair in pairs]
    right = []
    for held in map(set, folds):
        lean: Counter[str] = Counter()
        for number, (leader, side) in enumerate(sides):
            lean[leader] += side * (number not in held)
        right += [(1 + np.sign(lean[sides[number][0]] * sides[number][1])) / 2 for number in held]
    return float(np.mean(right))


def volumes(tally: Tally) -> list[Volume]:
    reposts, quotes = tally.reposts.sum(axis=0), Counter(answer.leader for answer in tally.answers)
    kinds = defaultdict(list)
    for number, leader in tally.leaders.items():
        kinds[", ".join(filter(None, (leader.kind, leader.reliability.lower())))].append(number)
    return [
        Volume(kind, len(numbers), int(reposts[numbers].sum()), sum(quotes[n] for n in numbers))
        for kind, numbers in sorted(kinds.items(), reverse=True)
    ]
