"""Reading the weights back out of a claim-first model folder, so that training can go on from it."""

import json
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from tokenizers import Tokenizer
from transformers import BertConfig

from stance_offline.export.quantize import INT8, SCALE, SMOOTHING
from stance_offline.training.learners import ClaimFirstLearner
from stance_offline.training.network import ClaimFirstNetwork
from stream_stance.classifier import Classifier
from stream_stance.classifier.manifest import GRAPH, TOKENIZER, ClaimFirst
from stream_stance.errors import StanceError

CONFIG_KEY = "config"
"""The entry in the graph's metadata that holds the network's shape."""


def restore(folder: Path) -> ClaimFirstLearner:
    """The network as it was exported, to within the rounding of its weights."""
    reading = Classifier(folder, threads=1).manifest.reading
    if not isinstance(reading, ClaimFirst):
        raise StanceError(
            f"{folder} was exported without the claim cache. Train from its checkpoint instead."
        )
    model = onnx.load(folder / GRAPH)
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    for node in model.graph.node:  # torch stores equal tensors once
        if node.op_type == "Identity" and node.input[0] in arrays:
            arrays[node.output[0]] = arrays[node.input[0]]
    config = next(entry.value for entry in model.metadata_props if entry.key == CONFIG_KEY)
    network = ClaimFirstNetwork(BertConfig(**json.loads(config)))

    def weight(name: str) -> torch.Tensor:
        if name in arrays:
            return torch.tensor(arrays[name])
        scaled = arrays[name + INT8] * arrays[name + SCALE]
        if ".embeddings." in name:
            return torch.tensor(scaled)
        return torch.tensor(scaled.T * arrays.get(name + SMOOTHING, np.float32(1)))

    network.load_state_dict({name: weight(name) for name in network.state_dict()})
    return ClaimFirstLearner(network, Tokenizer.from_file(str(folder / TOKENIZER)), reading)
