from random import Random

import pytest

from stance_offline.training.batches import by_claim, by_length
from stance_offline.training.folds import held_out_folds
from stance_offline.training.recipe import Recipe
from stance_offline.training.targets import targets
from stream_stance.events import Stance
from stream_stance.formats.pairs import Pair
from tests.offline.checkpoints import easy_pairs

PAIRS = easy_pairs(280)


@pytest.mark.parametrize("column", ["claim", "leader", None])
def test_folds_cover_every_pair_once_and_keep_groups_whole(column):
    folds = held_out_folds(PAIRS, Recipe(folds=7, split_by=column))
    assert sorted(n for fold in folds for n in fold) == list(range(280))
    assert [len(fold) for fold in folds] == [40] * 7
    values = [{PAIRS[n].row()[column or "claim"] for n in fold} for fold in folds]
    assert (sum(map(len, values)) == len(set().union(*values))) == (column is not None)


def test_one_fold_holds_out_a_tenth_by_claim():
    (held,) = held_out_folds(PAIRS, Recipe())
    assert len(held) == 28
    assert len({PAIRS[n].claim for n in held}) == 7


@pytest.mark.parametrize("batches", [by_claim, by_length])
def test_batches_hold_every_pair_once(batches):
    found = batches(PAIRS, 32, Random(0))
    assert len(found) == 9
    assert sorted(n for batch in found for n in batch) == list(range(280))


def test_the_rarer_side_weighs_as_much_as_the_other():
    pairs = [Pair("a", "b", Stance.FAVOR)] * 9 + [Pair("a", "c", Stance.AGAINST)]
    assert targets(pairs, Recipe(smoothing=0)).sum(0).tolist() == pytest.approx([5, 5, 0])
    assert targets(pairs, Recipe(smoothing=0.2, balance=False))[0].tolist() == pytest.approx([0.9, 0.1, 0])
