"""CSV as people save it: any common delimiter and line ending, a title above the header, blank rows."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path

from stream_stance.errors import BadRecord, StanceError
from stream_stance.formats.blocks import UnknownFormat, read_whole, split_lines
from stream_stance.formats.fields import MAX_RECORD_BYTES, too_large

HEADER_WITHIN_LINES = 50
NOT_UTF8 = 'not UTF-8 text. Save the file again as "CSV UTF-8"'

Row = dict[str, str]

_DELIMITERS = ",;\t|"
_LONGEST_HEADER = 64 << 10
_UNDECODED = re.compile("[\udc80-\udcff]")

csv.field_size_limit(MAX_RECORD_BYTES)


def column_name(name: str) -> str:
    """`Ref Author` and `ref-author` are `ref_author`."""
    return re.sub(r"[\s-]+", "_", name.strip("\ufeff\u200b\xa0 \t\r\n").lower())


def headers_in(line: bytes) -> Iterator[tuple[list[str], str]]:
    """The column names that a line would give under each delimiter, the most columns first."""
    text = line[:_LONGEST_HEADER].decode(errors="replace").rstrip("\r\n").replace("\r", " ")
    for delimiter in sorted(_DELIMITERS, key=text.count, reverse=True):
        cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
        yield [column_name(cell) for cell in cells], delimiter


class Table:
    """The rows under the first line that `is_header` accepts. A repeated column `id` is named `id_2`."""

    def __init__(self, blocks: Iterable[bytes], name: str, is_header: Callable[[list[str]], bool]) -> None:
        self.name = name
        self.line = 0  # where the latest row began
        self._lines = _Lines(blocks)
        self._cells, self._delimiter = self._find_header(is_header)
        seen: Counter[str] = Counter()
        self.columns = []
        for column in self._cells:
            seen[column] += 1
            self.columns.append(f"{column}_{seen[column]}" if column and seen[column] > 1 else column)

    def caught_up(self) -> bool:
        """Whether a block of input has run out since this was last asked."""
        emptied, self._lines.emptied = self._lines.emptied, False
        return emptied

    @property
    def raw(self) -> bytes:
        """The latest row as it was written."""
        return b"".join(self._lines.row)

    def require_single(self, columns: Collection[str], cure: str = "Rename or remove one of them.") -> None:
        for column in columns:
            if self._cells.count(column) > 1:
                raise StanceError(f"{self.name} has two columns named {column!r}. {cure.format(column)}")

    def __iter__(self) -> Iterator[Row | BadRecord | None]:
        """Each row, or what is wrong with it. None stands for a blank row or a repeat of the header."""
        reader = csv.reader(self._lines, delimiter=self._delimiter, skipinitialspace=True, strict=True)
        while True:
            self.line = self._lines.begin_row()
            try:
                yield self._row(next(reader))
            except StopIteration:
                return
            except BadRecord as bad:
                yield bad
            except csv.Error as error:
                self._lines.give_back()
                yield BadRecord("not_csv", f"a quotation mark is misplaced or is never closed ({error})")

    def _row(self, cells: list[str]) -> Row | None:
        content, width = "".join(cells), len(self.columns)
        if content.strip() in ("", "```"):  # the second ends a table pasted from a chat
            return None
        if not content.isascii() and _UNDECODED.search(content):
            raise BadRecord("not_utf8", NOT_UTF8)
        if len(cells) > width and "".join(cells[width:]).strip():
            raise BadRecord(
                "not_csv",
                f"{len(cells)} cells under {width} columns. Put quotation marks around a cell that has "
                f"a {self._delimiter!r} in it",
            )
        if cells[0].strip("\ufeff ").lower()[:1] == self._cells[0][:1] and all(
            column_name(cell) == column for cell, column in zip(cells, self._cells, strict=False)
        ):
            return None
        row = dict(zip(self.columns, cells + [""] * (width - len(cells)), strict=False))
        row.pop("", None)
        return row

    def _find_header(self, is_header: Callable[[list[str]], bool]) -> tuple[list[str], str]:
        widest: list[str] = []
        while self._lines.begin_row() <= HEADER_WITHIN_LINES:
            try:
                next(self._lines)
            except (StopIteration, BadRecord):
                break
            if b"\0" in self.raw:
                raise UnknownFormat(f"{self.name} is {NOT_UTF8}.")
            for cells, delimiter in headers_in(self.raw):
                if is_header(cells):
                    return cells, delimiter
                widest = max(widest, [cell for cell in cells if cell], key=len) if len(widest) < 3 else widest
        raise NoHeader(widest)


class NoHeader(UnknownFormat):
    """`columns` are those of the line that looks most like a header."""

    def __init__(self, columns: list[str]) -> None:
        self.columns = columns
        shown = ", ".join(repr(column[:30]) for column in columns[:30])
        super().__init__(f"Its columns: {shown}." if columns else "It is empty.")


def read_table(path: Path, required: Sequence[str]) -> Iterator[tuple[int, Row]]:
    """Each row that is not blank, with its line number. The first bad one is an error."""
    return table_rows(read_whole(path), str(path), [[name] for name in required])


def table_rows(
    blocks: Iterable[bytes], name: str, required: Sequence[Sequence[str]]
) -> Iterator[tuple[int, Row]]:
    """The same from blocks. Of each group of names in `required`, the header must have one."""
    try:
        table = Table(blocks, name, lambda cells: all(set(group) & set(cells) for group in required))
    except NoHeader as error:
        missing = next((group for group in required if not set(group) & set(error.columns)), required[0])
        raise StanceError(f"{name} has no {missing[0]!r} column. {error}") from None
    table.require_single([column for group in required for column in group])
    for row in table:
        if isinstance(row, BadRecord):
            raise StanceError(f"{name}, line {table.line}: {row}.")
        if row:
            yield table.line, row


class _Lines:
    """Feeds the CSV parser, and refuses a row that grows past the limit."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self.row: list[bytes] = []
        self._blocks = split_lines(blocks, at_returns=True)
        self._waiting: deque[bytes] = deque()
        self._number = self._size = self._given_back_to = 0
        self.emptied = False

    def begin_row(self) -> int:
        self.row, self._size = [], 0
        return self._number + 1

    def give_back(self) -> None:
        """Read again the lines that a stray quotation mark swallowed, but none thrice: that is slow."""
        self.row, swallowed = self.row[:1], self.row[1:]
        if swallowed and self._number - len(swallowed) >= self._given_back_to:
            self._given_back_to = self._number
            self._number -= len(swallowed)
            self._waiting.extendleft(reversed(swallowed))

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        if not self._waiting:
            self._waiting.extend(next(self._blocks))
        line = self._waiting.popleft()
        self.emptied |= not self._waiting
        self._number += 1
        self._size += len(line)
        self.row.append(line)
        if self._size > MAX_RECORD_BYTES:
            self.give_back()
            raise too_large()
        return line.decode(errors="surrogateescape")
