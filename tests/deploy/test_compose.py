"""docker-compose.yml as Compose reads it, and the services of it that need no Kafka."""

import re
import socket
from dataclasses import replace

import pytest

from deploy.local.compose import compose_containers, read_compose
from deploy.local.containers import Container, replace_words
from deploy.local.stack import Stack
from stream_stance.errors import StanceError
from stream_stance.settings.loading import groups


@pytest.fixture(scope="module")
def compose():
    return read_compose({})


@pytest.fixture
def stack(compose, tmp_path):
    wanted = [one for one in compose_containers(compose) if one.name in ("secrets", "redis")]
    with Stack(wanted, tmp_path / "a folder") as stack:
        stack.up()
        yield stack


def redis(stack, *words, data=b""):
    return stack.execute("redis", ["sh", "/etc/redis/redis.sh", *words], data)


def restart_redis(stack):
    stack.stop("redis")
    stack.start("redis")
    stack.wait_until_ready("redis")


def test_every_service_is_pinned_confined_and_on_loopback(compose):
    for name, service in compose["services"].items():
        assert "build" in service or re.search(r":v?\d+\.\d+\.\d+", service["image"])
        assert service["read_only"] and service["cap_drop"] == ["ALL"]
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ()))
        assert "healthcheck" in service or name in ("secrets", "ingest")
        assert all(one.get("read_only") for one in service["volumes"] if one["type"] == "bind")
    assert not any(compose["services"][name].get("ports") for name in ("kafka", "redis"))


def test_every_variable_is_a_setting_and_no_secret_is_in_one(compose):
    known = {f"STANCE_{name.upper()}" for group in groups() for name in group.__struct_fields__}
    for container in compose_containers(compose):
        for name, value in container.environment.items():
            assert not name.startswith("STANCE_") or name.removesuffix("_FILE") in known | {"STANCE_CONFIG"}
            assert not name.endswith(("PASSWORD", "TOKEN"))
            assert not name.endswith("_FILE") or value.rpartition("/")[0] in container.mounts
        assert all(isinstance(source, str) or source.exists() for source in container.mounts.values())


def test_services_share_a_network_with_those_that_they_call(compose):
    networks = {name: set(one.get("networks", ())) for name, one in compose["services"].items()}
    calls = [
        (name, other) for name, one in compose["services"].items() for other in one.get("depends_on", ())
    ]
    calls += [("prometheus", other) for other in ("serve", "events", "quotes", "analysis", "alertmanager")]
    calls += [("grafana", "prometheus")]
    assert all(networks[name] & networks[other] for name, other in calls if other != "secrets")
    assert not networks["kafka"] & (networks["grafana"] | networks["prometheus"] | networks["alertmanager"])


def test_the_source_can_be_chosen():
    assert read_compose({"SOURCE": "/etc/stance/a.jsonl"})["services"]["ingest"]["command"] == [
        "ingest",
        "/etc/stance/a.jsonl",
    ]


def test_secrets_are_made_once_and_differ(stack):
    def secrets():
        return [file.read_text().strip() for file in sorted(stack.folder.glob("volumes/*-*/*"))]

    made = secrets()
    assert len(set(made)) == 4 and all(len(one) == 48 for one in made)
    stack.start("secrets")
    stack.wait_until_ready("secrets")
    assert secrets() == made


def test_redis_needs_its_password_and_keeps_its_data(stack):
    host, port = stack.address("redis").split(":")
    assert b"NOAUTH" in stack.execute("redis", ["redis-cli", "-h", host, "-p", port, "ping"]).stdout
    redis(stack, "cli", "set", "a", "1")
    restart_redis(stack)
    assert redis(stack, "cli", "get", "a").stdout == b"1\n"
    stack.stop("redis")
    assert not stack.healthy("redis") and stack.ended() == ["redis"]


def test_a_backup_is_restored_and_a_broken_one_is_refused(stack):
    redis(stack, "cli", "set", "a", "then")
    backup = redis(stack, "backup").stdout
    redis(stack, "cli", "set", "a", "now")
    for broken in (b"", backup[:-9], b"not a backup"):
        refused = redis(stack, "restore", data=broken)
        assert refused.returncode == 1 and b"Nothing was changed" in refused.stderr
    restart_redis(stack)
    assert redis(stack, "cli", "get", "a").stdout == b"now\n"

    assert redis(stack, "restore", data=backup).returncode == 0
    restart_redis(stack)
    redis(stack, "cli", "set", "b", "since")
    restart_redis(stack)
    assert redis(stack, "cli", "mget", "a", "b").stdout == b"then\nsince\n"


def test_only_whole_paths_and_addresses_are_replaced():
    words = {"/data": "/here", "/prometheus": "/p", "prometheus:9090": "here:1", "9090": "1"}
    kept = "/var/data /database http://other:9090 19090"
    assert replace_words(kept, words) == kept
    assert replace_words("/data/a http://prometheus:9090 -p 9090", words) == "/here/a http://here:1 -p 1"


def test_a_failed_start_and_a_taken_port_are_explained(tmp_path):
    failing = Container("job", ["python", "-c", "raise SystemExit('no good')"], one_shot=True)
    with pytest.raises(StanceError, match=r"job did not start.*no good"), Stack([failing], tmp_path) as stack:
        stack.up()
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(StanceError, match="for job, is in use"),
    ):
        Stack([replace(failing, ports={80: taken.getsockname()[1]})], tmp_path, publish=True)
