"""All the settings that analysis takes."""

from dataclasses import dataclass, field

from stream_stance.settings.communities import CommunitySettings
from stream_stance.settings.network import NetworkSettings
from stream_stance.settings.retention import RetentionSettings
from stream_stance.settings.signals import SignalSettings


@dataclass(frozen=True)
class AnalysisSettings:
    communities: CommunitySettings = field(default_factory=CommunitySettings)
    network: NetworkSettings = field(default_factory=NetworkSettings)
    signals: SignalSettings = field(default_factory=SignalSettings)
    retention: RetentionSettings = field(default_factory=RetentionSettings)
