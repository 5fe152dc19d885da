"""All the settings that analysis takes."""

from dataclasses import dataclass, field

from stream_stance.settings.communities import CommunitySettings


@dataclass(frozen=True)
class AnalysisSettings:
    communities: CommunitySettings = field(default_factory=CommunitySettings)
