"""Everything that decides what a training run makes of its pairs."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict, replace

from stream_stance.settings.training import TrainingSettings

UMBERTO = "Musixmatch/umberto-commoncrawl-cased-v1"
_FIELDS = {"training_batch": "batch_size", "training_seed": "seed"}  # the settings with other names here


class Recipe(Struct, frozen=True, kw_only=True):
    base: str = UMBERTO  # a Hugging Face name, a checkpoint folder, a model folder, or "bundled"
    claim_cache: bool = True  # False trains an ordinary sequence classifier
    folds: int = 1  # one fold holds out `held_out`; several are a cross-validation, and the best is kept
    held_out: float = 0.1
    split_by: str | None = "claim"  # or a column: no value is on both sides. None splits at random
    keep: Literal["last", "best"] = "last"  # which epoch of a fold
    epochs: int = 3
    batch_size: int = 32
    learning_rate: float = 5e-5
    weight_decay: float = 0.01
    warmup: float = 0.06  # share of the steps; the rate then falls linearly to zero
    layer_decay: float = 0.9  # each layer learns at this share of the rate of the one above
    head_rate: float = 10.0  # new weights learn this many times faster
    train_embeddings: bool = False  # frozen, words that the pairs lack stay comparable with those they have
    frozen_layers: int = 0
    layers: int | None = None  # keep only so many layers
    context_layers: int | None = None  # the top layers, in which a quote sees its claim; else a third
    vocabulary: int | None = None  # keep only so many pieces
    balance: bool = True  # weigh favor and against equally in the loss
    smoothing: float = 0.05
    noise: float = 0.3  # share of texts roughened in each epoch
    seed: int = 0


PAPER = Recipe(
    claim_cache=False,
    folds=5,
    split_by=None,
    keep="best",
    epochs=4,
    batch_size=64,
    learning_rate=5e-5,
    weight_decay=0.01,
    warmup=0.0,
    layer_decay=1.0,
    head_rate=1.0,
    train_embeddings=True,
    balance=False,
    smoothing=0.0,
    noise=0.0,
)


def chosen(settings: TrainingSettings) -> Recipe:
    """The named recipe, with the settings that were given in place of its own."""
    given = {name: value for name, value in asdict(settings).items() if value is not None}
    recipe = {"default": Recipe(), "paper": PAPER}[given.pop("recipe")]
    changes = {_FIELDS.get(name, name): value for name, value in given.items()}
    if changes.get("split_by") == "random":
        changes["split_by"] = None
    return replace(recipe, **changes)
