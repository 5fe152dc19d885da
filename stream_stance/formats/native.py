"""Our own events as other programs and people write them: numbers for ids, any spelling of a time."""

from collections.abc import Mapping

import msgspec

from stream_stance.errors import BadRecord
from stream_stance.events import Account, Claim, Delete, Event, Gap, Post, Quote, Repost
from stream_stance.formats.fields import Parts, identifier, within_limits
from stream_stance.times import DateOrder, parse_time

TYPES: dict[str, type[Event]] = {
    kind.__name__.lower(): kind for kind in (Post, Repost, Quote, Delete, Claim, Account, Gap)
}
FIELDS = (
    *("type", "id", "author", "time", "text", "ref_id", "ref_author", "ref_text", "stance", "replaces"),
    *("handle", "ref_handle", "status", "until"),
)
IDS = ("id", "author", "ref_id", "ref_author")


def recognises(fields: Mapping[str, msgspec.Raw]) -> bool:
    return "type" in fields and not fields.keys().isdisjoint(("time", "author", "ref_author"))


def decode(fields: Mapping[str, msgspec.Raw], order: DateOrder) -> list[Event]:
    return [event_from({name: msgspec.json.decode(fields[name]) for name in FIELDS if name in fields}, order)]


def checked(event: Event) -> Parts:
    """What its type cannot check. As text, `12.0` may well be an id, but `1.3e+18` never is."""
    for name in IDS:
        if "+" in (value := getattr(event, name, "")):
            identifier(value, name)
    return [within_limits(event)]


def event_from(given: Mapping[str, object], order: DateOrder) -> Event:
    """An empty value is a missing one, except that a text may be empty."""
    if not (kind := TYPES.get(str(given.get("type")).strip().lower())):
        raise BadRecord("invalid", f"`type` is {given.get('type')!r:.40}, not one of {', '.join(TYPES)}")
    values: dict[str, object] = {}
    for name in kind.__struct_fields__:
        value = given.get(name)
        if name == "text" and name in given:
            values[name] = "" if value is None else value
        elif value is None or value == "" or value == []:
            continue
        elif name == "replaces" and isinstance(value, list):
            values[name] = [identifier(one, name) for one in value]
        elif name in IDS or name == "replaces":
            values[name] = identifier(value, name)
        elif name in ("time", "until"):
            values[name] = parse_time(str(value), order)
        elif name == "stance":
            values[name] = str(value).strip().lower().replace("favour", "favor") or None
        else:
            values[name] = value
    return msgspec.convert(values, kind)
