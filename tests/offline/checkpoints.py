"""Tiny untrained checkpoints of each architecture, and a task that they can learn in seconds."""

import io
from random import Random

import sentencepiece
import torch
import transformers
from tokenizers import ByteLevelBPETokenizer

from stance_offline.training.recipe import Recipe
from stream_stance.events import Stance
from stream_stance.formats.pairs import Pair

FILLER = [
    "oggi",
    "domani",
    "governo",
    "legge",
    "scuola",
    "treno",
    "piazza",
    "voto",
    "tassa",
    "mare",
    "strada",
    "lavoro",
]
WORDS = [*FILLER, "viva", "abbasso", "giusto", "falso", "cani", "gatti"]


def easy_pairs(count, seed=0):
    """One word of the text gives the label away. There are four quotes a claim."""
    random = Random(seed)
    pairs = []
    for number in range(count):
        if number % 4 == 0:
            claim = " ".join(random.choices(FILLER, k=random.randint(4, 9)))
        label = random.choice([Stance.FAVOR, Stance.AGAINST])
        words = [
            *random.choices(FILLER, k=random.randint(1, 5)),
            "giusto" if label == Stance.FAVOR else "falso",
        ]
        random.shuffle(words)
        pairs.append(Pair(claim, " ".join(words), label, {"leader": f"leader{number // 4 % 7}"}))
    return pairs


def quick_recipe(base, **changes):
    settings = {"epochs": 5, "batch_size": 16, "learning_rate": 8e-3, "head_rate": 1.0, "noise": 0.0}
    return Recipe(base=str(base), **{**settings, "train_embeddings": True, **changes})


def tiny_checkpoint(folder, architecture="camembert", head=None):
    """Write a two-layer model with its own kind of tokenizer. `head` gives it outputs with these names."""
    folder.mkdir(parents=True, exist_ok=True)
    random = Random(0)
    lines = [" ".join(random.choices(WORDS, k=8)) for _ in range(200)]
    lines.append("abcdefghijklmnopqrstuvwxyz ABCDEFGHIJKLMNOPQRSTUVWXYZ 0123456789 àèéìòù.,;:!?'")
    if architecture == "bert":
        letters = [prefix + letter for letter in "abcdefghijklmnopqrstuvwxyz" for prefix in ("", "##")]
        (folder / "vocab.txt").write_text(
            "\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *letters])
        )
        tokenizer = transformers.BertTokenizerFast(str(folder / "vocab.txt"))
    elif architecture == "roberta":
        pieces = ByteLevelBPETokenizer()
        special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
        pieces.train_from_iterator(lines, vocab_size=400, special_tokens=special, show_progress=False)
        tokenizer = transformers.RobertaTokenizerFast(*pieces.save_model(str(folder)))
    else:
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=model,
            vocab_size=150,
            hard_vocab_limit=False,
            character_coverage=1.0,
            num_threads=1,
            minloglevel=2,
        )
        (folder / "sentencepiece.bpe.model").write_bytes(model.getvalue())
        kind = (
            transformers.CamembertTokenizerFast
            if architecture == "camembert"
            else transformers.XLMRobertaTokenizerFast
        )
        tokenizer = kind(str(folder / "sentencepiece.bpe.model"))
    tokenizer.save_pretrained(folder)
    config = transformers.AutoConfig.for_model(
        architecture,
        vocab_size=max(len(tokenizer) + 1, 200),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=300,
        type_vocab_size=2 if architecture == "bert" else 1,
        pad_token_id=tokenizer.pad_token_id,
        initializer_range=0.1,
        **({"id2label": dict(enumerate(head))} if head else {}),
    )
    torch.manual_seed(0)
    builder = transformers.AutoModelForSequenceClassification if head else transformers.AutoModelForMaskedLM
    builder.from_config(config).save_pretrained(folder)
    return folder
