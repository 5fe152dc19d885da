"""A study's folder, which remembers what each step was made from."""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import msgspec
from filelock import FileLock, Timeout

from stance_offline.weak.files import private_file
from stream_stance.errors import StanceError

log = logging.getLogger(__name__)

T = TypeVar("T")

_MARKS = ".steps"


def digest(*inputs: object) -> str:
    return sha256(msgspec.json.encode(inputs)).hexdigest()


class Steps:
    """A step is a subfolder. `key` is a digest of all that its content depends on."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def stale(self, name: str, key: str) -> bool:
        """Whether the step holds work done on other inputs."""
        mark = self.root / _MARKS / name
        return (self.root / name).exists() and not (mark.exists() and mark.read_text() == key)

    def folder(self, name: str, key: str) -> Path:
        """The step's folder, removed first if it is stale. It need not exist."""
        if self.stale(name, key):
            log.info("The inputs of %s have changed, so it is made again.", self.root / name)
            shutil.rmtree(self.root / name)
        _write(self.root / _MARKS / name, key.encode())
        return self.root / name


@contextmanager
def opened(root: Path) -> Iterator[Steps]:
    """Make or take up a study's folder, for this process alone."""
    if not (root / _MARKS).exists():
        if root.exists() and any(root.iterdir()):
            raise StanceError(f"{root} holds other files, and is not a study. Choose another --out.")
        (root / _MARKS).mkdir(parents=True, exist_ok=True)
        root.chmod(0o700)
        (root / ".gitignore").write_text("*\n")
    try:
        held = FileLock(root / _MARKS / "lock").acquire(timeout=0)
    except Timeout:
        raise StanceError(f"Another process is running the study in {root}.") from None
    with held:
        yield Steps(root)


def kept(path: Path, kind: type[T], make: Callable[[], T]) -> T:
    """What `path` holds, made and saved first if it is not there."""
    if not path.exists():
        _write(path, msgspec.msgpack.encode(made := make()))
        return made
    try:
        return msgspec.msgpack.decode(path.read_bytes(), type=kind)
    except msgspec.DecodeError:
        raise StanceError(f"{path} is damaged, or from another release. Delete it, and run again.") from None


def _write(path: Path, content: bytes) -> None:
    partial = private_file(path.with_suffix(".partial"))
    partial.write_bytes(content)
    partial.replace(path)
