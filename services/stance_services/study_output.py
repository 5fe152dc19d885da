"""Weak labels and studies, for a person at a terminal."""

from collections.abc import Sequence

from rich.console import Group

from stance_offline.weak.sample import Check
from stance_offline.weak.selection import Selection
from stance_offline.weak.tally import Tally, take_tally
from stance_services.progress import RunProgress
from stance_services.terminal import err, table
from stream_stance.roster import Leader


def tally_with_progress(archive: Selection, leaders: Sequence[Leader] | None) -> Tally:
    with RunProgress() as progress:
        tally = take_tally(
            archive, leaders, lambda new: progress.stored(new, archive.bytes_read / max(archive.size, 1))
        )
    err.print(f"{tally.counts.read:,} records read, {tally.counts.rejected:,} rejected.")
    if not leaders:
        err.print("With no --leaders, the most reposted accounts were picked, and all count as political.")
    return tally


def check_table(check: Check) -> Group:
    rows = [(given, *counts.values()) for given, counts in check.counts.items()]
    return Group(
        table(["your label", "weak favor", "weak against"], [*rows, ("F1", *check.f1.values())]),
        f"\n{check.pairs:,} pairs. F1 counts those that you found unclear as errors.",
        *[f"Agreement on the others, with its 95% interval: {check.agreement}"] * bool(check.agreement),
    )
