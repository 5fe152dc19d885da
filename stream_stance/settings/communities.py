"""How the live communities are kept."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from stream_stance.errors import StanceError
from stream_stance.settings.base import Duration, Settings
from stream_stance.times import DAY, HOUR


class CommunitySettings(Settings, frozen=True):
    window: Annotated[
        Duration, Meta(description="How much recent event time the communities are computed from.")
    ] = Duration(60 * DAY)
    change_per_pass: Annotated[
        float,
        Meta(gt=0, le=1, description="The share of the window that must change before a pass is recorded."),
    ] = 0.1
    agreeing_passes: Annotated[
        int, Meta(ge=1, le=100, description="How many passes running must agree before a leader is moved.")
    ] = 3
    communities: Annotated[
        Path | None,
        Meta(description="Start from these communities: the saved output of `communities --json`."),
    ] = None
    fix_communities: Annotated[
        bool, Meta(description="Keep the communities of that file as they are, whatever the data says.")
    ] = False

    def __post_init__(self) -> None:
        if self.window < HOUR:
            raise StanceError("The window must be at least 1h.")
        if self.fix_communities and not self.communities:
            raise StanceError("--fix-communities needs a file to take them from: add --communities.")
        if self.communities and not self.communities.is_file():
            raise StanceError(f"There is no file {self.communities}. Save one with `communities --json`.")
