"""Keeps a spreadsheet from changing our cells, and notices where one has changed somebody else's."""

import re

from stream_stance.errors import StanceError
from stream_stance.formats.fields import identifier

_ACTIVE_TEXT = re.compile(r"'*(?:\s*[=+\-@]|[\t\r]|[\d\s.,:/eE+-]*\d$)")
_TEXT_FORMULA = re.compile(r'="(.*)"')
_SPREADSHEET_DIGITS = 15
_ZEROS_BEYOND_CHANCE = 8


def guard_text(text: str) -> str:
    """With an apostrophe in front, if a spreadsheet would take it for a formula, a number or a date."""
    return f"'{text}" if _ACTIVE_TEXT.match(text) else text


def read_text(cell: str) -> str:
    """The inverse of `guard_text`."""
    return cell[1:] if cell.startswith("'") and _ACTIVE_TEXT.match(cell) else cell


class IdCells:
    """Reads the ids of one table. A spreadsheet keeps 15 digits of a number and makes the rest zeros.

    One id may end in zeros by chance, so a column is judged by all the long ids seen in it.
    """

    def __init__(self, source: str) -> None:
        self._source = source
        self._intact: set[str] = set()
        self._zeroed: dict[str, dict[str, int]] = {}

    def read(self, cell: str, column: str, line: int) -> str:
        """The id, or the empty string. Raises `BadRecord` for one in exponent or decimal form."""
        if not (cell := cell.strip()):
            return ""
        id = formula[1] if (formula := _TEXT_FORMULA.fullmatch(cell)) else read_text(cell)
        if column not in self._intact and len(id) > _SPREADSHEET_DIGITS and id.isdigit():
            if id[_SPREADSHEET_DIGITS:].strip("0") or id != cell:
                self._intact.add(column)
            else:
                self._zeroed.setdefault(column, {}).setdefault(id, line)
        return identifier(id, column)

    def check(self) -> None:
        """Raises if a column's long ids all end in zeros."""
        for column, lines in self._zeroed.items():
            zeros = sum(len(id) - _SPREADSHEET_DIGITS for id in lines)
            if column not in self._intact and len(lines) > 1 and zeros >= _ZEROS_BEYOND_CHANCE:
                id, line = next(iter(lines.items()))
                raise StanceError(
                    f"{self._source}, line {line}: `{column}` is {id:.40}, and every long id in that "
                    "column ends in zeros: a spreadsheet has rounded them. Export it again from the "
                    "original, with the column as text."
                )
