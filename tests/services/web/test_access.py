"""Who gets in, and who does not."""

import re
import signal
import subprocess

import httpx
import pytest

from stance_services.web.guard import COOKIE, session
from stance_services.web.server import serving
from stream_stance.errors import StanceError
from stream_stance.settings.base import Secret
from stream_stance.settings.web import WebSettings
from stream_stance.store import scratch_store
from stream_stance.store.alerts import read_mutes
from tests.conftest import COMMAND

TOKEN = Secret("a-token-made-for-this-test")
BEARER = {"Authorization": f"Bearer {TOKEN}"}
MUTE = {"duration": "1d"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example:80"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ],
    ids=str,
)
def test_other_sites_can_neither_read_nor_write(site, unchanging, headers):
    for address in ("/", "/api/status", "/metrics"):
        response = site.get(address, headers=headers)
        assert response.status_code == 403
        assert "access-control-allow-origin" not in response.headers
    assert site.post("/api/mutes", json=MUTE, headers=headers).status_code == 403
    assert not read_mutes(unchanging, 0)


def test_what_a_plain_form_could_send_is_refused(site, unchanging):
    response = site.post("/api/mutes", content='{"duration": "1d"}', headers={"Content-Type": "text/plain"})
    assert response.status_code == 400
    assert not read_mutes(unchanging, 0)


def test_loopback_names_and_links_from_elsewhere_work(site):
    for host in ("localhost:9", "LOCALHOST", "[::1]:9"):
        assert site.get("/api/status", headers={"Host": host}).status_code == 200
    response = site.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert response.status_code == 200
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]
    assert "unsafe" not in response.headers["Content-Security-Policy"]


def test_beyond_loopback_a_good_token_is_needed():
    with pytest.raises(StanceError, match="needs a token"):
        WebSettings(host="0.0.0.0")
    with pytest.raises(StanceError, match="16 to 512"):
        WebSettings(host="0.0.0.0", token=Secret("short"))
    assert TOKEN not in repr(WebSettings(host="0.0.0.0", token=TOKEN))


def test_a_token_guards_all_but_the_health_check(store, serve):
    site = serve(store, token=TOKEN)
    for address in (
        "/",
        "/api/status",
        "/metrics",
        "/report",
        "/api/audit/labels.jsonl",
        "/api/openapi.json",
    ):
        assert site.get(address).status_code == 401
        assert site.get(address, headers={"Authorization": f"Bearer {TOKEN}x"}).status_code == 401
    assert site.post("/api/mutes", json=MUTE).status_code == 401
    assert site.get("/healthz").text == "ok\n"
    assert "stance_events_total" in site.get("/metrics", headers=BEARER | {"Host": "serve:8780"}).text
    assert site.get("/api/status", headers=BEARER | {"Origin": "https://other.example"}).status_code == 403


def test_signing_in_and_out(store, serve):
    site = serve(store, token=TOKEN)
    asked = site.get("/alerts?last=7d", headers={"Accept": "text/html"})
    assert asked.headers["Location"] == "/login?next=%2Falerts%3Flast%3D7d"
    assert site.post("/login", data={"token": "wröng"}).status_code == 401
    for wanted, sent_to in (("//other.example", "/"), ("/\\other.example", "/"), ("/alerts", "/alerts")):
        response = site.post("/login", data={"token": TOKEN, "next": wanted})
        assert response.headers["Location"] == sent_to
    assert "HttpOnly" in response.headers["Set-Cookie"]
    assert TOKEN not in response.headers["Set-Cookie"]
    assert site.get("/api/status").status_code == 200
    site.post("/logout")
    assert site.get("/api/status").status_code == 401
    for cookie in (session(TOKEN, 1), session("an-earlier-token", 2**32), "soon.x"):
        assert site.get("/api/status", headers={"Cookie": f"{COOKIE}={cookie}"}).status_code == 401


def test_a_port_in_use_is_explained(site, store):
    taken = WebSettings(port=site.base_url.port)
    with pytest.raises(StanceError, match=r"in use\. Set --port"), serving(store, taken):
        pass


def test_without_its_store_the_server_says_so(serve):
    with scratch_store() as store:
        site = serve(store)
    assert [site.get(address).status_code for address in ("/healthz", "/", "/api/status")] == [503] * 3


def test_serve_starts_on_an_empty_redis_and_stops_cleanly(store, redis_url, tmp_path, monkeypatch):
    store.redis.flushall()
    monkeypatch.setenv("STANCE_TOKEN", TOKEN)
    arguments = [*COMMAND, "serve", "--redis", redis_url, "--port", "0"]
    with subprocess.Popen(arguments, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://[\d.:]+", first := process.stderr.readline())[0]
            status = httpx.get(f"{address}/api/status", headers=BEARER, trust_env=False, timeout=60)
            assert status.json()["state"] == "empty"
        finally:
            process.send_signal(signal.SIGTERM)
        assert TOKEN not in first
        assert process.stderr.read() == ""
    assert process.returncode == 0
