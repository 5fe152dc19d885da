"""Small files that people prepare, as rows with named fields. Unlike an archive, a bad row is an error."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from stream_stance.errors import BadRecord, StanceError
from stream_stance.formats.blocks import read_whole, split_lines
from stream_stance.formats.documents import Document
from stream_stance.formats.fields import MAX_RECORD_BYTES, too_large
from stream_stance.formats.layout import find_layout
from stream_stance.formats.records import repaired
from stream_stance.formats.table import column_name, table_rows


def read_objects(path: Path, texts: Sequence[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row of a CSV or JSON file, with its line number. Every row must have the fields `texts`."""
    layout, blocks = find_layout(read_whole(path))
    if layout == "table":
        yield from table_rows(blocks, str(path), [[name] for name in texts])
        return
    records = _in_document(blocks, path) if layout == "document" else _in_lines(blocks)
    for line, record in records:
        try:
            if len(record) > MAX_RECORD_BYTES:
                raise too_large()
            row = msgspec.json.decode(repaired(record), type=dict[str, Any])
        except (BadRecord, ValueError, RecursionError, msgspec.DecodeError) as error:
            raise StanceError(f"{path}, line {line}: not a JSON object ({error}).") from None
        row = {column_name(key) if column_name(key) in texts else key: value for key, value in row.items()}
        for name in texts:
            if not isinstance(row.get(name), str):
                raise StanceError(f"{path}, line {line}: {name!r} is missing or is not text.")
        yield line, row


def _in_lines(blocks: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    numbered = enumerate(chain.from_iterable(split_lines(blocks)), 1)
    return ((line, record) for line, record in numbered if record.strip())


def _in_document(blocks: Iterable[bytes], path: Path) -> Iterator[tuple[int, bytes]]:
    document = Document(blocks)
    try:
        for record in document:
            yield document.line, record
    except BadRecord as bad:
        raise StanceError(f"{path}, line {document.line}: not readable as JSON: {bad}.") from None
