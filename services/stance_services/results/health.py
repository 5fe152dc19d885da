"""Whether data is flowing, how far analysis has come, and what is still warming up."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from stance_services.demo.state import is_simulated
from stance_services.results.snapshot import Snapshot
from stream_stance.signals.alerts import AlertKind
from stream_stance.store.alerts import read_readiness
from stream_stance.store.status import Counts, read_counts
from stream_stance.times import HOUR, moment

State = Literal["empty", "reading", "live", "replaying", "recorded"]

_JUST_NOW = 20


class Health(Struct, frozen=True):
    """`state` is empty, reading (nothing is analysed yet), live (analysed to within the hour), replaying
    (working through the past) or recorded (an archive, or a stream that has stopped).

    `warm_up` runs from 0 to 1 for each kind of alert, which cannot fire before 1.
    """

    state: State
    simulated: bool
    analysed_until: datetime | None
    published: datetime | None
    warm_up: dict[AlertKind, float]
    leaders: int
    counts: Counts


def read_health(snapshot: Snapshot) -> Health:
    store, progress = snapshot.store, snapshot.progress
    counts, ready = read_counts(store), read_readiness(store)
    state: State
    if not progress.until:
        state = "reading" if counts.read else "empty"
    elif abs(snapshot.now - progress.until) < HOUR:
        state = "live"
    else:
        state = "replaying" if snapshot.now - (progress.published or 0) < _JUST_NOW else "recorded"
    return Health(
        state=state,
        simulated=is_simulated(store),
        analysed_until=moment(progress.until) if progress.until else None,
        published=moment(int(progress.published)) if progress.published else None,
        warm_up={
            AlertKind.SURGE: ready.surges,
            AlertKind.CAMPAIGN: ready.campaigns,
            AlertKind.SHIFT: ready.shifts,
        },
        leaders=len(snapshot.roster.leaders),
        counts=counts,
    )
