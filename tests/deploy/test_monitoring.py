"""The dashboards and rules, against the real Prometheus and Alertmanager."""

import json
import re
import runpy
import shutil
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest
import yaml

from stance_services.cluster.broker import free_port
from tests.conftest import COMMAND

DEPLOY = Path(__file__).parents[2] / "deploy"
DASHBOARDS = {path.name: path.read_text() for path in (DEPLOY / "grafana/dashboards").glob("*.json")}
PANELS = [panel for content in DASHBOARDS.values() for panel in json.loads(content)["panels"]]
QUERIES = [target["expr"] for panel in PANELS for target in panel["targets"]]


def free_address():
    return f"127.0.0.1:{free_port()}"


def start(stack, *command, **options):
    process = stack.enter_context(subprocess.Popen(list(map(str, command)), **options))
    stack.callback(process.terminate)
    return process


def until_empty(remaining, seconds=400):
    deadline, left = time.monotonic() + seconds, ["no answer"]
    while left and time.monotonic() < deadline:
        time.sleep(1)
        with suppress(httpx.HTTPError):
            left = remaining()
    assert not left


def test_the_dashboards_are_those_that_the_code_generates():
    assert runpy.run_path(DEPLOY / "grafana/generate.py")["dashboards"]() == DASHBOARDS
    assert len(DASHBOARDS) == 3


def test_the_manual_says_what_to_do_on_each_alert():
    alerts = re.findall(r"- alert: (\w+)", (DEPLOY / "prometheus/rules.yml").read_text())
    manual = (DEPLOY.parent / "docs/operations.md").read_text().partition("## What to do on each alert")[2]
    assert alerts == re.findall(r"^\| `(\w+)` \|", manual.partition("\n## ")[0], re.M)


@pytest.mark.cluster
def test_prometheus_accepts_the_configuration_with_its_discovery():
    subprocess.run(
        ["promtool", "check", "config", "--syntax-only", DEPLOY / "prometheus/prometheus.yml"], check=True
    )


@pytest.mark.cluster
def test_alertmanager_accepts_the_receivers_in_the_manual(tmp_path):
    [example] = re.findall(
        r"```yaml\n(receivers:.*?)```", (DEPLOY.parent / "docs/operations.md").read_text(), re.S
    )
    configuration = yaml.safe_load((DEPLOY / "prometheus/alertmanager.yml").read_text()) | yaml.safe_load(
        example
    )
    (tmp_path / "alertmanager.yml").write_text(yaml.safe_dump(configuration))
    subprocess.run(["amtool", "check-config", tmp_path / "alertmanager.yml"], check=True)


@pytest.mark.cluster
def test_the_rules_pass_their_unit_tests():
    subprocess.run(["promtool", "test", "rules", DEPLOY / "prometheus/rules.test.yml"], check=True)


@pytest.mark.cluster
def test_prometheus_scrapes_the_demo_and_its_campaign_reaches_alertmanager(tmp_path):
    prometheus, alertmanager = free_address(), free_address()
    with ExitStack() as stack:
        log = stack.enter_context((tmp_path / "demo.log").open("w"))
        demo = free_address()
        start(stack, *COMMAND, "demo", "--port", demo.partition(":")[2], stdout=log, stderr=log)
        configuration = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(DEPLOY / "prometheus/rules.yml")],
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": [alertmanager]}]}]},
            "scrape_configs": [{"job_name": "stance", "static_configs": [{"targets": [demo]}]}],
        }
        (tmp_path / "prometheus.yml").write_text(json.dumps(configuration))
        start(
            stack,
            "prometheus",
            f"--web.listen-address={prometheus}",
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=tsdb",
            cwd=tmp_path,
        )
        start(
            stack,
            shutil.which("alertmanager") or "prometheus-alertmanager",
            f"--web.listen-address={alertmanager}",
            "--cluster.listen-address=",
            f"--config.file={DEPLOY / 'prometheus/alertmanager.yml'}",
            f"--storage.path={tmp_path / 'alertmanager'}",
        )

        def ask(query):
            reply = httpx.get(f"http://{prometheus}/api/v1/query", params={"query": query}).raise_for_status()
            return [one for one in reply.json()["data"]["result"] if one["value"][1] != "NaN"]

        def campaigns():
            alerts = httpx.get(f"http://{alertmanager}/api/v2/alerts").json()
            return [alert for alert in alerts if alert["labels"]["alertname"] == "CoordinatedCampaign"]

        until_empty(lambda: [] if campaigns() else ["no campaign"])
        until_empty(lambda: [query for query in QUERIES if not ask(query)], seconds=60)

        [alert] = campaigns()
        attacked = re.search(r"start a campaign on (.+)\.", (tmp_path / "demo.log").read_text())[1]
        assert alert["annotations"]["summary"] == f"Coordinated Campaign against {attacked}"
        assert alert["receivers"] == [{"name": "analysts"}]
        assert httpx.get(f"http://{demo}{alert['annotations']['evidence']}").status_code == 200
        metrics = httpx.get(f"http://{demo}/metrics").text
        subprocess.run(["promtool", "check", "metrics"], input=metrics, text=True, check=True)
        assert "utente" not in metrics
