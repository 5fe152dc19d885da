import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import numpy as np
import pytest

from stance_offline.corpus import read_written
from stream_stance.classifier import BUNDLED, Classifier, Judgment
from stream_stance.classifier.runtime import Runtime
from stream_stance.errors import StanceError
from stream_stance.events import Stance

CONTRAST = Path(__file__).parents[2] / "offline/corpus/contrast.txt"
CLAIM = "The government must raise the minimum wage this year."


@pytest.fixture(scope="module")
def classifier():
    return Classifier()


@pytest.fixture
def copy(tmp_path):
    return Path(shutil.copytree(BUNDLED, tmp_path / "model"))


@pytest.fixture
def tokens_run(monkeypatch):
    """The number of tokens in each run of the graph."""
    counts, run = [], Runtime.run

    def counting(self, feed, outputs=None):
        counts.append(feed["tokens"].shape[1])
        return run(self, feed, outputs)

    monkeypatch.setattr(Runtime, "run", counting)
    return counts


@pytest.mark.parametrize(
    ("claim", "text", "stance"),
    [
        (CLAIM, "Exactly right, thank you for fighting for us!", "favor"),
        (CLAIM, "Wrong. You have no idea what you are talking about.", "against"),
        ("Abbiamo abbassato le tasse alle famiglie.", "Bravi, avanti così! 👏", "favor"),
        ("Abbiamo abbassato le tasse alle famiglie.", "Ma quando mai, siete dei bugiardi", "against"),
    ],
)
def test_reads_plain_cases(classifier, claim, text, stance):
    (judgment,) = classifier.judge([(claim, text)])
    assert judgment.stance == stance
    assert (judgment.p_favor > 0.5) == (stance == "favor")


def test_what_cannot_be_read_is_unclear_at_a_half(classifier):
    pairs = [
        (CLAIM, ""),
        (CLAIM, "@ada https://t.co/x !!"),
        ("", "Exactly"),
        (CLAIM, "Это совсем не так, друзья"),
        (CLAIM, "完全不对"),
    ]
    assert classifier.judge(pairs) == [Judgment(Stance.UNCLEAR, 0.5)] * len(pairs)
    assert classifier.judge([]) == []


def test_links_mentions_and_the_far_end_of_a_long_text_change_nothing(classifier):
    long = "I do not believe a word of it. " * 40
    logits = classifier.logits([(CLAIM, long), (CLAIM + " https://t.co/x", "@ada " + long + "yes " * 20_000)])
    assert logits[0].tolist() == logits[1].tolist()


def test_an_answer_depends_on_neither_batch_nor_cache_nor_threads(classifier):
    random = Random(0)
    pairs = [(pair.claim, pair.text) for pair in random.sample(list(read_written(CONTRAST)), 50)]
    pairs += [(claim * random.randint(1, 6), text * random.randint(1, 6)) for claim, text in pairs[:10]]
    pairs += [(pairs[0][0], text) for _, text in pairs[:10]]
    uncached = Classifier(threads=1, cache_bytes=0)
    alone = np.concatenate([uncached.logits([pair]) for pair in pairs])
    assert alone.std(axis=0).min() > 0.1
    assert classifier.logits(pairs) == pytest.approx(alone, abs=1e-4)
    with ThreadPoolExecutor(2) as callers:
        for part, logits in enumerate(callers.map(classifier.logits, [pairs[::2], pairs[1::2]])):
            assert logits == pytest.approx(alone[part::2], abs=1e-4)


def test_a_claim_is_read_once_while_the_cache_has_room_for_it(tokens_run):
    classifier = Classifier(threads=1, cache_bytes=2**19)

    def cost(claim):
        tokens_run.clear()
        classifier.judge([(claim, "No way")])
        return sum(tokens_run)

    first, again = cost(CLAIM), cost(CLAIM)
    assert again <= 4 and first > again + 10
    for number in range(20):
        cost(f"{CLAIM} {number}")
    assert cost(CLAIM) == first


def test_the_id_follows_the_content_and_not_the_place(classifier, copy):
    assert Classifier(copy).id == classifier.id
    manifest = json.loads((copy / "stance.json").read_text())
    manifest["calibration"]["threshold"] = 0.99
    (copy / "stance.json").write_text(json.dumps(manifest))
    assert Classifier(copy).id != classifier.id


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.onnx", None, "it has no model.onnx"),
        ("model.onnx", "version https://git-lfs", "is broken"),
        ("tokenizer.json", "{}", "is broken"),
        ("stance.json", "{", "is broken"),
        ("stance.json", '{"format": 2, "else": 1}', "model format 2 .* upgrade"),
    ],
)
def test_a_broken_folder_gives_one_line(copy, name, content, message):
    (copy / name).unlink()
    if content:
        (copy / name).write_text(content)
    with pytest.raises(StanceError, match=message) as raised:
        Classifier(copy)
    assert "\n" not in str(raised.value)


def test_the_bundled_model_is_small_and_says_how_good_it_is(classifier):
    assert sum(file.stat().st_size for file in BUNDLED.iterdir()) <= 45_000_000
    assert classifier.held_out.sensitivity + classifier.held_out.specificity > 1.1


def test_serving_imports_no_torch():
    script = (
        "import sys; from stream_stance.classifier import Classifier; Classifier().judge([('a', 'b')]);"
        "sys.exit('torch' in sys.modules or 'transformers' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
