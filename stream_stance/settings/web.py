"""Where the metrics are served."""

from typing import Annotated

from msgspec import Meta

from stream_stance.settings.base import Settings


class WebSettings(Settings, frozen=True):
    port: Annotated[int, Meta(ge=0, le=65_535, description="Port to listen on; 0 picks a free one.")] = 8780
