"""The pages in Chromium."""

import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from stream_stance.settings.base import Secret
from stream_stance.store.alerts import read_mutes, read_verdicts
from stream_stance.store.audit import read_labels
from tests.services.web.week import MARKUP, alert_of, every_page, fill

pytestmark = pytest.mark.browser

expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "These tests need chromium on the PATH."
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        yield browser


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        context.set_default_timeout(90_000)
        yield context.new_page()


def test_every_page_is_clean_self_contained_and_fits_a_phone(page, site, unchanging, tmp_path):
    complaints, requests = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.append(request.url))
    reports = {"period": "/report", "alert": f"/alerts/{alert_of(unchanging, 'campaign').id}/report"}
    for name, address in reports.items():
        (tmp_path / f"{name}.html").write_text(site.get(address).text)
    addresses = [f"{site.base_url}{address}" for address in every_page(unchanging)]
    page.set_viewport_size({"width": 360, "height": 740})
    for address in (*addresses, *(path.as_uri() for path in tmp_path.glob("*.html"))):
        page.goto(address)
        assert page.evaluate("[window.planted, document.images.length]") == [None, 0]
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address
        assert address.endswith("/api") or MARKUP in page.inner_text("main")
    assert not complaints
    assert all(request.startswith((str(site.base_url), tmp_path.as_uri())) for request in requests)
    with page.expect_download() as download:
        page.click("a[download$='.csv']")
    assert b'"start","end"' in download.value.path().read_bytes()


def test_the_overview_follows_the_store_and_answers_to_its_controls(page, store, serve):
    page.goto(str(serve(store).base_url))
    expect(page.get_by_text("Nothing has arrived yet")).to_be_visible()
    page.evaluate("window.neverReloaded = true")
    fill(store)
    expect(page.locator("#polarization .shape.polarization_shift").first).to_be_visible()
    assert page.evaluate("window.neverReloaded")
    expect(page.locator(".map .dot")).to_have_count(10)
    page.locator("#polarization .readout").nth(5).hover()
    expect(page.locator("#tip")).to_contain_text("quotes")

    page.get_by_role("link", name="Day", exact=True).click()
    page.get_by_role("searchbox").fill("#sanità")
    page.keyboard.press("Enter")
    expect(page.locator(".note").first).to_contain_text("mention #sanità")
    page.locator("#opposition a").first.click()
    expect(page.locator("h1")).to_contain_text(MARKUP)
    assert page.url.endswith("?last=24h&word=%23sanit%C3%A0")


def test_an_analyst_signs_in_judges_and_mutes(page, week, serve):
    token, alert = Secret("a-token-made-for-this-test"), alert_of(week, "campaign")
    page.goto(f"{serve(week, token=token).base_url}/alerts/{alert.id}")
    page.get_by_label("The token").fill(token)
    page.keyboard.press("Enter")
    page.wait_for_url(lambda url: "/login" not in url)  # and so for its script
    page.get_by_label("False alarm").check()
    page.get_by_label("Note").fill(MARKUP)
    page.get_by_role("button", name="Save verdict").click()
    expect(page.locator(".tag.verdict")).to_have_text("False alarm")
    expect(page.get_by_label("Note")).to_have_value(MARKUP)
    assert read_verdicts(week)[alert.id].note == MARKUP
    page.get_by_role("button", name="Mute this alert").click()
    expect(page.locator(".kicker").first).to_contain_text("Muted")
    page.get_by_role("button", name="Unmute").click()
    expect(page.locator(".kicker").first).not_to_contain_text("Muted")
    assert not read_mutes(week, 0)


def test_the_audit_by_mouse_and_keyboard(page, week, serve):
    page.goto(f"{serve(week).base_url}/audit")
    first = page.text_content("#quote")
    page.get_by_role("button", name="Against").click()
    expect(page.get_by_text("1 label so far")).to_be_visible()
    second = page.text_content("#quote")
    page.keyboard.press("f")
    expect(page.get_by_text("2 labels so far")).to_be_visible()
    assert [(quote.text, label.stance) for quote, label in read_labels(week)] == [
        (first, "against"),
        (second, "favor"),
    ]
    page.get_by_role("button", name="Undo").first.click()
    expect(page.locator("#quote")).to_have_text(second)


@contextmanager
def another_site(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def test_a_page_from_another_origin_gets_nothing(page, store, serve, tmp_path):
    address = str(serve(store).base_url)
    attempts = """address => Promise.allSettled([
        fetch(`${address}/api/status`).then(response => response.text()),
        fetch(`${address}/api/mutes`, {method: "POST", mode: "no-cors", body: '{"duration": "1d"}'}),
        fetch(`${address}/api/mutes`,
              {method: "POST", headers: {"Content-Type": "application/json"}, body: '{"duration": "1d"}'}),
    ]).then(outcomes => outcomes.map(outcome => outcome.status))"""
    with another_site(tmp_path) as elsewhere:
        page.goto(elsewhere)
        assert page.evaluate(attempts, address) == ["rejected"] * 3
    assert not read_mutes(store, 0)
    page.goto(address)
    assert page.evaluate(attempts, address) == ["fulfilled"] * 3
    assert read_mutes(store, 0)
