"""Pairs of a claim and a text, from JSON Lines or CSV."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from stream_stance.errors import StanceError
from stream_stance.events import Stance
from stream_stance.formats.rows import read_objects

Row = dict[str, Any]


class Pair(Struct, frozen=True):
    """Both texts as posted. `columns` holds whatever else the row had."""

    claim: str
    text: str
    label: Stance | None = None
    columns: Row = {}

    def row(self) -> Row:
        label = {} if self.label is None else {"label": self.label}
        return {"claim": self.claim, "text": self.text, **label, **self.columns}


def read_rows(path: Path) -> Iterator[tuple[int, Row]]:
    """Each row as it stands, with its line number. Raises StanceError at one without `claim` and `text`."""
    return read_objects(path, ["claim", "text"])


def read_pairs(path: Path, *, labelled: bool = True) -> list[Pair]:
    """Every pair in the file. An unknown label is an error, and so is a missing one if `labelled`."""
    pairs = []
    for number, row in read_rows(path):
        given = row.pop("label", None)
        name = "" if given is None else str(given).strip().lower()
        if name not in list(Stance) and (name or labelled):
            problem = f"unknown label {given!r:.40}" if name else "no label"
            raise StanceError(f"{path}, line {number}: {problem}. Labels are favor, against and unclear.")
        pairs.append(Pair(row.pop("claim"), row.pop("text"), Stance(name) if name else None, row))
    if not pairs:
        raise StanceError(f"{path} holds no pairs.")
    return pairs


def write_pairs(path: Path, pairs: Iterable[Pair]) -> None:
    """Write JSON Lines that `read_pairs` reads back."""
    with path.open("wb") as file:
        file.writelines(msgspec.json.encode(pair.row()) + b"\n" for pair in pairs)
