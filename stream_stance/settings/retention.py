"""How long follower-level data is kept."""

from typing import Annotated

from msgspec import Meta

from stream_stance.errors import StanceError
from stream_stance.settings.base import Duration, Settings
from stream_stance.times import HOUR


class RetentionSettings(Settings, frozen=True):
    retention: Annotated[
        Duration | None,
        Meta(
            description="Erase followers' events and texts this long before the latest analysed event, and "
            "refuse older ones. Series and alerts stay. The default keeps everything."
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.retention is not None and self.retention < HOUR:
            raise StanceError("A retention must be at least 1h. Leave it out to keep everything.")
