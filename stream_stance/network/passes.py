"""One pass over both networks: from weights, and the partitions so far, to the next partitions."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from stream_stance.network.comparison import agreement
from stream_stance.network.detection import Detection, detect, detect_stance
from stream_stance.network.matrices import NONE, Labels
from stream_stance.network.partition import Partition, Partitions, Verdict
from stream_stance.network.tracking import follow
from stream_stance.observations import Weights
from stream_stance.settings.network import NetworkSettings

BLANK = Partition("repost"), Partition("stance")

_Z_FOR_HISTORY = 4.0


def run_pass(
    weights: Weights,
    leaders: Collection[int],
    settings: NetworkSettings,
    window: tuple[int, int],
    before: tuple[Partition, Partition] = BLANK,
    patience: int = 1,
    *,
    recorded: bool = False,
) -> Partitions:
    """`weights` has a column for each of `leaders`, and nothing in any other. From `BLANK` the pass is cold.

    `recorded` passes test a stream again and again, so its first communities need more evidence.
    """
    found = [
        detect(weights.reposts, settings, _start(before[0])),
        detect_stance(weights, settings, _start(before[1])),
    ]
    if recorded:
        found = [new if old.communities else _if_certain(new) for old, new in zip(before, found, strict=True)]
    repost = follow(before[0], found[0], leaders, patience)
    stance = follow(before[1], found[1], leaders, patience, like=repost)
    start, end = window
    return Partitions(
        end, start, settings.method, repost, stance, agreement(repost.labels(), stance.labels())
    )


def _start(partition: Partition) -> tuple[Labels, Labels]:
    proposed = partition.labels(field="proposed")
    return np.where(proposed == NONE, partition.labels(), proposed), partition.labels(field="subcommunity")


def _if_certain(found: Detection) -> Detection:
    if found.verdict is Verdict.STRUCTURE and found.evidence and found.evidence.z < _Z_FOR_HISTORY:
        return replace(Detection.nothing(len(found.audience)), audience=found.audience)
    return found
