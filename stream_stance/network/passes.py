"""One pass over both networks: from weights, and the partitions so far, to the next partitions."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from stream_stance.network.comparison import agreement
from stream_stance.network.detection import Detection, detect, detect_stance
from stream_stance.network.matrices import NONE, Labels, resized
from stream_stance.network.partition import Partition, Partitions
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

    `recorded` passes test a stream again and again, so a new community needs more evidence.
    """
    found = [
        detect(weights.reposts, settings, _start(before[0])),
        detect_stance(weights, settings, _start(before[1])),
    ]
    if recorded:
        found = [_if_certain(new, old) for new, old in zip(found, before, strict=True)]
    repost = follow(before[0], found[0], leaders, patience)
    stance = follow(before[1], found[1], leaders, patience, like=repost)
    start, end = window
    return Partitions(
        end, start, settings.method, repost, stance, agreement(repost.labels(), stance.labels())
    )


def _start(partition: Partition) -> tuple[Labels, Labels]:
    proposed = partition.labels(field="proposed")
    return np.where(proposed == NONE, partition.labels(), proposed), partition.labels(field="subcommunity")


def _if_certain(found: Detection, before: Partition) -> Detection:
    """Without the first communities if the evidence is slight, or any new one that hardly anyone supports."""
    placed = found.community != NONE
    if not before.communities and found.evidence and found.evidence.z < _Z_FOR_HISTORY:
        sure = np.zeros(len(placed), bool)
    else:
        support = placed & (~found.weak | (resized(before.labels(), len(placed)) != NONE))
        sure = placed & (np.bincount(found.community[support], minlength=len(placed))[found.community] >= 2)
    community, subcommunity = (
        np.where(sure, labels, NONE) for labels in (found.community, found.subcommunity)
    )
    if placed.any() and not before.communities and len(np.unique(community[sure])) < 2:
        return replace(Detection.nothing(len(placed)), audience=found.audience)
    return replace(found, community=community, subcommunity=subcommunity)
