"""Output for terminals and pipes. Results go to standard output, everything else to standard error."""

import re
import sys
from collections.abc import Iterable, Sequence
from itertools import islice

import msgspec
from rich import box
from rich.console import Console
from rich.table import Table

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    """`text` without the characters that would steer a terminal."""
    return _CONTROL.sub(" ", text)


def print_json(rows: Iterable[object]) -> None:
    """One object a line."""
    encoder = msgspec.json.Encoder()
    rows = iter(rows)
    while chunk := list(islice(rows, 1_000)):
        sys.stdout.buffer.write(encoder.encode_lines(chunk))
    sys.stdout.buffer.flush()


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> Table:
    """A table in the house style. Numbers align right; None is blank; no headers, no header row."""
    rows = list(rows)
    result = Table(
        title=title and plain(title),
        title_justify="left",
        box=box.SIMPLE_HEAD,
        show_header=bool(headers),
        show_edge=False,
        pad_edge=False,
    )
    for column in range(len(headers or rows[0])):
        numeric = any(isinstance(row[column], int | float) for row in rows)
        header = plain(headers[column]) if headers else ""
        result.add_column(header, justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        result.add_row(*map(_cell, row))
    return result


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else plain(str(value))
