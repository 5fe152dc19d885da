"""A file or pipe, plain or compressed, as blocks of bytes."""

import bz2
import gzip
import io
import lzma
import sys
import zlib
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from pathlib import Path

from stream_stance.errors import StanceError
from stream_stance.formats.fields import MAX_RECORD_BYTES

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BLOCK_BYTES = 256 << 10

_LONG_WINDOWS: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}  # as `zstd --long=31` needs
_UNREADABLE = {
    (
        BOM_UTF16_LE,
        BOM_UTF16_BE,
    ): 'is UTF-16, not UTF-8 text. Save it again as UTF-8 (in Excel, "CSV UTF-8").',
    (
        b"PK\x03\x04",
        b"\xd0\xcf\x11\xe0",
    ): 'is a workbook or a zip file. Save it as "CSV UTF-8", or unpack it.',
    (b"PAR1", b"SQLite format"): "is Parquet or SQLite. Export it as JSON Lines or CSV.",
}


class UnknownFormat(StanceError):
    """The file as a whole is not something that we read."""


class Blocks:
    """The content without its byte-order mark, once. If it ends early, `damage` then says why.

    A `live` stream's bytes are handed on as they come. Otherwise blocks are filled first.
    """

    def __init__(self, stream: io.BufferedIOBase, name: str, *, live: bool = False) -> None:
        self.damage: str | None = None
        self._stream, self._name, self._live = stream, name, live

    def __iter__(self) -> Iterator[bytes]:
        blocks = self._blocks()
        first = next(blocks, b"")
        for marks, problem in _UNREADABLE.items():
            if first.startswith(marks):
                raise UnknownFormat(f"{self._name} {problem}")
        if first[257:263] in (b"ustar\0", b"ustar "):
            raise UnknownFormat(f"{self._name} is a tar archive. Unpack it, and name the folder.")
        if first := first.removeprefix(BOM_UTF8):
            yield first
        yield from blocks

    def _blocks(self) -> Iterator[bytes]:
        stream, pending = _decompressed(self._stream), bytearray()
        try:
            while piece := stream.read1(BLOCK_BYTES):  # `read` would drop what it had when it met damage
                pending += piece
                if self._live or len(pending) >= BLOCK_BYTES:
                    yield bytes(pending)
                    pending.clear()
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            if isinstance(error, OSError) and error.errno:
                raise
            self.damage = str(error)
        if pending:
            yield bytes(pending)


def read_whole(path: Path) -> Iterator[bytes]:
    """The blocks of a file that is of no use in part."""
    with path.open("rb") as file:
        blocks = Blocks(file, str(path))
        yield from blocks
    if blocks.damage:
        raise StanceError(f"{path} is damaged or cut short: {blocks.damage}.")


def split_lines(blocks: Iterable[bytes], *, at_returns: bool = False) -> Iterator[list[bytes]]:
    """The lines of each block. Of a line past the limit, only enough is held to show that it is.

    With `at_returns` a carriage return ends a line too, and lines keep their endings, as CSV needs.
    """
    unfinished = bytearray()
    for block in blocks:
        if at_returns:
            lines = block.splitlines(keepends=True)
            rest = b"" if block.endswith(b"\n") else lines.pop()
            if unfinished.endswith(b"\r") and not block.startswith(b"\n"):
                lines.insert(0, b"")
        else:
            *lines, rest = block.split(b"\n")
        if lines:
            lines[0] = bytes(unfinished) + lines[0]
            unfinished.clear()
            yield lines
        if len(unfinished) <= MAX_RECORD_BYTES:
            unfinished += rest
    if unfinished:
        yield [bytes(unfinished)]


def _decompressed(stream: io.BufferedIOBase) -> io.BufferedIOBase:
    magic = stream.read(4)
    whole = _Rejoined(magic, stream)
    if magic.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=whole)
    if magic.startswith(b"BZh"):
        return bz2.BZ2File(whole)
    if magic == b"\xfd7zX":
        return lzma.LZMAFile(whole)  # type: ignore[arg-type]
    if magic in (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"):  # the second is how pzstd begins
        return zstd.ZstdFile(whole, options=_LONG_WINDOWS)
    return whole


class _Rejoined(io.BufferedIOBase):
    """A stream with the bytes put back that were read to identify it, since a pipe cannot rewind."""

    def __init__(self, head: bytes, rest: io.BufferedIOBase) -> None:
        self._head, self._rest = head, rest

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            size = BLOCK_BYTES
        head, self._head = self._head[:size], self._head[size:]
        return head + self._rest.read(size - len(head))

    def read1(self, size: int = -1) -> bytes:
        head, self._head = self._head, b""
        return head + self._rest.read1(size)
