"""A model folder: an ONNX graph, a tokenizer, and the manifest that says how to use them."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from stream_stance.classifier.calibration import Calibration
from stream_stance.errors import StanceError
from stream_stance.events import Stance

FORMAT = 1
MANIFEST = "stance.json"
GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"

_Length = Annotated[int, Meta(ge=4)]


class ClaimFirst(Struct, frozen=True, tag="claim-first"):
    """The claim is read without the quote, so it can be cached. Each is cut to its own length."""

    start_id: int
    end_id: int
    unknown_id: int | None
    claim_tokens: _Length = 80
    text_tokens: _Length = 96


class WholePair(Struct, frozen=True, tag="whole-pair"):
    """An ordinary sequence classifier. `labels` names its outputs in order."""

    labels: tuple[Stance, ...]
    pad_id: int
    max_tokens: _Length = 256


class HeldOut(Struct, frozen=True):
    """How the model did on labelled pairs that it was not trained on, counting those it decided."""

    source: str
    favor_right: int
    favor_decided: int
    against_right: int
    against_decided: int

    @property
    def sensitivity(self) -> float:
        """Of the decided pairs that are truly in favor, the share judged so."""
        return self.favor_right / self.favor_decided

    @property
    def specificity(self) -> float:
        """Of the decided pairs that are truly against, the share judged so."""
        return self.against_right / self.against_decided


class Manifest(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    name: str
    reading: ClaimFirst | WholePair
    calibration: Calibration = Calibration()
    held_out: HeldOut | None = None

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(self)) + b"\n")


class _Versioned(Struct):
    format: int


def read_manifest(folder: Path) -> Manifest:
    """Raises StanceError unless `folder` is a complete model folder in a format that this version knows."""
    if not folder.is_dir():
        raise StanceError(f"{folder}: no such model folder")
    for name in (MANIFEST, GRAPH, TOKENIZER):
        if not (folder / name).is_file():
            raise StanceError(
                f"{folder} is not a model folder: it has no {name}. `stream-stance export` makes one"
            )
    try:
        content = (folder / MANIFEST).read_bytes()
        if (version := msgspec.json.decode(content, type=_Versioned).format) > FORMAT:
            raise StanceError(
                f"{folder} has model format {version} and this version reads {FORMAT}: upgrade stream-stance"
            )
        return msgspec.json.decode(content, type=Manifest)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise StanceError(f"{folder / MANIFEST} is broken ({error}): export the model again") from error
