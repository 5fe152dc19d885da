"""Which alerts someone should hear of now. An alert in old data is history, and a muted one is known."""

from stream_stance.signals.alerts import Alert
from stream_stance.store import Store
from stream_stance.store.alerts import muted_until, read_alerts, read_firing, read_mutes
from stream_stance.store.progress import read_progress
from stream_stance.times import HOUR

RECENT = 6 * HOUR


def current_alerts(store: Store, now: float) -> list[Alert]:
    """Those firing, if analysis is near the present, and those seen lately, though they may be over."""
    alerts = {alert.id: alert for alert in read_alerts(store, now - RECENT, now + HOUR)}
    if abs(now - (read_progress(store).until or 0)) < RECENT:
        alerts |= {alert.id: alert for alert in read_firing(store)}
    mutes = read_mutes(store, now)
    return [alert for alert in alerts.values() if muted_until(alert, mutes) is None]
