"""Each container's own command, environment and files, as processes on loopback. Grafana is not run."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import httpx
import psutil
import pytest
from msgspec import structs

from deploy.local.compose import ROOT, compose_containers, read_compose
from deploy.local.containers import Container
from deploy.local.stack import Stack
from stance_services.cluster.broker import free_port
from stance_services.demo import story
from stance_services.demo.cast import ROSTER, Cast
from stance_services.demo.debate import Debate
from stream_stance.events import Quote
from stream_stance.times import DAY
from tests.builders import write_events
from tests.cluster.rig import PASSWORD, until
from tests.deploy.pods import SECRETS, build, containers
from tests.deploy.test_monitoring import QUERIES, until_empty

pytestmark = pytest.mark.cluster

ROLES = ["ingest", "events", "quotes", "analysis", "serve"]
QUICK = {"15s": "1s"}  # Prometheus's intervals


def eventually(stack, condition, seconds=400):
    def attempt():
        assert not stack.ended(), stack.last_words(stack.ended()[0])
        with suppress(httpx.HTTPError):
            return condition()

    return until(attempt, seconds, pause=1)


def ask(stack, query):
    reply = httpx.get(f"http://{stack.address('prometheus')}/api/v1/query", params={"query": query})
    return [one for one in reply.raise_for_status().json()["data"]["result"] if one["value"][1] != "NaN"]


def check_that_it_works(stack):
    assert stack.left_out == ["grafana"]
    jobs = {"stance-serve", "stance-events", "stance-quotes", "stance-analysis"}
    eventually(stack, lambda: {one["metric"]["job"] for one in ask(stack, "up == 1")} == jobs)
    eventually(stack, lambda: ask(stack, 'stance_quotes{stance="against"} > 0'))
    eventually(stack, lambda: ask(stack, "stance_analysed_until_timestamp_seconds"))
    for name in ("serve", "quotes"):
        assert httpx.get(f"http://{stack.address(name)}/metrics").status_code == 401


def check_that_it_stops_cleanly(stack):
    for name in ROLES:
        stack.stop(name)
        assert stack.processes[name].returncode == 0, stack.last_words(name)
        said = stack.log(name).read_text()
        assert "Traceback" not in said and not any(secret in said for secret in [*SECRETS.values(), PASSWORD])


def write_debate(folder):
    """The demo's debate up to yesterday, and since. Stances are given, so no finding hangs on the model."""
    now = int(time.time())
    debate = Debate(0, now // DAY * DAY - story.DAYS * DAY)
    for name, period in {"earlier": (debate.start, now - DAY), "later": (now - DAY, now)}.items():
        events = [
            structs.replace(event, stance=debate.meant(event)) if isinstance(event, Quote) else event
            for event in debate.between(*period)
        ]
        yield write_events(folder / f"{name}.jsonl", events)


def test_make_cluster_runs_the_demo_restarts_what_ends_and_leaves_nothing_behind(tmp_path):
    ports = {name: free_port() for name in ("PAGE_PORT", "PROMETHEUS_PORT", "ALERTMANAGER_PORT")}
    options = {"cwd": ROOT, "env": os.environ | {"SOURCE": "demo"} | {k: str(v) for k, v in ports.items()}}
    command, log = [sys.executable, "-m", "deploy.local", "--state", tmp_path / "state"], tmp_path / "log"
    with log.open("w") as sink:
        cluster = psutil.Popen(command, stderr=sink, **options)

    def said(words):
        assert cluster.poll() is None, log.read_text()
        return words in log.read_text()

    def metrics():
        token = (tmp_path / "state/volumes/serve-token/token").read_text().strip()
        with suppress(httpx.HTTPError):
            address = f"http://127.0.0.1:{ports['PAGE_PORT']}/metrics"
            return httpx.get(address, headers={"Authorization": f"Bearer {token}"}).text
        return ""

    try:
        until(lambda: said("Ctrl-C stops"), 400, pause=1)
        until(lambda: re.search(r'stance_quotes{stance="against"} [1-9]', metrics()), pause=1)
        second = subprocess.run(command, capture_output=True, text=True, **options)
        assert second.returncode == 1 and "already" in second.stderr
        [serve] = [one for one in cluster.children() if one.cmdline()[-1:] == ["serve"]]
        serve.kill()
        until(lambda: said("serve ended, and is started again") and metrics(), pause=1)
        children = cluster.children(recursive=True)
        sockets = [one for child in children for one in child.net_connections() if one.status == "LISTEN"]
        assert {one.laddr.ip for one in sockets} == {"127.0.0.1"}
    finally:
        cluster.send_signal(signal.SIGINT)
        status = cluster.wait(300)
    assert status == 0 and not [one for one in children if one.is_running()]


def test_compose_reports_a_campaign_and_catches_up_from_a_backup(tmp_path):
    earlier, later = write_debate(tmp_path)
    services = [one for one in compose_containers(read_compose({})) if one.name != "ingest"]
    [ingest] = [
        one for one in compose_containers(read_compose({"SOURCE": str(earlier)})) if one.name == "ingest"
    ]
    ingest = replace(ingest, command=[*ingest.command, "--leaders", str(ROSTER)], one_shot=True)
    with Stack([*services, ingest], tmp_path / "stack", edits=QUICK) as stack:

        def run(name, *command, data=b""):
            result = stack.execute(name, command, data)
            assert result.returncode == 0, result.stderr
            return result.stdout

        def wait_for(*files):
            events = sum(len(file.read_bytes().splitlines()) for file in files)
            eventually(stack, lambda: ask(stack, f'stance_events_total{{outcome="applied"}} == {events}'))

        def weights():
            return sorted(run("serve", "stream-stance", "show", "weights", "--json").splitlines())

        def campaigns():
            alerts = httpx.get(f"http://{stack.address('alertmanager')}/api/v2/alerts").json()
            return [alert for alert in alerts if alert["labels"]["alertname"] == "CoordinatedCampaign"]

        redis = partial(run, "redis", "sh", "/etc/redis/redis.sh")
        stack.up()
        wait_for(earlier)
        backup = redis("backup")
        run("ingest", "stream-stance", "ingest", str(later))
        wait_for(earlier, later)
        counted = weights()

        [alert] = eventually(stack, campaigns)
        assert alert["annotations"]["summary"] == f"Coordinated Campaign against {Cast(0).attacked.name}"
        token = Path(stack.local("serve", "/secrets/serve/token")).read_text().strip()
        evidence = httpx.get(
            f"http://{stack.address('serve')}{alert['annotations']['evidence']}",
            headers={"Authorization": f"Bearer {token}", "Host": "serve:8780"},
        )
        assert evidence.status_code == 200
        eventually(stack, lambda: len(ask(stack, "up == 1")) == 4)
        # Given stances have no error rates to correct for. The demo's own test covers that panel.
        queries = [query for query in QUERIES if "gap_corrected" not in query]
        until_empty(lambda: [query for query in queries if not ask(stack, query)], seconds=60)

        redis("cli", "set", "not-in-the-backup", "1")
        redis("restore", data=backup)
        stack.stop("redis")
        stack.start("redis")
        stack.wait_until_ready("redis")
        assert redis("cli", "exists", "not-in-the-backup") == b"0\n"
        eventually(stack, lambda: weights() == counted)
        check_that_it_stops_cleanly(stack)


def test_the_self_contained_overlay(tmp_path):
    pods = containers(build("overlays/self-contained"), tmp_path / "files")
    with Stack(pods, tmp_path / "stack", edits=QUICK) as stack:
        stack.up()
        check_that_it_works(stack)
        check_that_it_stops_cleanly(stack)


def test_the_overlay_for_existing_servers_with_tls_and_passwords(kafka, tmp_path):
    resources, port = build("overlays/existing"), free_port()
    key, password = kafka.ca.with_name("key.pem"), SECRETS["redis-password"]
    redis = ["redis-server", "--bind", "127.0.0.1", "--port", "0", "--requirepass", password]
    redis += ["--tls-port", str(port), "--tls-auth-clients", "no"]
    redis += ["--tls-cert-file", str(kafka.ca), "--tls-key-file", str(key)]
    ours = {
        "STANCE_KAFKA": kafka.secure_address,
        "STANCE_KAFKA_CA": str(kafka.ca),
        "STANCE_KAFKA_USER": "ada",
        "STANCE_REDIS": f"rediss://127.0.0.1:{port}",
        "STANCE_REDIS_CA": str(kafka.ca),
        "SOURCE": "demo",
    }
    [name] = [name for _, name in resources if name.startswith("connections-")]
    resources = resources | {("ConfigMap", name): {"data": resources["ConfigMap", name]["data"] | ours}}
    pods = containers(resources, tmp_path / "files", SECRETS | {"kafka-password": PASSWORD})
    pods = [replace(one, after=["redis"]) for one in pods]
    with Stack([Container("redis", redis), *pods], tmp_path / "stack", edits=QUICK) as stack:
        stack.up()
        check_that_it_works(stack)
        [trigger] = resources["ScaledObject", "quotes"]["spec"]["triggers"]
        assert len(eventually(stack, lambda: ask(stack, trigger["metadata"]["query"]))) == 1
        check_that_it_stops_cleanly(stack)
