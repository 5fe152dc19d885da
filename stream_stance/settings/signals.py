"""How readily alerts fire, and how much the detectors remember."""

from typing import Annotated

from msgspec import Meta

from stream_stance.errors import StanceError
from stream_stance.settings.base import Duration, Settings
from stream_stance.times import DAY, HOUR


class SignalSettings(Settings, frozen=True):
    false_campaigns: Annotated[
        float, Meta(gt=0, le=1000, description="Budget of false campaign alerts a fortnight.")
    ] = 0.2
    false_surges: Annotated[
        float, Meta(gt=0, le=1000, description="Budget of false hostile surges a fortnight.")
    ] = 1.0
    false_shifts: Annotated[
        float, Meta(gt=0, le=1000, description="Budget of false polarization shifts a fortnight.")
    ] = 0.5
    min_group: Annotated[
        int, Meta(ge=4, description="The fewest accounts that can be called a campaign.")
    ] = 6
    min_surge: Annotated[
        int, Meta(ge=5, description="The fewest accounts against a leader that can be called a surge.")
    ] = 25
    min_shift: Annotated[
        float, Meta(ge=0, le=2, description="The smallest change in the raw affective gap that is reported.")
    ] = 0.1
    warm_up: Annotated[Duration, Meta(description="How much data the detectors need before any alert.")] = (
        Duration(3 * DAY)
    )
    detector_memory: Annotated[
        Duration, Meta(description="How far back the detectors look for norms and for earlier meetings.")
    ] = Duration(14 * DAY)
    detector_quotes: Annotated[
        int, Meta(ge=1000, description="The most quotes that the detectors hold. The oldest hours go first.")
    ] = 500_000
    bucket: Annotated[
        Duration, Meta(description="The width of one point in the polarization series: 1h, 2h, 3h, 4h or 6h.")
    ] = Duration(3 * HOUR)

    def __post_init__(self) -> None:
        if self.bucket not in (HOUR, 2 * HOUR, 3 * HOUR, 4 * HOUR, 6 * HOUR):
            raise StanceError(f"bucket is {self.bucket}. It must be 1h, 2h, 3h, 4h or 6h.")
        if self.warm_up < DAY:
            raise StanceError(f"warm-up is {self.warm_up}. It must be at least 1d, to see a daily cycle.")
        if self.detector_memory < self.warm_up:
            raise StanceError(
                f"detector-memory ({self.detector_memory}) must be at least warm-up ({self.warm_up})."
            )
