"""One JSON record, in any of the formats, to its events. Each record is known by its own fields."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Protocol

import msgspec
from msgspec import Raw

from stream_stance.errors import BadRecord
from stream_stance.events import Batch, Event, Rejected
from stream_stance.formats import bluesky_views, jetstream, native, x_compliance, x_v1, x_v2, zeeschuimer
from stream_stance.formats.fields import MAX_RECORD_BYTES, Parts, attempt, too_large, within_limits
from stream_stance.times import DateOrder


class Reader(Protocol):
    def recognises(self, fields: Mapping[str, Raw]) -> bool:
        """Whether a record with these top-level fields is in this format."""

    def decode(self, record: bytes) -> Parts:
        """Its events, possibly none. May raise `BadRecord`, or any error of decoding or of a value."""


# The first to recognise a record reads it.
READERS: list[Reader] = [jetstream, bluesky_views, zeeschuimer, x_v1, x_compliance, x_v2.Flattened, x_v2]
# Fields under which a response or an export lists its records.
_WRAPPERS = ("events", "statuses", "tweets", "results", "items", "records")

LIKELY_A_PAGE = 64 << 10  # a longer record is not worth a pass to see if it is a plain event

_MAX_LISTS = 2
_MAX_OBJECTS = 200_000
_MAX_VALUES = 1_000_000
_KEPT_BYTES = 16 << 10
_ESCAPE = re.compile(rb"\\(?:u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F]\w\w)|\\)")

decode_event = msgspec.json.Decoder(Event).decode
_top_level = msgspec.json.Decoder(dict[str, Raw] | list[Raw]).decode


def needs_care(content: bytes) -> bool:
    """Whether `decode_event` might let too much through: an id in exponent form, or a list of versions."""
    exponent = b"+" in content and (b"e+" in content or b"E+" in content)  # one byte is far quicker to seek
    return exponent or b'"replaces"' in content


def add_record(batch: Batch, record: bytes, source: str, line: int) -> None:
    """Put a record into a batch: its events, and each of its faults as a rejected record."""
    add_parts(batch, read_record(record), record, source, line)


def add_parts(batch: Batch, parts: Parts, record: bytes, source: str, line: int) -> None:
    batch.ignored += not parts
    kept = record[:_KEPT_BYTES]  # with the first fault only
    for part in parts:
        if isinstance(part, BadRecord):
            raw, kept = kept.decode(errors="replace"), b""
            batch.rejected.append(Rejected(source, line, part.reason, str(part), raw))
        else:
            batch.events.append(part)


def read_record(record: bytes, order: DateOrder = None, depth: int = 0) -> Parts:
    """The events and the faults in one record, which lies inside `depth` lists of records."""
    if len(record) > MAX_RECORD_BYTES:
        return [too_large()]
    if len(record) <= LIKELY_A_PAGE:
        with suppress(msgspec.DecodeError, ValueError, RecursionError):
            event = decode_event(record)
            return attempt(native.checked, event) if needs_care(record) else [event]
    return read_foreign(record, order, depth)


def read_foreign(record: bytes, order: DateOrder, depth: int = 0) -> Parts:
    """The same by way of its fields, which is slower for our own events."""
    if len(record) > _MAX_VALUES and (record.count(b",") > _MAX_VALUES or record.count(b"{") > _MAX_OBJECTS):
        return [BadRecord("too_large", f"more than {_MAX_OBJECTS:,} objects or {_MAX_VALUES:,} values")]
    read = partial(_dispatch, order=order, depth=depth)
    parts = attempt(read, record)
    if parts and isinstance(parts[0], BadRecord) and parts[0].reason == "not_json":
        parts = attempt(lambda broken: read(repaired(broken)), record)
    return parts


def repaired(record: bytes) -> bytes:
    """Without what JSON forbids and its writers emit: half of an emoji that was cut in two, and NaN."""
    record = _ESCAPE.sub(lambda escape: rb"\ufffd" if escape[1] else escape[0], record)
    if b"NaN" in record:
        with suppress(ValueError):
            return msgspec.json.encode(json.loads(record, parse_constant=lambda name: None))
    return record


def _dispatch(record: bytes, order: DateOrder, depth: int) -> Parts:
    fields = _top_level(record)
    if isinstance(fields, list):
        return _each(fields, order, depth)
    if native.recognises(fields) and "author_id" not in fields:
        return [within_limits(event) for event in native.decode(fields, order)]
    for reader in READERS:
        if reader.recognises(fields):
            return [within_limits(part) for part in reader.decode(record)]
    for name in _WRAPPERS:
        if bytes(fields.get(name, b"")).startswith(b"["):
            return _each(msgspec.json.decode(fields[name], type=list[Raw]), order, depth)
    names = ", ".join(name[:30] for name, _ in zip(fields, range(8), strict=False))
    raise BadRecord("unknown_format", f"not in any known format. Its fields: {names or 'none'}")


def _each(records: list[Raw], order: DateOrder, depth: int) -> Parts:
    if depth == _MAX_LISTS:
        raise BadRecord("too_deep", "lists of records are nested too deeply")
    parts: list[Event | BadRecord] = []
    for record in map(bytes, records):
        if not record.startswith(b"{"):
            raise BadRecord("invalid", "a list of something other than records")
        parts += read_record(record, order, depth + 1)
    return parts
