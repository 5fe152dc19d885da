"""Tracing a torch model into an fp32 ONNX graph, with optimum."""

import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
from optimum.exporters import onnx as exporter
from optimum.exporters.onnx import model_configs
from optimum.utils import NormalizedTextConfig

from stance_offline.training.learners import ClaimFirstLearner, Learner
from stream_stance.classifier.layout import Segment, lay_out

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
            "keys": {0: "rows", 1: "keys"},
            "mask": {0: "rows", 3: "keys"},
            "places": {0: "tokens"},
            "pooling": {0: "segments", 1: "tokens"},
            "pairs": {1: "pairs"},
            **self._states("past", "cached_tokens", "cached_claims"),
        }

    @property
    def outputs(self) -> dict[str, dict[int, str]]:
        return {"logits": {0: "pairs"}, **self._states("present", "tokens", "segments")}

    def generate_dummy_inputs(self, **_: Any) -> dict[str, Any]:
        layout = lay_out([Segment([0] * 5, 0), Segment([0] * 7, 1), Segment([0] * 6, 1)], cached=[4, 4])
        rows = [8] * 2 * self._config.num_hidden_layers + [2]
        inputs = {name: torch.from_numpy(array) for name, array in layout._asdict().items()}
        return {**inputs, "past": [torch.zeros(count, self._config.hidden_size) for count in rows]}

    def _states(self, prefix: str, tokens: str, summaries: str) -> dict[str, dict[int, str]]:
        layers = range(self._config.num_hidden_layers)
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
