import math

import numpy as np
import pytest

from stream_stance.classifier.calibration import NEVER, Calibration


@pytest.mark.parametrize(
    ("logits", "stance", "p_favor"),
    [
        ([math.log(9), 0, NEVER], "favor", 0.9),
        ([0, math.log(9), NEVER], "against", 0.1),
        ([math.log(1.25), 0, NEVER], "unclear", 5 / 9),  # doubtful
        ([math.log(9), 0, math.log(10)], "unclear", 0.9),  # neutral
        ([0, 0, 0], "unclear", 0.5),  # unread
    ],
)
def test_known_answers(logits, stance, p_favor):
    (judgment,) = Calibration(threshold=0.6).judge(np.array([logits], np.float32))
    assert (judgment.stance, judgment.p_favor) == (stance, pytest.approx(p_favor))


def test_temperature_and_bias_move_the_odds_but_not_an_unread_pair():
    calibration = Calibration(temperature=2, bias=math.log(2), threshold=0)
    read, unread = calibration.judge(np.array([[math.log(4), 0, NEVER], [0, 0, 0]], np.float32))
    assert read.p_favor == pytest.approx(0.8)
    assert (unread.stance, unread.p_favor) == ("unclear", 0.5)
