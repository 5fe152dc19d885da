"""The stock ways to classify pairs, each set up as well as its library allows.

Speed does not depend on the weights, so these are base models with an untrained head.
"""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from optimum.onnxruntime import AutoQuantizationConfig, ORTQuantizer
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from stance_offline.export.graph import trace
from stance_offline.training.checkpoints import load_base
from stance_offline.training.recipe import Recipe
from stream_stance.events import Stance

os.environ["CI"] = "true"  # switches OpenVINO's and NNCF's telemetry off

LARGE = "FacebookAI/xlm-roberta-base"  # UmBERTo's shape
SMALL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SIDES = [Stance.FAVOR, Stance.AGAINST]

Texts = list[tuple[str, str]]
Run = Callable[[Texts], object]


def paper(threads: int) -> Run:
    torch.set_num_threads(threads)
    tokenizer = AutoTokenizer.from_pretrained(LARGE)
    model = AutoModelForSequenceClassification.from_pretrained(LARGE)

    @torch.inference_mode()
    def run(pairs: Texts) -> object:
        inputs = tokenizer(pairs, padding="max_length", truncation=True, max_length=256, return_tensors="pt")
        return model(**inputs).logits

    return run


def openvino_int8(folder: Path, sample: Texts, threads: int) -> dict[str, Run]:
    """NNCF's static int8, with a stream on each core."""
    import nncf
    import openvino

    tokenizer, core, saved = AutoTokenizer.from_pretrained(LARGE), openvino.Core(), folder / "openvino.xml"
    if not saved.exists():
        fp32 = _ordinary_graph(LARGE, folder / "large")
        data = nncf.Dataset(_sorted_batches(tokenizer, sample, 1))
        int8 = nncf.quantize(
            core.read_model(fp32), data, model_type=nncf.ModelType.TRANSFORMER, subset_size=len(sample)
        )
        openvino.save_model(int8, saved)
        fp32.unlink()
    options = {"PERFORMANCE_HINT": "THROUGHPUT", "INFERENCE_NUM_THREADS": threads, "NUM_STREAMS": threads}
    queue = openvino.AsyncInferQueue(core.compile_model(saved, "CPU", options))

    def run(pairs: Texts, size: int) -> None:
        for batch in _sorted_batches(tokenizer, pairs, size):
            queue.start_async(batch)
        queue.wait_all()

    return {f"batch {size}": lambda pairs, size=size: run(pairs, size) for size in (1, 4)}


def optimum_int8(folder: Path, threads: int) -> dict[str, Run]:
    """optimum's dynamic int8 for AVX-512 VNNI, in onnxruntime."""
    tokenizer, saved = AutoTokenizer.from_pretrained(SMALL), folder / "small/model_quantized.onnx"
    if not saved.exists():
        fp32 = _ordinary_graph(SMALL, saved.parent)
        config = AutoQuantizationConfig.avx512_vnni(is_static=False, per_channel=False)
        ORTQuantizer.from_pretrained(saved.parent).quantize(config, saved.parent)
        fp32.unlink()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(saved, options)

    def run(pairs: Texts, size: int) -> object:
        return [session.run(None, batch) for batch in _sorted_batches(tokenizer, pairs, size, types=True)]

    return {f"batch {size}": lambda pairs, size=size: run(pairs, size) for size in (4, 16)}


def _ordinary_graph(base: str, folder: Path) -> Path:
    learner = load_base(Recipe(base=base, claim_cache=False), SIDES, [])
    learner.model.config.save_pretrained(folder)
    trace(learner, folder / "model.onnx")
    return folder / "model.onnx"


def _sorted_batches(tokenizer, pairs: Texts, size: int, types: bool = False) -> list[dict[str, np.ndarray]]:
    encoded = tokenizer(pairs, truncation=True, max_length=256, return_token_type_ids=types)
    rows = [{name: values[n] for name, values in encoded.items()} for n in range(len(pairs))]
    rows.sort(key=lambda row: len(row["input_ids"]))
    return [dict(tokenizer.pad(rows[n : n + size], return_tensors="np")) for n in range(0, len(rows), size)]
