"""JSON that is not one record a line: a list of any length, indented records, or an export's wrapper.

The standard library's scanner finds where each record ends, over a window that slides along the text.
"""

import codecs
import json
import re
from collections.abc import Iterable, Iterator

from stream_stance.errors import BadRecord
from stream_stance.formats.fields import MAX_RECORD_BYTES, too_large

_SPACE = re.compile(r"[ \t\r\n,:]*")
_scan = json.JSONDecoder(object_pairs_hook=len, parse_int=len, parse_float=len, strict=False).raw_decode


class Document:
    """Yields each record. Raises `BadRecord` where the JSON breaks, as nothing after that can be trusted."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self.line = 1  # of the record last yielded
        self._blocks = codecs.iterdecode(blocks, "utf-8", "surrogateescape")
        self._text = ""
        self._at = self._counted = 0

    def __iter__(self) -> Iterator[bytes]:
        while mark := self._next_mark():
            if mark == "[":
                yield from self._list()
            elif (record := self._value()) is not None:
                yield record
            elif mark == "{":
                yield from self._wrapper()
            else:
                raise too_large()

    def _list(self) -> Iterator[bytes]:
        self._at += 1
        while self._next_mark() != "]":
            yield self._small_value()
        self._at += 1

    def _wrapper(self) -> Iterator[bytes]:
        """An object too large to be a record: the records are in its lists."""
        self._at += 1
        while self._next_mark() != "}":
            if self._small_value() == b'"includes"':
                raise BadRecord("too_large", f"a response {too_large()} cannot be joined to its `includes`")
            if self._next_mark() == "[":
                yield from self._list()
            else:
                self._small_value()
        self._at += 1

    def _small_value(self) -> bytes:
        if (value := self._value()) is None:
            raise too_large()
        return value

    def _value(self) -> bytes | None:
        """The value that begins here, or None if it is longer than a record may be."""
        while True:
            try:
                end = _scan(self._text, self._at)[1]
            except RecursionError:
                raise BadRecord("too_deep", "nested too deeply") from None
            except json.JSONDecodeError as error:
                held = len(self._text) - self._at
                cut_off = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if cut_off and held > MAX_RECORD_BYTES:
                    return None
                if not (cut_off and self._read(min(held, MAX_RECORD_BYTES - held))):
                    raise BadRecord("not_json", "it is cut short" if cut_off else error.msg) from None
            else:
                if (
                    end < len(self._text) or self._text[-1] in '}]"' or not self._read(0)
                ):  # a number may go on
                    start, self._at = self._at, end
                    return self._text[start:end].encode(errors="surrogateescape")

    def _next_mark(self) -> str:
        """Moves to the next thing that is not a separator, and returns its first character."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            self._count_lines()
            if self._at < len(self._text) or not self._read(0):
                return self._text[self._at : self._at + 1]

    def _count_lines(self) -> None:
        self.line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at

    def _read(self, wanted: int) -> bool:
        """Adds more than `wanted` characters if there are so many. Returns whether there were any."""
        self._count_lines()
        pieces = [self._text[self._at :]]
        for block in self._blocks:
            pieces.append(block)
            if (wanted := wanted - len(block)) < 0:
                break
        self._text, self._at, self._counted = "".join(pieces), 0, 0
        return len(pieces) > 1
