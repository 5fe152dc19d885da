"""Finds a Redis or Valkey server, and installs programs from conda-forge in the user's cache."""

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
    name = name or "valkey-server"
    if name not in _RELEASES:
        raise StanceError(f"This state was written by an unknown server, {name!r}.")
    return installed(name, _RELEASES[name], "Put redis-server or valkey-server on PATH, or pass --redis URL.")


def installed(name: str, releases: str, cure: str = "It needs a connection to conda-forge.") -> Path:
    """The program `name` from conda-forge's package of that name, fetched on first use."""
    cache = user_cache_path("stream-stance", ensure_exists=True)
    prefix = cache / name
    with FileLock(cache / f"{name}.lock"):
        if not (prefix / "complete").exists():
            log.info("Installing %s from conda-forge in %s (once).", name, prefix)
            try:
                asyncio.run(_fetch(f"{name} {releases}", prefix, cache / "packages"))
            except Exception as error:  # py-rattler's errors share no base class
                raise StanceError(
                    f"Could not install {name} ({str(error).splitlines()[0]}). {cure}"
                ) from None
            (prefix / "complete").touch()
    return prefix / "bin" / name


async def _fetch(requirement: str, prefix: Path, cache: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"], [requirement], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, cache_dir=cache, show_progress=False)
