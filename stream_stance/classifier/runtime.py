"""An ONNX graph, run on several cores."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import onnxruntime
from numpy.typing import NDArray

T = TypeVar("T")
R = TypeVar("R")

BATCH_TOKENS = 384
"""Small enough that a batch's activations stay in a core's own cache."""


class Runtime:
    """Each core runs whole batches alone, which beats splitting one batch's operations between cores."""

    def __init__(self, graph: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it keeps a plan for every shape, and shapes seldom recur
        options.log_severity_level = 4  # errors arrive as exceptions
        self._session = onnxruntime.InferenceSession(
            str(graph),
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # the fused kernel is the slower one
        )
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="classifier")
        self.threads = threads
        self.inputs: dict[str, list[Any]] = {entry.name: entry.shape for entry in self._session.get_inputs()}

    def run(self, feed: Mapping[str, NDArray[Any]], outputs: list[str] | None = None) -> list[NDArray[Any]]:
        """Run the graph in this thread. Inputs that it does not take are ignored."""
        results: list[NDArray[Any]] = self._session.run(outputs, {name: feed[name] for name in self.inputs})
        return results

    def in_batches(
        self, work: Callable[[list[T]], Iterable[R]], items: Sequence[T], tokens: Callable[[T], int]
    ) -> list[R]:
        """Apply `work` to batches of items of like length, on all threads. Results keep their order."""
        lengths = [tokens(item) for item in items]
        rounds = max(1, round(sum(lengths) / BATCH_TOKENS / self.threads))
        size = sum(lengths) / (rounds * self.threads)  # so that the threads finish together
        order = sorted(range(len(items)), key=lengths.__getitem__, reverse=True)
        batches: dict[int, list[T]] = {}
        before = 0
        for n in order:
            batches.setdefault(int((before + lengths[n] / 2) / size), []).append(items[n])
            before += lengths[n]
        results = [result for batch in self._pool.map(work, batches.values()) for result in batch]
        placed = dict(zip(order, results, strict=True))
        return [placed[n] for n in range(len(items))]
