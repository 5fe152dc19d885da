"""The communities of some quotes' writers and targets, as they stood at a recorded partition pass."""

from collections.abc import Sequence

from stance_services.results.snapshot import Snapshot
from stream_stance.observations import JudgedQuote
from stream_stance.signals.membership import Membership
from stream_stance.signals.polarization import Labels
from stream_stance.store.partitions import read_partitions
from stream_stance.store.window import read_weights


def labels_at(snapshot: Snapshot, time: int, quotes: Sequence[JudgedQuote]) -> Labels:
    """The window is read once for each pass."""
    if not (found := read_partitions(snapshot.store, time)):
        return Labels({}, {})
    return snapshot.keep(
        ("membership", found.time),
        lambda: Membership(found.repost, read_weights(snapshot.store, found.start, found.time)),
    ).labels(quotes)
