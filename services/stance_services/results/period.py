"""The stretch of event time that a page or a report is about."""

import re
from typing import NamedTuple

from stance_services.results.snapshot import Snapshot
from stream_stance.errors import StanceError
from stream_stance.settings.base import Duration
from stream_stance.store.log import first_time
from stream_stance.store.series import SERIES, latest_buckets
from stream_stance.times import DAY, HOUR, parse_moment

MAX_WORD = 80

_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class Period(NamedTuple):
    """start <= time < end, on the edges of the series' buckets, which are `step` wide."""

    start: int
    end: int
    step: int = HOUR
    word: str = ""

    def tail(self, length: int) -> "Period":
        start = self.end - length
        return self._replace(start=max(start - start % self.step, self.start))


def whole_period(snapshot: Snapshot) -> Period:
    """All that has been analysed; empty until something has."""
    store, end = snapshot.store, snapshot.progress.until or 0
    step = next((bucket.end - bucket.time for bucket in latest_buckets(store)), HOUR)
    # Retention takes the events and leaves the series.
    oldest = [int(time) for _, time in store.redis.zrange(SERIES, 0, 0, withscores=True)]
    start = min(first_time(store) or end, end, *oldest)
    return Period(start - start % step, end, step)


def usual_length(snapshot: Snapshot) -> str:
    """What is shown unasked: a month of a live stream, the whole of an archive."""
    return "30d" if snapshot.now - (snapshot.progress.until or 0) < DAY else "all"


def choose_period(
    snapshot: Snapshot, last: str = "", since: str = "", until: str = "", word: str = ""
) -> Period:
    """From what a person typed. `last` counts back from the end, and a bare `until` date is included."""
    if len(word := " ".join(word.split())) > MAX_WORD:
        raise StanceError(f"The word to look for may have at most {MAX_WORD} characters.")
    if last and since:
        raise StanceError("Give either the length of the period or its start, not both.")
    whole = whole_period(snapshot)
    last = last if last or since or until else usual_length(snapshot)
    try:
        start = parse_moment(since) if since else None
        end = parse_moment(until) + DAY * bool(_DATE.fullmatch(until.strip())) if until else None
        length = None if last in ("", "all") else Duration.parse(last)
    except (ValueError, OverflowError) as error:
        raise StanceError(f"{error}.") from None
    if length == 0 or (start is not None and end is not None and start >= end):
        raise StanceError("The period must end after it starts.")
    end = whole.end if end is None else min(max(end + -end % whole.step, whole.start), whole.end)
    start = whole.start if start is None else min(max(start - start % whole.step, whole.start), whole.end)
    period = Period(start, end, whole.step, word)
    return period if length is None else period.tail(length)
