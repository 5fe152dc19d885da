import numpy as np
import pytest
import torch
from scipy.special import expit
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from stance_offline.evaluation import evaluate
from stance_offline.export import folder, quantize
from stance_offline.export.calibrate import calibrate
from stance_offline.export.folder import export
from stance_offline.export.restore import restore
from stance_offline.training.checkpoints import ARCHITECTURES, load_checkpoint
from stance_offline.training.run import train
from stream_stance.classifier import BUNDLED, Classifier
from stream_stance.classifier.calibration import NEVER
from stream_stance.errors import StanceError
from stream_stance.events import Stance
from tests.offline.checkpoints import easy_pairs, quick_recipe, tiny_checkpoint

UNSEEN = easy_pairs(400, seed=5)
TEXTS = [(pair.claim, pair.text) for pair in UNSEEN]


@pytest.fixture(scope="module", params=[True, False], ids=["claim-first", "whole-pair"])
def trained(request, tmp_path_factory):
    base, out = tiny_checkpoint(tmp_path_factory.mktemp("base")), tmp_path_factory.mktemp("checkpoint")
    train(easy_pairs(320), quick_recipe(base, claim_cache=request.param), out)
    return out


def test_int8_serves_what_was_trained_whatever_the_batch(trained, tmp_path):
    exported = export(trained, tmp_path / "mio modello", pairs=UNSEEN)
    classifier = Classifier(tmp_path / "mio modello")
    assert classifier.id == exported.id and exported.id.startswith("mio-modello-")
    assert classifier.held_out.sensitivity > 0.95 and classifier.held_out.specificity > 0.95
    assert evaluate(classifier, easy_pairs(100, seed=6)).macro_f1.value > 0.95
    logits = classifier.logits(TEXTS)
    assert logits == pytest.approx(load_checkpoint(trained).predict(UNSEEN), abs=0.15)
    assert logits[:40] == pytest.approx(
        np.concatenate([classifier.logits([t]) for t in TEXTS[:40]]), abs=1e-3
    )


def test_the_finer_int8_is_used_when_fixed_scales_fail(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(quantize, "_HEADROOM", 1e-3)  # fixed scales clip nearly everything
    monkeypatch.setattr(
        folder, "_agreement", lambda expected, found: float(abs(expected - found).max() < 0.15)
    )
    assert export(trained, tmp_path / "model", pairs=UNSEEN).agreement == 1


def test_a_lossy_int8_is_refused_and_fp32_is_exact(trained, tmp_path, monkeypatch):
    exact = quantize._round
    monkeypatch.setattr(quantize, "_round", lambda weight, axis, levels=0: exact(weight, axis, levels=0.4))
    with pytest.raises(StanceError, match=r"keeps only \d+\.\d% .* --precision fp32"):
        export(trained, tmp_path / "model", pairs=UNSEEN)
    assert list(tmp_path.iterdir()) == []
    export(trained, tmp_path / "model", pairs=UNSEEN, precision="fp32")
    expected = load_checkpoint(trained).predict(UNSEEN)
    assert Classifier(tmp_path / "model").logits(TEXTS) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_foreign_checkpoint_answers_as_it_does_in_transformers(tmp_path, architecture, monkeypatch):
    monkeypatch.setattr(folder, "_RANGE_PAIRS", 2)
    checkpoint = tiny_checkpoint(tmp_path / "theirs", architecture, head=["LABEL_0", "LABEL_1"])
    exported = export(checkpoint, tmp_path / "model", labels=[Stance.AGAINST, Stance.FAVOR], precision="fp32")
    assert exported.manifest.held_out is None
    claims, texts = zip(*TEXTS[:20], strict=True)
    inputs = AutoTokenizer.from_pretrained(checkpoint)(claims, texts, padding=True, return_tensors="pt")
    with torch.no_grad():
        expected = AutoModelForSequenceClassification.from_pretrained(checkpoint)(**inputs).logits.softmax(1)
    found = [judgment.p_favor for judgment in Classifier(tmp_path / "model").judge(TEXTS[:20])]
    assert found == pytest.approx(expected[:, 1].tolist(), abs=1e-5)


@pytest.mark.parametrize(
    ("head", "labels", "message"),
    [
        (["LABEL_0", "LABEL_1"], None, "label order .* unknown.* --labels against,favor"),
        (["Favor", "Against"], [Stance.AGAINST, Stance.FAVOR], "contradicts"),
        (["a", "b", "c"], [Stance.AGAINST, Stance.FAVOR], "has 3 outputs"),
        (None, [Stance.AGAINST, Stance.FAVOR], "no trained classifier"),
    ],
)
def test_a_checkpoint_with_unknown_outputs_is_refused(tmp_path, head, labels, message):
    with pytest.raises(StanceError, match=message):
        export(tiny_checkpoint(tmp_path / "theirs", "bert", head), tmp_path / "model", labels=labels)


def test_a_folder_of_other_files_is_not_overwritten(tmp_path):
    (tmp_path / "tokenizer.json").write_text("mine")
    with pytest.raises(StanceError, match="not empty"):
        export("anything", tmp_path)


def test_the_bundled_model_can_be_taken_up_for_training():
    served = Classifier().logits(TEXTS[:12])
    assert restore(BUNDLED).predict(UNSEEN[:12]) == pytest.approx(served, abs=0.25)


def test_calibration_recovers_a_planted_temperature_and_bias():
    random = np.random.default_rng(0)
    true_odds = random.normal(0, 1.5, 20_000)
    labels = [Stance.FAVOR if favor else Stance.AGAINST for favor in random.random(20_000) < expit(true_odds)]
    logits = np.stack([3 * (true_odds - 0.5), np.zeros(20_000), np.full(20_000, NEVER)], axis=1)
    calibration, held_out = calibrate(logits.astype(np.float32), labels, "planted")
    assert (calibration.temperature, calibration.bias) == pytest.approx((3, 0.5), abs=0.1)
    assert held_out.favor_decided + held_out.against_decided == pytest.approx(14_000, abs=20)
