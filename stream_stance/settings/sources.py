"""What is monitored, and how long a live source is waited for."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from stream_stance.settings.base import Duration, Settings
from stream_stance.settings.bluesky import BlueskySettings
from stream_stance.settings.inputs import InputSettings


class RosterSettings(Settings, frozen=True):
    leaders: Annotated[
        Path | None,
        Meta(
            description="The roster: a CSV with an id column. Without it the stored roster is used, or the "
            "500 accounts with the widest repost audience in the files."
        ),
    ] = None


class LiveSettings(Settings, frozen=True):
    lateness: Annotated[
        Duration, Meta(description="How long a live source's events may lag before their time is analysed.")
    ] = Duration(120)


@dataclass(frozen=True)
class SourceSettings:
    roster: RosterSettings = field(default_factory=RosterSettings)
    inputs: InputSettings = field(default_factory=InputSettings)
    live: LiveSettings = field(default_factory=LiveSettings)
    bluesky: BlueskySettings = field(default_factory=BlueskySettings)
