import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from msgspec.structs import replace

from stance_services.notifications import Notifier
from stream_stance.errors import StanceError
from stream_stance.signals.alerts import AlertKind
from stream_stance.store.alerts import Mute, add_mute
from stream_stance.store.outbox import count_pending
from stream_stance.times import DAY, HOUR
from tests.alerting import publish, surge
from tests.builders import START, pipeline_for


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        broken = self.path in self.server.broken
        if not broken:
            self.server.received.append((self.path, message["title"]))
        self.send_response(500 if broken else 200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def webhook(store):
    pipeline_for(store, ["<!channel> @here"])
    with HTTPServer(("127.0.0.1", 0), Webhook) as server:
        server.received, server.broken = [], set()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def deliver(store, webhook, now, paths=("/a",)):
    """As a process that has just started would."""
    Notifier(
        store, [f"json://127.0.0.1:{webhook.server_port}{path}" for path in paths], lambda: now
    ).deliver()


TITLE = "Hostile surge against ‹!channel› ＠here"


def test_an_episode_is_announced_once_and_so_is_its_end(store, webhook):
    publish(store, alert := surge(START), until=START)
    for _ in range(2):
        deliver(store, webhook, START + 60)
    publish(store, replace(alert, resolved=START + 3 * HOUR), until=START + DAY)
    for _ in range(2):
        deliver(store, webhook, START + DAY)
    assert webhook.received == [("/a", TITLE), ("/a", f"Over: {TITLE}")]


def test_a_failed_service_is_retried_after_a_restart_and_the_others_hear_once(store, webhook):
    publish(store, surge(START), until=START)
    webhook.broken = {"/a"}
    for late in (0, 100, DAY):
        deliver(store, webhook, START + late, ["/a", "/b"])
    assert (webhook.received, count_pending(store)) == ([("/b", TITLE)], 1)
    webhook.broken = set()
    deliver(store, webhook, START + DAY + HOUR, ["/a", "/b"])
    assert (webhook.received[1:], count_pending(store)) == ([("/a", TITLE)], 0)


def test_old_data_notifies_nobody(store, webhook):
    publish(store, surge(START), until=START)
    deliver(store, webhook, START + DAY)
    assert (webhook.received, count_pending(store)) == ([], 0)


def test_a_mute_holds_until_it_expires(store, webhook):
    publish(store, surge(START), until=START)
    add_mute(store, Mute(until=START + HOUR, kind=AlertKind.SURGE))
    deliver(store, webhook, START)
    assert webhook.received == []
    deliver(store, webhook, START + HOUR + 1)
    assert webhook.received == [("/a", TITLE)]


def test_a_bad_address_is_refused_without_being_shown(store, caplog):
    with pytest.raises(StanceError, match="Address 1") as error:
        Notifier(store, ["nonsense://hunter2"])
    assert "hunter2" not in str(error.value) + caplog.text
