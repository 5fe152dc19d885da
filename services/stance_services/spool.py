"""Lets a command that reads its files more than once take standard input too."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def spooled(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """The same paths, with a temporary copy of standard input in place of `-`."""
    with TemporaryDirectory(prefix="stance-") as folder:
        copy = Path(folder, "standard-input")
        if Path("-") in paths:
            with copy.open("wb") as file:
                shutil.copyfileobj(sys.stdin.buffer, file)
        yield [copy if path == Path("-") else path for path in paths]
