"""Event time. Inside the engine it is whole Unix seconds."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Literal

PANE = 300
HOUR = 3_600
DAY = 86_400

DateOrder = Literal["dmy", "mdy"] | None

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_CLOCK = re.compile(
    r"(?:(?<=\d)t|\bat |\b)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\b\.?)?"
    r" ?(z\b|utc|gmt|[a-z]{1,3}t\b)? ?(?:([+-])(\d\d?):?(\d\d)?\b)?(?: ?\([a-z ]+\))?"
)
_DECORATION = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|\bof\b")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# Only abbreviations with one meaning: CST, BST and IST each name several zones.
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3}
_ZONES |= {"est": -5, "edt": -4, "pst": -8, "pdt": -7}


class AmbiguousDate(ValueError):
    """Day and month could be either way round."""


def parse_time(text: str, order: DateOrder = None) -> datetime:
    """A time as people write it, in UTC unless it names a zone. Raises ValueError.

    A bare number is Unix seconds, milliseconds, microseconds or nanoseconds, by its size.
    """
    text = text.strip()
    try:
        if len(text) > 100:
            raise ValueError
        if _NUMBER.fullmatch(text) and len(text) != len("YYYYMMDD"):
            return _from_number(text)
        try:
            parsed = datetime.fromisoformat(text)
        except ValueError:
            return _from_words(" ".join(text.lower().split()), order)
        return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    except AmbiguousDate:
        raise AmbiguousDate(
            f"{text!r} could have the day or the month first. "
            "Write dates as 2024-12-31, or pass --date-order dmy or --date-order mdy"
        ) from None
    except (ValueError, OverflowError):
        raise ValueError(f"{text[:40]!r} is not a time such as 2024-12-31T18:30:00+01:00") from None


def parse_moment(text: str) -> int:
    """The same in Unix seconds."""
    return int(parse_time(text).timestamp())


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def rfc3339(seconds: float) -> str:
    return moment(seconds).strftime("%Y-%m-%dT%H:%M:%SZ")


def _from_number(text: str) -> datetime:
    if len(text) == len("YYYYMMDDhhmmss") and text.isdigit():
        return datetime.fromisoformat(f"{text[:8]}T{text[8:]}Z")
    seconds = float(text.replace(",", "."))
    while seconds >= 1e11:
        seconds /= 1_000
    if seconds < 1e8:  # a year, or a spreadsheet's count of days: not a moment before 1973
        raise ValueError
    return _EPOCH + timedelta(seconds=seconds)


def _from_words(text: str, order: DateOrder) -> datetime:
    if not (clock := _CLOCK.search(text)):
        return _date(text, order)
    hour, minute, second, half, zone, sign, hours, minutes = clock.groups("")
    seconds = float(second.replace(",", ".") or 0)
    if int(hour) > (12 if half else 23) or int(minute) > 59 or seconds >= 61 or (zone or "z") not in _ZONES:
        raise ValueError
    offset = int(f"{sign}1") * (int(hours or 0) * 60 + int(minutes or 0)) + _ZONES[zone or "z"] * 60
    return _date(f"{text[: clock.start()]} {text[clock.end() :]}", order) + timedelta(
        hours=int(hour) % 12 + 12 * (half == "p") if half else int(hour),
        minutes=int(minute) - offset,
        seconds=seconds,
    )


@lru_cache(maxsize=4_096)
def _date(text: str, order: DateOrder) -> datetime:
    first, second, third = re.findall(r"\d+|[^\W\d]+", _DECORATION.sub(" ", text))
    if len(first) == 4 and first.isdigit():
        year, month, day = first, second, third
    elif first.isalpha() or second.isalpha():
        year, month, day = (third, first, second) if first.isalpha() else (third, second, first)
    else:
        dotted = f"{first}." in text  # nobody writes the month first with dots
        if not (order or dotted) and int(first) != int(second) and max(int(first), int(second)) <= 12:
            raise AmbiguousDate
        month_first = order == "mdy" if order else int(second) > 12
        year, month, day = (third, first, second) if month_first else (third, second, first)
    if len(year) not in (2, 4):
        raise ValueError
    number = int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
    return datetime(int(year) + 2_000 * (len(year) == 2), number, int(day), tzinfo=UTC)
