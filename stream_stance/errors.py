"""Errors, split by what the caller should do about them."""


class StanceError(Exception):
    """Stop. The message is one line that names the cause and, where there is one, the cure."""


class BadRecord(StanceError):
    """Skip this record and carry on.

    `reason` is one of a few fixed words, fit for a metric label. The message gives the detail.
    """

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


class Unavailable(StanceError):
    """Try again later: a server is down, loading or full. Repeating the call is safe."""


class Conflict(StanceError):
    """Read the store again: it is not where this writer left it. Nothing was written."""
