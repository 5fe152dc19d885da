"""Sends alerts to Slack, mail or a webhook. Delivery is at least once, and in order for each service."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import apprise

from stance_services.terminal import plain
from stream_stance.errors import StanceError, Unavailable
from stream_stance.news import current_alerts
from stream_stance.signals.alerts import Alert
from stream_stance.signals.summary import explanation, headline
from stream_stance.store import Store, outbox
from stream_stance.store.alerts import muted_until, read_alert, read_mutes
from stream_stance.store.connection import reaching
from stream_stance.store.leaders import leader_namer
from stream_stance.times import DAY, rfc3339

log = logging.getLogger(__name__)

_POLL_SECONDS = 2.0
_LONGEST_PAUSE = 600
_GIVE_UP = 7 * DAY
# A leader chooses their own display name, and could have it ping a whole channel or pose as a link.
_INERT = str.maketrans("<>@[]", "‹›＠()")


class Notifier:
    def __init__(
        self, store: Store, addresses: Sequence[str], clock: Callable[[], float] = time.time
    ) -> None:
        logging.getLogger("apprise").disabled = True  # its messages may quote an address
        self._store = store
        self._clock = clock
        self._services: dict[str, apprise.Apprise] = {}
        for number, address in enumerate(addresses, 1):
            service = apprise.Apprise()
            if not service.add(str(address)):
                raise StanceError(f"Address {number} of --notify is not one that Apprise understands.")
            self._services[store.account_hash(address).hex()] = service

    def deliver(self) -> None:
        """Queue what is new, and try what is due."""
        store, now = self._store, self._clock()
        followed = (read_alert(store, alert_id) for alert_id in outbox.open_announcements(store))
        for alert in (*current_alerts(store, now), *(one for one in followed if one and not one.firing)):
            outbox.announce(store, alert, self._services, now)
        held: set[str] = set()
        for notice, due in outbox.pending(store):
            if now - notice.queued > _GIVE_UP:
                log.warning("Gave up notifying about %s after a week.", notice.alert)
                outbox.settle(store, notice)
            elif notice.service in held or notice.service not in self._services or due > now:
                held.add(notice.service)
            elif self._send(notice, now):
                outbox.settle(store, notice)
            else:
                held.add(notice.service)
                outbox.postpone(store, notice, now + min((now - notice.queued) / 2, _LONGEST_PAUSE))
                number = list(self._services).index(notice.service) + 1
                log.warning(
                    "Could not notify address %d about %s. It will be tried again.", number, notice.alert
                )

    def _send(self, notice: outbox.Notice, now: float) -> bool:
        alert = read_alert(self._store, notice.alert)
        if alert is None or muted_until(alert, read_mutes(self._store, now)):
            return True
        title, body = self._words(alert, notice.firing)
        kind = apprise.NotifyType.WARNING if notice.firing else apprise.NotifyType.INFO
        service = self._services[notice.service]
        return bool(service.notify(body, title, notify_type=kind, body_format=apprise.NotifyFormat.TEXT))

    def _words(self, alert: Alert, firing: bool) -> tuple[str, str]:
        namer = leader_namer(self._store)

        def name(leader: int) -> str:
            return plain(namer(leader)).translate(_INERT)

        title = headline(alert, name) if firing else f"Over: {headline(alert, name)}"
        return title, f"{explanation(alert, name)}\nFirst raised at {rfc3339(alert.time)}. Alert {alert.id}."


@contextmanager
def notifying(store: Store, addresses: Sequence[str]) -> Iterator[None]:
    """Deliver in a thread while the block runs, and once more when it has ended well."""
    notifier, stopping = Notifier(store, addresses), threading.Event()

    def run() -> None:
        while not stopping.wait(_POLL_SECONDS):
            with suppress(Unavailable), reaching(store.where):  # ingestion reports an outage
                notifier.deliver()

    thread = threading.Thread(target=run, name="notifications", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()
    notifier.deliver()
