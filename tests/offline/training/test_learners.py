import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from stance_offline.training.checkpoints import ARCHITECTURES, load_base
from stance_offline.training.recipe import Recipe
from stream_stance.classifier.layout import Segment, lay_out
from stream_stance.classifier.tokens import WholePairTokens, spell_out
from stream_stance.events import Stance
from tests.offline.checkpoints import easy_pairs, tiny_checkpoint

SIDES = [Stance.FAVOR, Stance.AGAINST]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_claim_is_encoded_just_as_the_base_model_would(tmp_path, architecture):
    tiny_checkpoint(tmp_path, architecture)
    ids = AutoTokenizer.from_pretrained(tmp_path)("viva il governo").input_ids
    expected = AutoModel.from_pretrained(tmp_path)(torch.tensor([ids])).last_hidden_state[0].mean(0)
    network = load_base(Recipe(base=str(tmp_path)), SIDES, []).model.eval()
    torch.nn.init.zeros_(network.side.weight)
    layout = lay_out([Segment(ids), Segment([7, 8, 9], claim=0)], row_tokens=50)
    summaries = network(*map(torch.from_numpy, layout))[-1]
    assert torch.allclose(summaries[0], expected, atol=1e-5)


def test_a_quote_is_read_differently_under_another_claim(tmp_path):
    network = load_base(Recipe(base=str(tiny_checkpoint(tmp_path))), SIDES, []).model.eval()
    layout = lay_out(
        [Segment([10, 11]), Segment([7, 8], claim=0), Segment([12, 13]), Segment([7, 8], claim=2)]
    )
    summaries = network(*map(torch.from_numpy, layout))[-1]
    assert not torch.allclose(summaries[1], summaries[3], atol=1e-3)


def test_packing_lets_no_pair_see_another(tmp_path):
    learner = load_base(Recipe(base=str(tiny_checkpoint(tmp_path))), SIDES, [])
    pairs = easy_pairs(70)
    alone = np.concatenate([learner.predict([pair]) for pair in pairs])
    assert alone.std(axis=0).min() > 1e-3
    assert learner.predict(pairs) == pytest.approx(alone, abs=1e-5)


def test_the_papers_template_and_its_truncation(tmp_path):
    learner = load_base(Recipe(base=str(tiny_checkpoint(tmp_path)), claim_cache=False), SIDES, [])
    tokens = WholePairTokens(learner.tokenizer, learner.reading)

    def pieces(claim, text):
        return [learner.tokenizer.id_to_token(n) for n in tokens.pair(claim, text)[0]]

    assert pieces("viva", "falso") == ["<s>", "▁viva", "</s>", "</s>", "▁falso", "</s>"]
    long = pieces("viva " * 400, "falso " * 20)
    assert (len(long), long.count("▁viva"), long.count("▁falso")) == (256, 232, 20)


def test_a_trimmed_vocabulary_reads_its_texts_as_before(tmp_path):
    base, pairs = str(tiny_checkpoint(tmp_path, "xlm-roberta")), easy_pairs(40)
    texts = [text for pair in pairs for text in (pair.claim, pair.text)]
    logits = []
    for vocabulary in (None, 40):
        torch.manual_seed(0)
        learner = load_base(Recipe(base=base, vocabulary=vocabulary), SIDES, texts)
        logits.append(learner.predict(pairs))
    assert learner.tokenizer.get_vocab_size() == learner.model.config.vocab_size == 40
    assert logits[1] == pytest.approx(logits[0], abs=1e-6)


@pytest.mark.parametrize(
    ("text", "spelt"),
    [
        ("#IoVotoNO #MAGA2020 #no_tav", "Io Voto NO MAGA2020 no tav"),
        ("The NRA is SO VERY wrong, BUGIARDO", "The NRA is so very wrong, bugiardo"),
        ("nooooooo!!!!! 😂😂😂😂😂 1000000 l’Italia", "nooo!!! 😂😂😂 1000000 l'Italia"),
    ],
)
def test_spell_out(text, spelt):
    assert spell_out(text) == spelt
