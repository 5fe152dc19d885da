"""The templates, and how they write numbers, times and addresses. All that they are given is escaped."""

from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from stance_services.results.series import SEARCH_LIMIT
from stance_services.web import charts, community_map
from stream_stance.signals.alerts import AlertKind
from stream_stance.times import DAY, HOUR

STATIC = Path(__file__).with_name("static")

_NOTHING = "–"
_KINDS = {
    AlertKind.SURGE: "Hostile surge",
    AlertKind.CAMPAIGN: "Coordinated campaign",
    AlertKind.SHIFT: "Polarization shift",
}


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render({"standalone": False, "choice": {}} | values)


def _count(number: float, noun: str = "") -> str:
    return f"{number:,.0f} {noun}{'s' * (number != 1)}" if noun else f"{number:,.0f}"


def _percent(share: float | None) -> str:
    return _NOTHING if share is None else f"{share:.0%}"


def _decimal(value: float | None, sign: str = "") -> str:
    return _NOTHING if value is None else f"{value:{sign}z.2f}".replace("-", "−")


def _day(time: datetime) -> str:
    return f"{time.day} {time:%b %Y}"


def _when(time: datetime) -> str:
    return f"{_day(time)}, {time:%H:%M}"


def _between(start: datetime, end: datetime) -> str:
    """
    >>> day = datetime(2020, 5, 1)
    >>> _between(day, day + timedelta(days=1)), _between(day, day + timedelta(hours=3))
    ('1 May 2020', '1 May 2020, 00:00 to 03:00')
    """
    last = max(end - timedelta(seconds=1), start)
    if end - start > timedelta(days=7) or (start < end and f"{start:%H%M}{end:%H%M}" == "00000000"):
        return _day(start) if start.date() == last.date() else f"{_day(start)} to {_day(last)}"
    return (
        f"{_when(start)} to {end:%H:%M}" if start.date() == last.date() else f"{_when(start)} to {_when(end)}"
    )


def _length(seconds: int) -> str:
    units = {"week": 7 * DAY, "day": DAY, "hour": HOUR, "minute": 60, "second": 1}
    noun, size = next(unit for unit in units.items() if seconds % unit[1] == 0)
    return noun if seconds == size else _count(seconds // size, noun)


@pass_context
def _href(context: Context, *parts: str, **changes: object) -> str:
    """An address on this server that keeps the chosen period and word. With no parts, of this page."""
    return _address(parts, tuple((context["choice"] | changes).items()))


@lru_cache(maxsize=8_192)  # a map links to every leader
def _address(parts: tuple[str, ...], choice: tuple[tuple[str, object], ...]) -> str:
    query = urlencode({name: value for name, value in choice if value})
    path = "".join("/" + quote(part, safe="") for part in parts)
    return f"{path}?{query}" if query or not path else path


_TEMPLATES = Environment(
    loader=PackageLoader("stance_services.web"),
    autoescape=True,
    undefined=StrictUndefined,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {"count": _count, "percent": _percent, "decimal": _decimal, "day": _day, "when": _when}
_TEMPLATES.filters["length_of_time"] = _length
_TEMPLATES.globals |= {"between": _between, "href": _href, "charts": charts, "community_map": community_map}
_TEMPLATES.globals |= {"KINDS": _KINDS, "SEARCH_LIMIT": SEARCH_LIMIT}
