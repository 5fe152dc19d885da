import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, f1_score

from stance_offline.evaluation import groups, score
from stream_stance.classifier import Judgment
from stream_stance.errors import StanceError
from stream_stance.events import Stance
from stream_stance.formats.pairs import Pair

FAVOR, AGAINST, UNCLEAR = Stance


def calibrated(count, seed=0):
    random = np.random.default_rng(seed)
    p_favor = random.random(count)
    truth = random.random(count) < p_favor
    pairs = [Pair(f"claim {n}", f"text {n}", FAVOR if favor else AGAINST) for n, favor in enumerate(truth)]
    return pairs, [Judgment(FAVOR if p > 0.5 else AGAINST, p) for p in p_favor], truth, p_favor


def test_known_counts():
    rows = [
        ("a", "x", FAVOR, FAVOR, 0.9),
        ("b", "x", AGAINST, AGAINST, 0.2),
        ("a", "y", FAVOR, UNCLEAR, 0.55),
        ("b", "y", AGAINST, UNCLEAR, 0.55),
        ("c", "z", AGAINST, FAVOR, 0.8),
        ("c", "w", UNCLEAR, AGAINST, 0.1),
        ("c", "v", None, FAVOR, 0.9),
    ]
    scores = score([Pair(*row[:3]) for row in rows], [Judgment(*row[3:]) for row in rows])
    assert (scores.pairs, scores.sided, scores.forced) == (6, 5, [[2, 0], [2, 1]])
    assert (scores.accuracy.value, scores.decided.value, scores.decided_accuracy.value) == (
        3 / 5,
        3 / 5,
        2 / 3,
    )
    assert scores.confusion[AGAINST] == {FAVOR: 1, AGAINST: 1, UNCLEAR: 1}
    assert scores.confusion[UNCLEAR] == {FAVOR: 0, AGAINST: 1, UNCLEAR: 0}
    assert (scores.couples, scores.couples_right) == (2, 0.5)


def test_agrees_with_scikit_learn_and_sees_miscalibration():
    pairs, judgments, truth, p_favor = calibrated(4_000)
    scores = score(pairs, judgments)
    assert scores.macro_f1.value == pytest.approx(f1_score(truth, p_favor > 0.5, average="macro"))
    assert scores.f1_favor.value == pytest.approx(f1_score(truth, p_favor > 0.5))
    assert scores.brier == pytest.approx(brier_score_loss(truth, p_favor))
    assert scores.calibration_error < 0.03
    cocky = [Judgment(judgment.stance, round(judgment.p_favor)) for judgment in judgments]
    assert score(pairs, cocky).calibration_error == pytest.approx(0.25, abs=0.02)


def test_the_interval_is_binomial_and_repeating_a_claim_does_not_narrow_it():
    pairs, judgments, *_ = calibrated(1_000)
    for copies in (1, 9):
        accuracy = score(pairs * copies, judgments * copies).accuracy
        assert accuracy.high - accuracy.low == pytest.approx(
            2 * 1.96 * (0.75 * 0.25 / 1_000) ** 0.5, rel=0.15
        )


def test_measures_without_pairs_are_none():
    one_class = score([Pair("a", "b", FAVOR)], [Judgment(UNCLEAR, 0.6)])
    assert (one_class.accuracy.value, one_class.macro_f1, one_class.decided_accuracy) == (1, None, None)
    neutral = score([Pair("a", "b", UNCLEAR)], [Judgment(UNCLEAR, 0.6)])
    assert (neutral.pairs, neutral.accuracy, neutral.brier) == (1, None, None)


def test_groups():
    pairs = [
        Pair("a", "b", FAVOR, {"year": 2020}),
        Pair("a", "c", FAVOR),
        Pair("d", "e", FAVOR, {"year": 2020}),
    ]
    assert groups(pairs, "year") == {"": [1], "2020": [0, 2]}
    with pytest.raises(StanceError, match=r"no column 'lang'\. They have: claim, label, text, year"):
        groups(pairs, "lang")
