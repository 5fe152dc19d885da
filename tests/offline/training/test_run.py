import numpy as np
import pytest
import torch
from msgspec.structs import replace
from safetensors.torch import load_file

from stance_offline.training import loop
from stance_offline.training.checkpoints import load_checkpoint
from stance_offline.training.recipe import PAPER, UMBERTO, chosen
from stance_offline.training.run import train
from stream_stance.errors import StanceError
from stream_stance.events import Stance
from stream_stance.formats.pairs import Pair, read_pairs
from stream_stance.settings.training import TrainingSettings
from tests.offline.checkpoints import FILLER, easy_pairs, quick_recipe, tiny_checkpoint


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return tiny_checkpoint(tmp_path_factory.mktemp("camembert"))


def accuracy(checkpoint):
    unseen = easy_pairs(100, seed=9)
    logits = load_checkpoint(checkpoint).predict(unseen)
    return np.mean((logits[:, 0] > logits[:, 1]) == [pair.label == Stance.FAVOR for pair in unseen])


def test_the_papers_recipe_has_its_settings_and_a_flag_changes_only_its_own():
    paper = chosen(TrainingSettings(recipe="paper"))
    assert (paper.base, paper.folds, paper.epochs, paper.batch_size) == (UMBERTO, 5, 4, 64)
    assert (paper.learning_rate, paper.weight_decay, paper.claim_cache) == (5e-5, 0.01, False)
    assert chosen(TrainingSettings(recipe="paper", training_batch=8)) == replace(PAPER, batch_size=8)
    assert chosen(TrainingSettings(split_by="random")).split_by is None


def test_the_papers_recipe_keeps_the_best_fold(base, tmp_path):
    recipe = replace(PAPER, base=str(base), folds=3, epochs=4, batch_size=8, learning_rate=3e-3)
    training = train(easy_pairs(180), recipe, tmp_path)
    assert [(fold.trained_on, fold.test.pairs) for fold in training.folds] == [(120, 60)] * 3
    assert training.best.accuracy == max(fold.accuracy for fold in training.folds)
    held = read_pairs(tmp_path / "held-out.jsonl")
    logits = load_checkpoint(tmp_path).predict(held)
    right = (logits[:, 0] > logits[:, 1]) == [pair.label == Stance.FAVOR for pair in held]
    assert right.mean() == pytest.approx(training.best.accuracy, abs=0.02)
    assert accuracy(tmp_path) > 0.9


def test_a_killed_run_ends_with_the_weights_of_a_clean_one(base, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)
    pairs, recipe = easy_pairs(96), quick_recipe(base, folds=2, epochs=2, noise=0.5, keep="best")
    clean = train(pairs, recipe, tmp_path / "clean")
    steps = []

    def die_at(*fatal):
        def on_step(step):
            steps.append(step.done)
            if step.done in fatal:
                raise KeyboardInterrupt

        return on_step

    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            train(pairs, recipe, tmp_path / "killed", on_step=die_at(2, 6, 10))
    with pytest.raises(StanceError, match="other pairs or settings"):
        train(pairs[1:], recipe, tmp_path / "killed")
    for _ in range(2):
        assert train(pairs, recipe, tmp_path / "killed", on_step=die_at()) == clean
    assert steps == list(range(1, 13))
    expected, found = (load_file(tmp_path / name / "model.safetensors") for name in ("clean", "killed"))
    assert all(torch.equal(expected[name], found[name]) for name in expected)


def test_a_student_learns_from_a_teacher_without_labels(base, tmp_path):
    train(easy_pairs(240), quick_recipe(base), tmp_path / "teacher")
    unlabelled = [Pair(pair.claim, pair.text) for pair in easy_pairs(240, seed=1)]
    train(unlabelled, quick_recipe(base, layers=1), tmp_path / "student", teacher=tmp_path / "teacher")
    assert load_checkpoint(tmp_path / "student").model.config.num_hidden_layers == 1
    assert accuracy(tmp_path / "student") > 0.9


def test_the_network_can_learn_a_label_that_only_both_texts_together_give(base, tmp_path):
    pairs = [
        Pair(f"{side} {word}", f"{word} {animal}", Stance.FAVOR if side == animal else Stance.AGAINST)
        for word in FILLER * 5
        for side in ("cani", "gatti")
        for animal in ("cani", "gatti")
    ]
    training = train(pairs, quick_recipe(base, split_by="text"), tmp_path)
    assert training.best.test.couples_right > 0.9


@pytest.mark.parametrize(
    ("pairs", "changes", "message"),
    [
        (easy_pairs(20), {}, "Too few pairs: 20"),
        ([replace(pair, text="@ada !") for pair in easy_pairs(80)], {}, "Too few pairs: 0"),
        ([replace(pair, label=Stance.FAVOR) for pair in easy_pairs(80)], {}, "80 favor and 0 against"),
        ([replace(pair, label=None) for pair in easy_pairs(80)], {}, "80 pairs have no label"),
        ([replace(pair, claim="viva") for pair in easy_pairs(80)], {}, "Cannot split by claim"),
        (easy_pairs(80), {"split_by": "party"}, "no column 'party'"),
        (easy_pairs(80), {"base": "/no/such/folder"}, "Cannot load the model /no/such/folder"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(base, tmp_path, pairs, changes, message):
    with pytest.raises(StanceError, match=message):
        train(pairs, replace(quick_recipe(base), **changes), tmp_path / "out")
    assert not (tmp_path / "out").exists()
