"""Tells a bad record, which costs only itself, from a source that is not what it seems."""

import logging
from collections import Counter

from stream_stance.errors import StanceError
from stream_stance.events import UNKNOWN, Event, Quote, Rejected, Repost

log = logging.getLogger(__name__)

MAX_REJECTED_IN_A_ROW = 1_000


class Health:
    """A reader zeroes `streak` at each good record, and sets `usable` once one has held an event.

    A `quiet` reading is a look ahead: the real one will give the warnings.
    """

    def __init__(self, *, quiet: bool = False) -> None:
        self.usable = False
        self.streak = 0
        self.ignored = 0
        self._quiet = quiet
        self._reasons: Counter[str] = Counter()
        self._first = ""
        self._orphans = self._unattributed = 0

    def reject(self, record: Rejected) -> StanceError | None:
        """The error to stop with, once this record has been handed on, if it is one too many.

        Raises at an ambiguous date: taking only the days past the 12th would distort every series.
        """
        where = f"{record.source}, line {record.line}: {record.detail}"
        if record.reason == "ambiguous_date":
            raise StanceError(f"{where}.")
        if self.streak == 0 and (self.usable or not self._first):
            self._reasons.clear()
            self._first = where
        self.streak += 1
        self._reasons[record.reason] += 1
        if self.streak < MAX_REJECTED_IN_A_ROW:
            return None
        return StanceError(f"Stopped after {self.streak:,} bad records in a row {self._explanation()}")

    def notice(self, event: Event) -> None:
        """Counts the event if the post that it answers was absent."""
        if isinstance(event, Repost | Quote):
            self._unattributed += event.ref_author == UNKNOWN
            self._orphans += event.ref_author == f"@{event.ref_handle}"

    def warn(self, message: str) -> None:
        if not self._quiet:
            log.warning("%s", message)

    def finish(self) -> None:
        """Raises if no record was usable."""
        if self._orphans:
            self.warn(
                f"Reposts and quotes that came without the post they answer: {self._orphans:,}. Its author "
                "is known by handle only, and such a quote is unclear until the post is found."
            )
        if self._unattributed:
            self.warn(
                f"Reposts and quotes that do not say whose post they answer: {self._unattributed:,}. They "
                "count toward nobody. The post was deleted or protected, or expansions were not requested."
            )
        if self.usable:
            return
        if self._first:
            raise StanceError(f"No record was usable {self._explanation()}")
        if self.ignored:
            raise StanceError(
                f"No record was usable: none of the {self.ignored:,} is a post, repost or quote."
            )
        raise StanceError("The input is empty.")

    def _explanation(self) -> str:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self._reasons.most_common())
        return f"({reasons}). The first is {self._first}"
