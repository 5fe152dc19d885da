"""Files and pipes of JSON Lines, as batches."""

import gzip
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from io import BufferedIOBase
from pathlib import Path

from stream_stance.errors import BadRecord, StanceError
from stream_stance.events import Batch, Rejected
from stream_stance.formats.health import Health
from stream_stance.formats.records import MAX_RECORD_BYTES, decode_record

_BLOCK_BYTES = 256 << 10
_KEPT_BYTES = 16 << 10


def list_files(paths: Iterable[Path]) -> list[Path]:
    """The files named, and those under the folders named, hidden ones apart."""
    files = []
    for path in paths:
        if not path.exists():
            raise StanceError(f"{path}: no such file or folder.")
        if not path.is_dir():
            files.append(path)
            continue
        inside = [
            file
            for file in sorted(path.rglob("*"))
            if file.is_file() and not any(part.startswith(".") for part in file.relative_to(path).parts)
        ]
        if not inside:
            raise StanceError(f"{path} holds no files.")
        files += inside
    return files


def read_file(path: Path, health: Health, skip: int = 0) -> Iterator[tuple[Batch, int, int]]:
    """Each batch after the first `skip` lines, with the lines and the file's bytes read so far."""
    with path.open("rb") as raw:
        file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        try:
            for batch, lines in _batches(file.read, str(path), health, skip):
                yield batch, lines, raw.tell()
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise StanceError(f"{path} is damaged or cut short: {error}") from None


def read_stream(stream: BufferedIOBase, name: str) -> Iterator[Batch]:
    """Whatever has arrived, as soon as it has."""
    health = Health()
    for batch, _ in _batches(stream.read1, name, health, 0):
        yield batch
    health.require_usable()


def _batches(
    read: Callable[[int], bytes], name: str, health: Health, skip: int
) -> Iterator[tuple[Batch, int]]:
    number = 0
    for lines in _blocks_of_lines(read):
        if number == 0:
            lines[0] = lines[0].removeprefix(BOM_UTF8)
        first, number = number, number + len(lines)
        if number <= skip:
            continue
        batch = Batch()
        for line, record in enumerate(lines[max(skip - first, 0) :], max(skip, first) + 1):
            try:
                batch.events += decode_record(record)
                health.streak = 0
            except BadRecord as bad:
                if record.strip():
                    raw = record[:_KEPT_BYTES].decode(errors="replace")
                    batch.rejected.append(Rejected(name, line, bad.reason, str(bad), raw))
                    if stop := health.reject(batch.rejected[-1]):
                        yield batch, line
                        raise stop from None
        health.usable |= bool(batch.events or batch.ignored)
        yield batch, number


def _blocks_of_lines(read: Callable[[int], bytes]) -> Iterator[list[bytes]]:
    """Of a line past the limit, only enough is held to show that it is."""
    unfinished = bytearray()
    while block := read(_BLOCK_BYTES):
        *lines, rest = block.split(b"\n")
        if lines:
            lines[0] = bytes(unfinished) + lines[0]
            unfinished.clear()
            yield lines
        if len(unfinished) <= MAX_RECORD_BYTES:
            unfinished += rest
    if unfinished:
        yield [bytes(unfinished)]
