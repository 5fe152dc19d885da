"""How the live communities are kept."""

from typing import Annotated

from msgspec import Meta

from stream_stance.settings.base import Duration, Settings
from stream_stance.times import DAY


class CommunitySettings(Settings, frozen=True):
    window: Annotated[
        Duration, Meta(description="How much recent event time the communities are computed from.")
    ] = Duration(60 * DAY)
