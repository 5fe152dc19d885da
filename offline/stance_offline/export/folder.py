"""Making a model folder from a checkpoint."""

import logging
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Literal

import numpy as np
import onnx
from msgspec import Struct

from stance_offline.export.calibrate import calibrate
from stance_offline.export.graph import input_ranges, trace
from stance_offline.export.quantize import quantize
from stance_offline.export.restore import CONFIG_KEY
from stance_offline.training.checkpoints import load_checkpoint
from stance_offline.training.learners import Learner
from stance_offline.training.run import HELD_OUT
from stream_stance.classifier import Classifier
from stream_stance.classifier.calibration import Logits
from stream_stance.classifier.manifest import GRAPH, MANIFEST, TOKENIZER, Manifest
from stream_stance.errors import StanceError
from stream_stance.events import Stance
from stream_stance.formats.pairs import Pair, read_pairs
from stream_stance.text import has_words

log = logging.getLogger(__name__)

LEAST_AGREEMENT = 0.98
_RANGE_PAIRS = 200
_CHECK_PAIRS = 1_000
_CALIBRATION_PAIRS = 5_000
_LARGEST_GRAPH = 2**31  # protobuf's limit
_SAMPLE = Path(__file__).parent / "sample.jsonl"


class Exported(Struct, frozen=True):
    id: str
    manifest: Manifest
    precision: str
    agreement: float  # share of the checked pairs on the same side as in torch's fp32
    checked: int
    size: int  # bytes


def export(
    checkpoint: str | Path,
    out: Path,
    *,
    pairs: Sequence[Pair] | None = None,
    source: str = "held-out pairs",
    labels: Sequence[Stance] | None = None,
    precision: Literal["int8", "fp32"] = "int8",
    name: str | None = None,
) -> Exported:
    """Write the model folder `out`, or raise StanceError and leave it as it was.

    `pairs` are pairs that the model was not trained on, by default those that `train` held out. They check
    the int8 model against fp32 and, if labelled, calibrate it; `source` says what they are. If they are
    few, model-written samples fill out the check. `labels` names the outputs of a foreign checkpoint.
    """
    if out.exists() and not (out / MANIFEST).exists() and any(out.iterdir()):
        raise StanceError(f"{out} is not empty and is not a model folder. Choose another --out.")
    learner = load_checkpoint(checkpoint, labels)
    if 4 * learner.model.num_parameters() >= _LARGEST_GRAPH:
        raise StanceError(
            f"{checkpoint} is over 2 GB. Distil it into a smaller model with `train --teacher`."
        )
    if pairs is None:
        pairs = read_pairs(held, labelled=False) if (held := Path(checkpoint, HELD_OUT)).exists() else []
    readable = [pair for pair in pairs if has_words(pair.claim) and has_words(pair.text)]
    own = Random(0).sample(readable, min(len(readable), _CALIBRATION_PAIRS))
    sample = read_pairs(_SAMPLE, labelled=False)
    checked = own[:_CHECK_PAIRS] + sample[len(own) :]
    name = re.sub(r"[^\w.-]+", "-", name or out.resolve().name, flags=re.ASCII)[:40]

    log.info("Reading %s pairs in fp32, to check the export against", len(checked))
    expected = learner.predict(checked)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".export-") as scratch:
        draft = Path(scratch)
        describe(learner, name, draft)
        ranges = input_ranges(learner, (own[: _RANGE_PAIRS // 2] + sample)[:_RANGE_PAIRS])
        graph = trace(learner, draft / GRAPH)

        def agreement_of(candidate: onnx.ModelProto) -> float:
            onnx.helper.set_model_props(candidate, {CONFIG_KEY: learner.model.config.to_json_string()})
            onnx.save(candidate, draft / GRAPH)
            return _agreement(expected, _logits(draft, checked))

        if precision == "fp32":
            agreement = agreement_of(graph)
        elif (agreement := agreement_of(quantize(graph, ranges))) < LEAST_AGREEMENT:
            log.info(
                "The fastest int8 keeps %.1f%% of the labels; trying a slower, finer one", 100 * agreement
            )
            agreement = agreement_of(quantize(graph, ranges, careful=True))
        if agreement < LEAST_AGREEMENT:
            raise StanceError(
                f"In {precision} the model keeps only {agreement:.1%} of its labels on {len(checked)} pairs, "
                f"and {LEAST_AGREEMENT:.0%} is required. Export it with --precision fp32, which is slower."
            )

        calibration, held_out = calibrate(_logits(draft, own), [pair.label for pair in own], source)
        manifest = Manifest(name=name, reading=learner.reading, calibration=calibration, held_out=held_out)
        manifest.write(draft)
        out.mkdir(exist_ok=True)
        (out / MANIFEST).unlink(missing_ok=True)  # it arrives last, so a half-replaced folder never loads
        size = sum((draft / file).replace(out / file).stat().st_size for file in (GRAPH, TOKENIZER, MANIFEST))
    return Exported(Classifier(out).id, manifest, precision, agreement, len(checked), size)


def describe(learner: Learner, name: str, folder: Path) -> None:
    """Write all of an uncalibrated model folder but its graph."""
    Manifest(name=name, reading=learner.reading).write(folder)
    learner.tokenizer.save(str(folder / TOKENIZER), pretty=False)


def _logits(folder: Path, pairs: Sequence[Pair]) -> Logits:
    return Classifier(folder).logits([(pair.claim, pair.text) for pair in pairs])


def _agreement(expected: Logits, found: Logits) -> float:
    read = found.any(axis=1)
    return float(np.mean(((expected[:, 0] > expected[:, 1]) == (found[:, 0] > found[:, 1]))[read]))
