import csv
import io
import re
import subprocess
import sys
from base64 import b64decode
from zipfile import ZipFile

import networkx as nx

from stance_services.results.snapshot import Results
from stance_services.web.report import alert_report
from stream_stance.store.alerts import Judgment, Verdict, set_verdict
from stream_stance.store.retention import age_out
from tests.services.web.week import FORMULA, SPOKEN, alert_of, quotes, sides, world


def attachments(html):
    found = re.findall(r'download="([^"]+)" href="data:[^,]+,([^"]*)"', html)
    files = {name: b64decode(data) for name, data in found}
    with ZipFile(io.BytesIO(files.pop("graphs.zip"))) as graphs:
        return files | {name: graphs.read(name) for name in graphs.namelist()}


def rows(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def everything(html):
    return re.sub(r"base64,[^\"]*", "", html) + "".join(data.decode() for data in attachments(html).values())


def test_a_period_with_its_files(week, redis_url, cli, tmp_path):
    cli("report", "--redis", redis_url, "--since", "2026-03-05", "--out", "out")
    html = (tmp_path / "out/report.html").read_text()
    files = attachments(html)
    assert files == {
        path.name: path.read_bytes() for path in (tmp_path / "out").iterdir() if path.suffix != ".html"
    }
    expected = sides(quote for quote in quotes() if quote.time.day >= 5)
    for name in ("series.csv", "leaders.csv"):
        assert {side: sum(int(row[side]) for row in rows(files[name])) for side in expected} == expected
    assert len(nx.read_gexf(io.BytesIO(files["repost.gexf"]))) == 10
    cells = [
        cell for name in files if name.endswith(".csv") for row in rows(files[name]) for cell in row.values()
    ]
    assert any(cell.startswith(f"'{FORMULA}") for cell in cells)
    assert not any(cell.startswith(FORMULA) for cell in cells)
    assert not re.search(f"citizen|{SPOKEN}|u-[0-9a-f]{{16}}", everything(html))


def test_a_shared_report_gives_no_way_to_find_a_follower(week, serve):
    site = serve(week)
    for kind in ("surge", "shift", "campaign"):
        alert = alert_of(week, kind)
        set_verdict(week, alert.id, Verdict(Judgment.CONFIRMED, 0, "I rang citizen7"))
        html = site.get(f"/alerts/{alert.id}/report").text
        assert not re.search(f"citizen|{SPOKEN}|bsky|did:plc", everything(html))
        assert {address[:5] for address in re.findall(r'<[^<>]* (?:href|src)="([^"]*)', html)} == {"data:"}
        assert "Confirmed" in html
    accounts = {row["account"] for row in rows(attachments(html)["accounts.csv"])}
    assert len(accounts) == alert.finding.named
    assert all(re.fullmatch("u-[0-9a-f]{16}", account) for account in accounts)


def test_identify_names_the_accounts_in_a_private_file(week, redis_url, cli, tmp_path):
    alert = alert_of(week, "campaign")
    assert "identifies" in cli("report", "--redis", redis_url, "--alert", alert.id, "--identify").stderr
    html = (tmp_path / "report.html").read_text()
    accounts = {row["account"] for row in rows(attachments(html)["accounts.csv"])}
    assert len(accounts) == alert.finding.named
    assert accounts <= {f"citizen{number}" for number in world().campaigns[0].accounts}
    assert SPOKEN in html
    assert "https://bsky.app/profile/" in html
    assert (tmp_path / "report.html").stat().st_mode & 0o077 == 0


def test_an_alert_outlives_its_evidence(week):
    age_out(week, world().end)
    for kind in ("surge", "campaign"):
        assert (
            "no longer stored" in alert_report(Results(week).now(), alert_of(week, kind), identify=True).html
        )


def test_an_empty_period_is_refused(site):
    assert "results run from 2026-03-02" in site.get("/report?since=2030-01-01").json()["error"]


def test_only_serving_imports_fastapi():
    script = "import sys, stance_services.cli, stance_services.web.report\n"
    script += "stance_services.cli.application(); print(*sys.modules)"
    assert "fastapi" not in subprocess.check_output([sys.executable, "-c", script], text=True).split()
