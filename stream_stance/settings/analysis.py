"""All the settings that analysis takes."""

from dataclasses import dataclass, field

from stream_stance.settings.communities import CommunitySettings
from stream_stance.settings.retention import RetentionSettings


@dataclass(frozen=True)
class AnalysisSettings:
    communities: CommunitySettings = field(default_factory=CommunitySettings)
    retention: RetentionSettings = field(default_factory=RetentionSettings)
