"""What holds for a record's fields in every format."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

import msgspec

from stream_stance.errors import BadRecord
from stream_stance.events import MAX_ID_LENGTH, MAX_TEXT_LENGTH, Event
from stream_stance.times import AmbiguousDate

MAX_RECORD_BYTES = 16 << 20

T = TypeVar("T")
Parts = Sequence[Event | BadRecord]  # what a record held: one bad post costs a page only that post

_ROUNDED = re.compile(
    r"\d[.,]\d+[eE]\+?\d+|\d[eE]\+\d+|\d+[.,]0+|\d{1,3}(?:(?:[, \xa0\u202f]\d{3})+|(?:\.\d{3}){2,})"
)
_LIMITS = dict.fromkeys(("id", "author", "ref_id", "ref_author", "status", "replaces"), (1, MAX_ID_LENGTH))
_LIMITS |= dict.fromkeys(("text", "ref_text", "handle", "ref_handle"), (0, MAX_TEXT_LENGTH))


def too_large() -> BadRecord:
    return BadRecord("too_large", f"longer than {MAX_RECORD_BYTES >> 20} MiB")


def identifier(value: object, name: str) -> str:
    """An id as text. Refuses one that has been through floating point."""
    if type(value) is int:
        value = str(value)
    if isinstance(value, str) and value.isdigit() and len(value) <= MAX_ID_LENGTH:
        return value
    if isinstance(value, float) or (isinstance(value, str) and _ROUNDED.fullmatch(value)):
        raise BadRecord(
            "damaged_id",
            f"`{name}` is {str(value)[:40]}: a spreadsheet or a data frame has made the id a number, "
            "which loses digits. Export it again from the original, with the column as text",
        )
    if not isinstance(value, str) or not 0 < len(value) <= MAX_ID_LENGTH:
        raise BadRecord(
            "invalid", f"`{name}` is missing, or is not an id of at most {MAX_ID_LENGTH:,} characters"
        )
    return value


def attempt(read: Callable[[T], Parts], item: T) -> Parts:
    """What `read` makes of one item, or else what is wrong with it."""
    try:
        return read(item)
    except BadRecord as bad:
        return [bad]
    except AmbiguousDate as error:
        return [BadRecord("ambiguous_date", str(error))]
    except RecursionError:
        return [BadRecord("too_deep", "nested too deeply")]
    except msgspec.ValidationError as error:
        return [BadRecord("invalid", str(error)[:300])]
    except msgspec.DecodeError as error:
        return [BadRecord("not_json", str(error))]
    except UnicodeError:
        return [BadRecord("not_utf8", "not UTF-8 text. Save the file again as UTF-8")]
    except (ValueError, OverflowError) as error:
        return [BadRecord("invalid", str(error)[:300])]


def within_limits(part: Event | BadRecord) -> Event | BadRecord:
    """Applies the limits on length, which building an event by hand does not."""
    if not isinstance(part, BadRecord):
        for name in part.__struct_fields__:
            if name in _LIMITS and (value := getattr(part, name)) is not None:
                least, most = _LIMITS[name]
                if not least <= len(value) <= most:
                    return BadRecord("invalid", f"`{name}` must have a length of {least} to {most:,}")
    return part
