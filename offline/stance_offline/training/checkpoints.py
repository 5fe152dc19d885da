"""Loading a checkpoint as it is, or a base model to be trained."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
import torch
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError
from tokenizers import Tokenizer
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    BertConfig,
    PretrainedConfig,
)
from transformers.utils import logging as transformers_logging

from stance_offline.export.restore import restore
from stance_offline.training.learners import ClaimFirstLearner, Learner, WholePairLearner
from stance_offline.training.network import ClaimFirstNetwork
from stance_offline.training.recipe import Recipe
from stance_offline.training.vocabulary import trim
from stream_stance.classifier import BUNDLED
from stream_stance.classifier.manifest import MANIFEST, TOKENIZER, ClaimFirst, WholePair
from stream_stance.errors import StanceError
from stream_stance.events import Stance

ARCHITECTURES = ("bert", "roberta", "camembert", "xlm-roberta")
_SHAPE = (
    "vocab_size",
    "hidden_size",
    "num_hidden_layers",
    "num_attention_heads",
    "intermediate_size",
    "hidden_act",
    "layer_norm_eps",
    "type_vocab_size",
)
_POSITIONS = "embeddings.position_embeddings.weight"


def load_checkpoint(name: str | Path, labels: Sequence[Stance] | None = None) -> Learner:
    """A trained model: one of ours, or any sequence classifier. `labels` names the latter's outputs."""
    config = _config(str(name))
    with _loading(name):
        if reading := getattr(config, "stance_reading", None):
            path = Path(name, TOKENIZER) if Path(name).is_dir() else hf_hub_download(str(name), TOKENIZER)
            return ClaimFirstLearner(
                ClaimFirstNetwork.from_pretrained(name),
                Tokenizer.from_file(str(path)),
                msgspec.convert(reading, ClaimFirst),
            )
        order = _label_order(name, config, labels)
        model, found = AutoModelForSequenceClassification.from_pretrained(
            name, dtype=torch.float32, output_loading_info=True
        )
        if found["missing_keys"]:
            raise StanceError(f"{name} has no trained classifier. Fine-tune it with `stream-stance train`.")
        tokenizer = AutoTokenizer.from_pretrained(name)
    return WholePairLearner(model, tokenizer, _whole_pair(config, order, tokenizer.pad_token_id))


def load_base(recipe: Recipe, labels: Sequence[Stance], texts: Sequence[str]) -> Learner:
    """The recipe's base, ready to learn `labels`. A trimmed vocabulary is fitted to the cleaned `texts`."""
    folder = BUNDLED if recipe.base == "bundled" else Path(recipe.base)
    if (folder / MANIFEST).exists():
        learner = restore(folder)
    elif hasattr(config := _config(recipe.base), "stance_reading"):
        ours = load_checkpoint(recipe.base)
        assert isinstance(ours, ClaimFirstLearner)
        learner = ours
    elif recipe.claim_cache:
        learner = _claim_first(recipe.base, config)
    else:
        return _sequence_classifier(recipe, config, labels)
    if not recipe.claim_cache:
        raise StanceError(
            f"{recipe.base} reads the claim first, so it cannot be trained with the paper's template."
        )
    return _shrink(learner, recipe, texts)


def _config(name: str) -> PretrainedConfig:
    if Path(name, MANIFEST).exists():
        raise StanceError(f"{name} is already an exported model folder, not a checkpoint.")
    with _loading(name):
        config: PretrainedConfig = AutoConfig.from_pretrained(name, trust_remote_code=False)
    if config.model_type not in ARCHITECTURES:
        raise StanceError(f"{name} is a {config.model_type} model. Use BERT, RoBERTa, CamemBERT or XLM-R.")
    return config


@contextmanager
def _loading(name: str | Path) -> Iterator[None]:
    transformers_logging.set_verbosity_error()  # it warns that a new head is untrained
    try:
        yield
    except (OSError, ValueError, TypeError, RuntimeError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise StanceError(
            f"Cannot load the model {name}: give a checkpoint folder, or a Hugging Face name that this "
            f"machine can reach. ({cause})"
        ) from error


def _label_order(name: str | Path, config: PretrainedConfig, given: Sequence[Stance] | None) -> list[Stance]:
    own = [label.lower() for _, label in sorted((config.id2label or {}).items())]
    known = [Stance(label) for label in own] if set(own) <= set(Stance) else None
    if given and known and list(given) != known:
        raise StanceError(f"--labels contradicts {name}, whose outputs are {','.join(known)}.")
    order = list(given or known or ())
    if not order:
        raise StanceError(
            f"The label order of {name} is unknown: its outputs are called {', '.join(own)}. "
            "Name them in order, as in --labels against,favor."
        )
    if not len(order) == len(set(order)) == len(own) or not {Stance.FAVOR, Stance.AGAINST} <= set(order):
        raise StanceError(
            f"{name} has {len(own)} outputs: name each once, with favor and against among them."
        )
    return order


def _first_position(config: PretrainedConfig) -> int:
    """RoBERTa and its kin count positions from after the padding id."""
    return 0 if config.model_type == "bert" else (config.pad_token_id or 0) + 1


def _whole_pair(config: PretrainedConfig, labels: Sequence[Stance], pad_id: int) -> WholePair:
    reading = WholePair(tuple(labels), pad_id)
    room = config.max_position_embeddings - _first_position(config)
    return msgspec.structs.replace(reading, max_tokens=min(reading.max_tokens, room))


def _sequence_classifier(recipe: Recipe, config: PretrainedConfig, labels: Sequence[Stance]) -> Learner:
    if recipe.vocabulary:
        raise StanceError("A vocabulary can be trimmed only for a model with the claim cache.")
    config.id2label = {n: label.value for n, label in enumerate(labels)}
    config.label2id = {label.value: n for n, label in enumerate(labels)}
    config.num_hidden_layers = min(config.num_hidden_layers, recipe.layers or config.num_hidden_layers)
    with _loading(recipe.base):
        tokenizer = AutoTokenizer.from_pretrained(recipe.base)
        model = AutoModelForSequenceClassification.from_pretrained(
            recipe.base, config=config, dtype=torch.float32, ignore_mismatched_sizes=True
        )
    return WholePairLearner(model, tokenizer, _whole_pair(config, labels, tokenizer.pad_token_id))


def _claim_first(name: str, config: PretrainedConfig) -> ClaimFirstLearner:
    """The four architectures share BERT's layers, and differ only in where their positions start."""
    with _loading(name):
        tokenizer = AutoTokenizer.from_pretrained(name)
        weights = AutoModel.from_pretrained(name, add_pooling_layer=False).state_dict()
    reading = ClaimFirst(tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.unk_token_id)
    positions = weights[_POSITIONS][_first_position(config) :][: reading.text_tokens]
    room = len(positions)
    reading = msgspec.structs.replace(reading, claim_tokens=min(reading.claim_tokens, room), text_tokens=room)
    shape = {field: getattr(config, field) for field in _SHAPE}
    network = ClaimFirstNetwork(BertConfig(**shape, max_position_embeddings=room, pad_token_id=None))
    network.bert.load_state_dict({**weights, _POSITIONS: positions})
    network.start_neutral()
    return ClaimFirstLearner(network, tokenizer.backend_tokenizer, reading)


def _shrink(learner: ClaimFirstLearner, recipe: Recipe, texts: Sequence[str]) -> ClaimFirstLearner:
    network, tokenizer, reading = learner.model, learner.tokenizer, learner.reading
    network.bert.encoder.layer = network.bert.encoder.layer[: recipe.layers]
    network.config.num_hidden_layers = depth = len(network.bert.encoder.layer)
    context = recipe.context_layers or getattr(network.config, "context_layers", math.ceil(depth / 3))
    network.config.context_layers = min(context, depth)
    if recipe.vocabulary:
        tokenizer, kept = trim(tokenizer, texts, recipe.vocabulary)
        rows = network.bert.embeddings.word_embeddings.weight[kept]
        network.set_input_embeddings(torch.nn.Embedding.from_pretrained(rows.detach(), freeze=False))
        network.config.vocab_size = len(kept)
        ids = {f: kept.index(getattr(reading, f)) for f in ("start_id", "end_id", "unknown_id")}
        reading = msgspec.structs.replace(reading, **ids)
    return ClaimFirstLearner(network, tokenizer, reading)
