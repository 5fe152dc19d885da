"""Files as a source: resumable, and in any time order."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from stream_stance.events import Batch, Position
from stream_stance.formats import Health, list_files, read_file

_DONE = "done"


class Archive:
    """Some files and folders. `size` and `bytes_read` are for showing progress."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.files = list_files(paths)
        self.size = sum(file.stat().st_size for file in self.files)
        self.bytes_read = 0
        self.finished_earlier: list[Path] = []

    def batches(self, position: Callable[[str], str] | None = None, scope: str = "") -> Iterator[Batch]:
        """Every batch, or with `position` those not yet stored, each carrying its own position.

        A file is known by its content and `scope`, so under another roster it is read again.
        Raises at the end if no record was usable.
        """
        health, done, begun = Health(), 0, set()
        for file in self.files:
            source = f"file:{_digest(file)}:{scope}" if position and file.is_file() else None
            before = position(source) if position and source else ""
            health.usable |= bool(before)
            if before == _DONE or (source and source in begun):
                self.finished_earlier.append(file)
            else:
                begun.add(source)
                for batch, lines, offset in read_file(file, health, skip=int(before or 0)):
                    # A useless file gets no position, so that a second run fails as the first did.
                    if source and (before or batch.events or batch.ignored):
                        batch.positions, before = [Position(source, before, str(lines))], str(lines)
                    self.bytes_read = done + offset
                    yield batch
                if source and before:
                    yield Batch(positions=[Position(source, before, _DONE)])
            done = self.bytes_read = done + file.stat().st_size
        health.require_usable()


def _digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()[:32]
