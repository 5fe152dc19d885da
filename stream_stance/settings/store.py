"""Where the state lives."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from stream_stance.settings.base import Secret, Settings


class StoreSettings(Settings, frozen=True):
    state: Annotated[Path, Meta(description="Folder for the embedded Redis server and its data.")] = Path(
        ".stream-stance"
    )
    redis: Annotated[
        Secret | None,
        Meta(description="Use this Redis instead: redis://HOST:PORT/DB, rediss:// for TLS, or unix://PATH."),
    ] = None
    redis_password: Annotated[Secret | None, Meta(description="Password for that Redis.")] = None
    redis_ca: Annotated[
        Path | None, Meta(description="Certificate authority for a rediss:// server, if not a public one.")
    ] = None
