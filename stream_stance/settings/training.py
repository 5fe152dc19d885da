"""How a model is fine-tuned. A setting that is not given is the recipe's."""

from typing import Annotated, Literal

from msgspec import Meta

from stream_stance.settings.base import Settings

_Count = Annotated[int, Meta(ge=1)]


class TrainingSettings(Settings, frozen=True):
    recipe: Annotated[
        Literal["default", "paper"],
        Meta(description="default: claim cache, held-out claims. paper: its template, five random folds."),
    ] = "default"
    base: Annotated[
        str | None,
        Meta(
            description="The model to start from: a Hugging Face name, a folder, or `bundled`. Else UmBERTo."
        ),
    ] = None
    epochs: Annotated[_Count | None, Meta(description="Passes over the pairs.")] = None
    training_batch: Annotated[_Count | None, Meta(description="Pairs in a training step.")] = None
    learning_rate: Annotated[
        Annotated[float, Meta(gt=0, le=1)] | None, Meta(description="AdamW's peak learning rate.")
    ] = None
    folds: Annotated[
        _Count | None, Meta(description="Folds of cross-validation; the best is kept. 1 holds out a tenth.")
    ] = None
    split_by: Annotated[
        str | None, Meta(description="A column of which no value is both trained and tested on, or `random`.")
    ] = None
    claim_cache: Annotated[
        bool | None, Meta(description="Train a model that reads each claim once, and so serves faster.")
    ] = None
    layers: Annotated[_Count | None, Meta(description="Keep only the base model's first N layers.")] = None
    frozen_layers: Annotated[
        Annotated[int, Meta(ge=0)] | None,
        Meta(description="Leave the first N layers as they are, to save time."),
    ] = None
    vocabulary: Annotated[
        Annotated[int, Meta(ge=100)] | None, Meta(description="Trim a SentencePiece vocabulary to N pieces.")
    ] = None
    training_seed: Annotated[int | None, Meta(description="Seed of the split and of training.")] = None
