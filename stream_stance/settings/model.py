"""Which model reads the quotes, and on how many cores."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from stream_stance.settings.base import Settings


class ModelSettings(Settings, frozen=True):
    model: Annotated[
        Path | None, Meta(description="A model folder made by `export`. The default is the bundled model.")
    ] = None
    threads: Annotated[
        Annotated[int, Meta(ge=1, le=1024)] | None,
        Meta(description="Threads for the model. The default is every core that this process may use."),
    ] = None
