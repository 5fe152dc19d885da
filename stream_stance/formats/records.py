"""One JSON record to its events."""

import msgspec

from stream_stance.errors import BadRecord
from stream_stance.events import Event

MAX_RECORD_BYTES = 16 << 20

_decode = msgspec.json.Decoder(Event).decode


def decode_record(record: bytes) -> list[Event]:
    """The events in one line or message, possibly none. Raises `BadRecord`."""
    if len(record) > MAX_RECORD_BYTES:
        raise BadRecord("too_large", f"longer than {MAX_RECORD_BYTES >> 20} MiB")
    try:
        return [_decode(record)]
    except msgspec.ValidationError as error:
        raise BadRecord("invalid", str(error)) from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadRecord("not_json", str(error)) from None
