"""Tells JSON Lines, a JSON document and a table apart by how they begin."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal

from stream_stance.formats.fields import MAX_RECORD_BYTES

Layout = Literal["lines", "document", "table"]

_LIST = re.compile(rb"\[\s*(?:[\[\]{]|$)")
_RECORD_LINE = re.compile(rb'^\{\s*".*\}\s*$', re.MULTILINE)
_WHOLE_RECORD = rb'^\{ *"[\w$]+" *:.*\}[ \t\r]*$'
_NEVER_IN_A_TABLE = re.compile(_WHOLE_RECORD, re.MULTILINE)
_NEVER_IN_A_LIST = re.compile(_WHOLE_RECORD + rb"\s*\n\{", re.MULTILINE)  # no comma parts the two
_LOOKED_AT = 64 << 10


def find_layout(content: Iterable[bytes]) -> tuple[Layout, Iterator[bytes]]:
    """The layout, and all the blocks again. It waits for no more of a stream than the first record."""
    blocks, head = iter(content), bytearray()

    def read_line(start: int) -> tuple[bytes, int]:
        """The next line that is not blank, and its end."""
        searched = start
        while True:
            end = head.find(b"\n", searched)
            if end >= 0 and not head[start:end].strip() and end < _LOOKED_AT:
                start = searched = end + 1
                continue
            searched = len(head)
            if end >= 0 or len(head) > MAX_RECORD_BYTES or (block := next(blocks, None)) is None:
                end = end if end >= 0 else len(head)
                return bytes(head[start:end]).strip(), end
            head.extend(block)

    first, end = read_line(0)
    layout: Layout = "lines"
    if _LIST.match(first):
        layout = "document"
    elif first.startswith(b"{"):
        if len(first) >= MAX_RECORD_BYTES - _LOOKED_AT and end == len(head):
            layout = "document" if re.search(rb'"\s*:\s*\[\s*\{', first[:_LOOKED_AT]) else "lines"
        elif first.endswith(b"[") or (not first.endswith(b"}") and read_line(end)[0][:1] in (b'"', b"}")):
            layout = "document"
    elif first and not _RECORD_LINE.match(second := read_line(end)[0]):
        layout = "table" if second or not first.startswith(b"[") else "lines"
    # JSON Lines may begin with broken records, of any shape.
    if (layout == "table" and _NEVER_IN_A_TABLE.search(head)) or (
        layout == "document" and not head[end + 1 : end + 2].isspace() and _NEVER_IN_A_LIST.search(head)
    ):
        layout = "lines"
    pieces = (bytes(head[at : at + 4 * _LOOKED_AT]) for at in range(0, len(head), 4 * _LOOKED_AT))
    return layout, chain(pieces, blocks)
