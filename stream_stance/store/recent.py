"""Reads the latest quotes of a period, for callers that must bound their work whatever the period holds."""

from collections.abc import Iterator

from stream_stance.observations import JudgedQuote
from stream_stance.store import keys
from stream_stance.store.connection import Store
from stream_stance.store.log import hours_between
from stream_stance.store.quotes import read_quotes
from stream_stance.times import HOUR

_HOURS_AT_ONCE = 240


def affordable_start(store: Store, start: int, end: int, limit: int) -> int:
    """The earliest time, from `start` on, after which about `limit` quotes lie before `end`.

    It goes back whole hours, so the limit is passed by at most one hour's quotes.
    """
    hours = hours_between(store, start, end)[::-1]
    for first in range(0, len(hours), _HOURS_AT_ONCE):
        page = hours[first : first + _HOURS_AT_ONCE]
        with store.redis.pipeline(transaction=False) as pipe:
            for hour in page:
                pipe.hlen(f"{keys.QUOTES}{hour}")
            for hour, size in zip(page, pipe.execute(), strict=True):
                if size and limit <= 0:
                    return (hour + 1) * HOUR
                limit -= size
    return start


def quotes_in_parts(store: Store, start: int, end: int) -> Iterator[list[JudgedQuote]]:
    """The quotes with start <= time < end, in order, a few days at a time."""
    cuts = [hour * HOUR for hour in hours_between(store, start, end)[_HOURS_AT_ONCE::_HOURS_AT_ONCE]]
    for first, last in zip([start, *cuts], [*cuts, end], strict=True):
        yield read_quotes(store, first, last)
