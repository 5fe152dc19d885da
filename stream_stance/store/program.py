"""Finds a Redis or Valkey server program, installing one in the user's cache if there is none."""

import asyncio
import logging
import shutil
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from stream_stance.errors import StanceError

log = logging.getLogger(__name__)

_RELEASES = {"redis-server": ">=8,<9", "valkey-server": ">=9,<10"}


def find_server(name: str | None = None) -> Path:
    """The program `name`, or either kind. The two cannot read each other's newer files."""
    for candidate in [name] if name else _RELEASES:
        if found := shutil.which(candidate):
            return Path(found)
    return _install(name or "valkey-server")


def _install(name: str) -> Path:
    if name not in _RELEASES:
        raise StanceError(f"This state was written by an unknown server, {name!r}.")
    cache = user_cache_path("stream-stance", ensure_exists=True)
    prefix = cache / name
    with FileLock(cache / f"{name}.lock"):
        if not (prefix / "complete").exists():
            log.info("Installing %s from conda-forge in %s (once).", name, prefix)
            try:
                asyncio.run(_fetch(f"{name} {_RELEASES[name]}", prefix, cache / "packages"))
            except Exception as error:  # py-rattler's errors share no base class
                raise StanceError(
                    f"Could not install {name} ({str(error).splitlines()[0]}). "
                    "Put redis-server or valkey-server on PATH, or pass --redis URL."
                ) from None
            (prefix / "complete").touch()
    return prefix / "bin" / name


async def _fetch(requirement: str, prefix: Path, cache: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"], [requirement], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, cache_dir=cache, show_progress=False)
