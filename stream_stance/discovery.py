"""Picks leaders from the data, for those who have no roster."""

import logging
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from stream_stance.archive import Archive
from stream_stance.errors import StanceError
from stream_stance.events import UNKNOWN, Batch, Quote, Repost
from stream_stance.roster import Leader

log = logging.getLogger(__name__)

LEADERS_PICKED = 500


def stand_in_roster(archive: Archive | None) -> list[Leader]:
    """For want of a given or stored roster: one picked by a first scan of the files, if there are any."""
    if archive is None:
        raise StanceError("A live source needs a roster. Pass --leaders FILE, a CSV with an id column.")
    leaders = pick_leaders(archive.batches(quiet=True))
    log.info("No roster was given, so the %d most reposted accounts are the leaders.", len(leaders))
    return leaders


def pick_leaders(batches: Iterable[Batch], most: int = LEADERS_PICKED) -> list[Leader]:
    """The accounts reposted by the most other accounts. Ties go to those quoted by more, then by id."""
    numbers: dict[str, int] = {}
    handles: dict[str, str] = {}
    audiences = {Repost: _Audiences(), Quote: _Audiences()}
    for batch in batches:
        for kind, audience in audiences.items():
            pairs: list[int] = []
            for event in batch.events:
                if (
                    isinstance(event, Repost | Quote)
                    and type(event) is kind
                    and event.ref_author not in (event.author, UNKNOWN, f"@{event.ref_handle}")
                ):
                    target = numbers.setdefault(event.ref_author, len(numbers))
                    pairs.append(target << 32 | numbers.setdefault(event.author, len(numbers)))
                    if event.ref_handle:
                        handles[event.ref_author] = event.ref_handle
            audience.add(pairs)
    reposters, quoters = (audience.sizes(len(numbers)) for audience in audiences.values())
    names = list(numbers)
    answered = np.flatnonzero(reposters + quoters).tolist()
    if not answered:
        raise StanceError("The files hold no reposts or quotes to pick leaders from.")
    ranked = sorted(answered, key=lambda number: (-reposters[number], -quoters[number], names[number]))
    return [Leader(names[number], handle=handles.get(names[number], "")) for number in ranked[:most]]


class _Audiences:
    """Distinct (target, follower) pairs, each packed in 64 bits."""

    def __init__(self) -> None:
        self._parts = [np.empty(0, np.int64)]
        self._unmerged = 0

    def add(self, pairs: list[int]) -> None:
        self._parts.append(np.array(pairs, np.int64))
        self._unmerged += len(pairs)
        if self._unmerged > len(self._parts[0]) + 1_000_000:
            self._merge()

    def sizes(self, accounts: int) -> NDArray[np.int64]:
        self._merge()
        return np.bincount(self._parts[0] >> 32, minlength=accounts)

    def _merge(self) -> None:
        pairs = np.sort(np.concatenate(self._parts))
        self._parts, self._unmerged = [pairs[np.diff(pairs, prepend=-1) != 0]], 0
