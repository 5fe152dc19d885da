"""CSV files as people save them."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

from stream_stance.errors import StanceError


def read_table(path: Path, required: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not blank, with its line number, keyed by lower-case column name."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.reader(file)
            header = [name.strip().lower() for name in next(reader, [])]
            if missing := [name for name in required if name not in header]:
                raise StanceError(f"{path} has no {missing[0]!r} column.")
            for row in reader:
                if any(cell.strip() for cell in row):
                    yield reader.line_num, dict(zip(header, row + [""] * len(header), strict=False))
    except UnicodeDecodeError:
        raise StanceError(f'{path} is not UTF-8 text. Save it again as "CSV UTF-8".') from None
    except csv.Error as error:
        raise StanceError(f"{path} is not a readable CSV file: {error}.") from None
