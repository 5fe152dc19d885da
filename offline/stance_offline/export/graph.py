"""Tracing a torch model into an fp32 ONNX graph, with optimum, and measuring its activations."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from optimum.exporters import onnx as exporter
from optimum.exporters.onnx import model_configs
from optimum.utils import NormalizedTextConfig

from stance_offline.export.quantize import Floats
from stance_offline.training.learners import ClaimFirstLearner, Learner
from stream_stance.classifier.layout import Segment, lay_out
from stream_stance.formats.pairs import Pair

OPSET = 18
_ORDINARY = {
    "bert": model_configs.BertOnnxConfig,
    "roberta": model_configs.RobertaOnnxConfig,
    "camembert": model_configs.CamembertOnnxConfig,
    "xlm-roberta": model_configs.XLMRobertaOnnxConfig,
}


class _ClaimFirstConfig(exporter.OnnxConfig):  # type: ignore[misc]
    """Names the inputs and outputs of `ClaimFirstNetwork.forward` for optimum."""

    NORMALIZED_CONFIG_CLASS = NormalizedTextConfig

    @property
    def inputs(self) -> dict[str, dict[int, str]]:
        return {
            "tokens": {1: "tokens"},
            "queries": {0: "rows", 1: "queries"},
            "own_keys": {0: "rows", 1: "own_keys"},
            "own_mask": {0: "rows", 3: "own_keys"},
            "keys": {0: "rows", 1: "keys"},
            "mask": {0: "rows", 3: "keys"},
            "places": {0: "tokens"},
            "members": {0: "segments", 1: "tokens"},
            "pairs": {1: "pairs"},
            **self._states("past", "cached_tokens", "cached_claims"),
        }

    @property
    def outputs(self) -> dict[str, dict[int, str]]:
        return {"logits": {0: "pairs"}, **self._states("present", "tokens", "segments")}

    def generate_dummy_inputs(self, **_: Any) -> dict[str, Any]:
        layout = lay_out([Segment([0] * 5, 0), Segment([0] * 7, 1), Segment([0] * 6, 1)], cached=[4, 4])
        rows = [8] * 2 * self._config.context_layers + [2]
        inputs = {name: torch.from_numpy(array) for name, array in layout._asdict().items()}
        return {**inputs, "past": [torch.zeros(count, self._config.hidden_size) for count in rows]}

    def _states(self, prefix: str, tokens: str, summaries: str) -> dict[str, dict[int, str]]:
        layers = range(self._config.context_layers)
        states = {f"{prefix}.{n}.{kind}": {0: tokens} for n in layers for kind in ("key", "value")}
        return {**states, f"{prefix}.summary": {0: summaries}}


def trace(learner: Learner, path: Path) -> onnx.ModelProto:
    """Write the graph to `path`, and return it. Constants are not folded, so weights keep their names."""
    model = learner.model.cpu()
    if isinstance(learner, ClaimFirstLearner):
        config = _ClaimFirstConfig(model.config)
    else:
        model.set_attn_implementation("eager")
        config = _ORDINARY[model.config.model_type](model.config, task="text-classification")
    with warnings.catch_warnings(action="ignore"):  # the tracer's, on branches that depend on no input
        exporter.export(model, config, path, OPSET, disable_dynamic_axes_fix=True, do_constant_folding=False)
    return onnx.load(path)


def input_ranges(learner: Learner, pairs: Sequence[Pair]) -> dict[str, Floats]:
    """For each linear layer, by its weight's name, the lowest and the highest value of each input."""
    names = {
        module: f"{name}.weight"
        for name, module in learner.model.named_modules()
        if isinstance(module, torch.nn.Linear)
    }
    ranges: dict[str, Floats] = {}

    def record(module: torch.nn.Linear, inputs: tuple[torch.Tensor]) -> None:
        seen = torch.stack(inputs[0].flatten(0, -2).aminmax(dim=0)).numpy()
        before = ranges.get(names[module], seen)
        ranges[names[module]] = np.stack([np.minimum(before[0], seen[0]), np.maximum(before[1], seen[1])])

    hooks = [module.register_forward_pre_hook(record) for module in names]
    learner.predict(pairs)
    for hook in hooks:
        hook.remove()
    return ranges
