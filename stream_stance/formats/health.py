"""Tells a bad record, which costs only itself, from a source that is not what it seems."""

from collections import Counter

from stream_stance.errors import StanceError
from stream_stance.events import Rejected

MAX_REJECTED_IN_A_ROW = 1_000


class Health:
    """A reader zeroes `streak` at each good record, and sets `usable` once there has been one."""

    def __init__(self) -> None:
        self.usable = False
        self.streak = 0
        self._reasons: Counter[str] = Counter()
        self._first = ""

    def reject(self, record: Rejected) -> StanceError | None:
        """The error to stop with, once this record has been handed on, if it is one too many."""
        if self.streak == 0:
            self._reasons.clear()
            self._first = f"{record.source}, line {record.line}: {record.detail}"
        self.streak += 1
        self._reasons[record.reason] += 1
        if self.streak < MAX_REJECTED_IN_A_ROW:
            return None
        return StanceError(f"Stopped after {self.streak:,} bad records in a row {self._explanation()}")

    def require_usable(self) -> None:
        if not self.usable:
            raise StanceError(
                f"No record was usable {self._explanation()}" if self.streak else "The input is empty."
            )

    def _explanation(self) -> str:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self._reasons.most_common())
        return f"({reasons}). The first is {self._first}"
