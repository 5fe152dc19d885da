"""Files as a source: resumable, and in any time order."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from stream_stance.errors import StanceError
from stream_stance.events import Batch, Position
from stream_stance.formats import Health, read_batches
from stream_stance.formats.blocks import UnknownFormat
from stream_stance.formats.event_csv import parse_mapping
from stream_stance.settings.inputs import InputSettings

_DONE = "done"


class Archive:
    """Some files, folders and pipes. `size` and `bytes_read` are for showing progress.

    A file in a folder that is in no known format, such as a README, is passed over with a warning.
    """

    def __init__(self, paths: Iterable[Path], settings: InputSettings | None = None) -> None:
        self._named = list(paths)
        self._settings = settings or InputSettings()
        parse_mapping(self._settings.columns)  # so that a mistake in it shows before anything is read
        self._digests: dict[Path, str] = {}
        self._drained: set[Path] = set()
        self.files = [file for path in self._named for file in _files_at(path)]
        self.size = sum(file.stat().st_size for file in self.files)
        self.bytes_read = 0
        self.finished_earlier: list[Path] = []

    def batches(
        self, position: Callable[[str], str] | None = None, scope: str = "", *, quiet: bool = False
    ) -> Iterator[Batch]:
        """Every batch, or with `position` those not yet stored, each carrying its own position.

        A file is known by its content, the settings and `scope`, so under another roster it is read again.
        Raises at the end if no record was usable.
        """
        health, done, begun, unknown = Health(quiet=quiet), 0, set(), 0
        self.finished_earlier = []
        for file in self.files:
            source = self.source_name(file, scope) if position and file.is_file() else None
            before = position(source) if position and source else ""
            health.usable |= bool(before)
            if before == _DONE or (source and source in begun):
                self.finished_earlier.append(file)
            else:
                begun.add(source)
                try:
                    for batch, place, offset in self._read(file, health, int(before or 0)):
                        # A useless file gets no position, so that a second run fails as the first did.
                        if source and (before or (batch.events and health.usable)):
                            batch.positions, before = [Position(source, before, str(place))], str(place)
                        self.bytes_read = done + offset
                        yield batch
                except UnknownFormat as error:
                    unknown += 1
                    if file in self._named or unknown == len(self.files):
                        raise StanceError(f"No record was usable: {error}") from None
                    health.warn(f"Passed over: {error}" if _is_data(file) else f"Passed over {file}.")
                if source and before:
                    yield Batch(positions=[Position(source, before, _DONE)])
            done = self.bytes_read = done + file.stat().st_size
        health.finish()

    def look_ahead(self, position: Callable[[str], str], scope: str) -> Iterator[Batch]:
        """The batches of the files still to be stored whose first records carry handles. Pipes are spared."""
        for file in self.files:
            if file.is_file() and position(self.source_name(file, scope)) != _DONE:
                with suppress(StanceError):  # the real reading reports it, having stored what came before
                    has_handles = False
                    for batch, _, _ in self._read(file, Health(quiet=True), 0):
                        has_handles = has_handles or any(
                            getattr(event, "handle", None) or getattr(event, "ref_handle", None)
                            for event in batch.events
                        )
                        if batch.events and not has_handles:
                            break
                        yield batch

    def _read(self, file: Path, health: Health, skip: int) -> Iterator[tuple[Batch, int, int]]:
        if (file.suffix == ".md" or file.stem.lower() == "readme") and file not in self._named:
            raise UnknownFormat(f"{file} is prose.")  # any records in it are examples
        regular = file.is_file()
        if not regular:
            if file in self._drained:
                raise StanceError(
                    f"{file} is a pipe, and picking leaders has used it up. Pass --leaders FILE."
                )
            self._drained.add(file)
        with file.open("rb") as raw:
            for batch, place in read_batches(raw, str(file), self._settings, health, skip=skip):
                yield batch, place, raw.tell() if regular else 0

    def source_name(self, file: Path, scope: str) -> str:
        """Changes with the file's content and the settings, and not when the file is moved."""
        if file not in self._digests:
            with file.open("rb") as content:
                digest = hashlib.file_digest(content, "sha256")
            digest.update(msgspec.json.encode(self._settings))
            self._digests[file] = digest.hexdigest()[:32]
        return f"file:{self._digests[file]}:{scope}"


def _files_at(path: Path) -> list[Path]:
    """The file named, or those under the folder named, hidden ones apart."""
    if not path.exists():
        raise StanceError(f"{path}: no such file or folder.")
    if not path.is_dir():
        return [path]
    inside = [
        file
        for file in sorted(path.rglob("*"))
        if file.is_file() and not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]
    if not inside:
        raise StanceError(f"{path} holds no files.")
    return inside


def _is_data(file: Path) -> bool:
    """Whether its owner may well have expected it to be read, and is owed the reason."""
    return not {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".zip", ".xlsx", ".tar"}.isdisjoint(
        file.suffixes
    )
