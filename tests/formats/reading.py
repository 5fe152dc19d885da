"""Short ways to read some bytes as a file."""

import csv
import io
import json

from stream_stance.archive import Archive
from stream_stance.errors import BadRecord
from stream_stance.formats.records import read_record


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode()


def gather(batches):
    """(events, rejected records)"""
    batches = list(batches)
    return [e for batch in batches for e in batch.events], [r for batch in batches for r in batch.rejected]


def read(folder, content, settings=None):
    """The name says nothing of the format."""
    path = folder / "input"
    path.write_bytes(content)
    return gather(Archive([path], settings).batches())


def decode_record(record):
    """The events in one record. Raises its first fault if nothing in it is sound."""
    parts = read_record(record)
    events = [part for part in parts if not isinstance(part, BadRecord)]
    if parts and not events:
        raise parts[0]
    return events
