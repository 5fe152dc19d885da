"""The manifests as kustomize builds them. tests/cluster/test_deployments.py runs their pods."""

import json
import re
from dataclasses import replace

import pytest
from kubernetes_validate import validate

from deploy.local.compose import ROOT, read_compose
from deploy.local.stack import Stack
from stream_stance.formats.pairs import write_pairs
from stream_stance.settings.loading import groups
from tests.deploy.pods import SECRETS, build, containers, pods, steps

OVERLAYS = ["overlays/self-contained", "overlays/existing"]
WORKERS = ["events", "quotes", "analysis"]


@pytest.mark.parametrize("folder", [*OVERLAYS, "training"])
def test_every_resource_fits_the_schema_of_its_kind(folder):
    for (kind, _), resource in build(folder).items():
        if kind != "ScaledObject":  # KEDA's own; any other unknown kind raises
            validate(resource, "1.31", strict=True)


@pytest.mark.parametrize("folder", [*OVERLAYS, "training"])
def test_every_pod_is_restricted_and_bounded(folder):
    for pod in pods(build(folder)).values():
        spec = pod["spec"]
        assert spec["securityContext"]["runAsNonRoot"] and spec["securityContext"]["runAsUser"] > 0
        assert spec["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
        assert spec["automountServiceAccountToken"] is spec["enableServiceLinks"] is False
        for step in steps(pod):
            assert step["securityContext"] == {
                "allowPrivilegeEscalation": False,
                "readOnlyRootFilesystem": True,
                "capabilities": {"drop": ["ALL"]},
            }
            assert (
                step["resources"]["requests"].keys()
                == step["resources"]["limits"].keys()
                == {"cpu", "memory"}
            )
            ports = {port["name"] for port in step.get("ports", ())}
            assert not ports or {"readinessProbe", "livenessProbe"} <= step.keys()
            for probe in (value for key, value in step.items() if key.endswith("Probe")):
                assert "exec" in probe or (probe.get("httpGet") or probe["tcpSocket"])["port"] in ports


@pytest.mark.parametrize("folder", [*OVERLAYS, "training"])
def test_every_variable_is_a_setting_and_every_mount_has_a_source(folder, tmp_path):
    known = {f"STANCE_{name.upper()}" for group in groups() for name in group.__struct_fields__}
    for container in containers(build(folder), tmp_path):
        names = {name.removesuffix("_FILE") for name in container.environment if name.startswith("STANCE_")}
        assert names <= known | {"STANCE_CONFIG"}


@pytest.mark.parametrize("folder", OVERLAYS)
def test_services_budgets_and_scalers_find_their_pods(folder):
    resources = build(folder)
    for (kind, name), resource in resources.items():
        if kind == "Service":
            pod = pods(resources)[resource["spec"]["selector"]["app"]]
            assert resource["spec"]["ports"][0]["port"] == steps(pod)[0]["ports"][0]["containerPort"]
        elif kind == "PodDisruptionBudget":
            assert selects(resource["spec"]["selector"], pods(resources)[name]["metadata"]["labels"])
        elif kind == "ScaledObject":
            assert (
                "replicas" not in resources["Deployment", resource["spec"]["scaleTargetRef"]["name"]]["spec"]
            )
    for name in [*WORKERS, "serve"]:
        assert resources["Service", name]["spec"]["clusterIP"] == "None"
        assert ("PodDisruptionBudget", name) in resources


def test_compose_and_kubernetes_run_the_same_images_and_dashboards():
    resources = build("overlays/self-contained")
    images = {name: steps(pod)[0]["image"] for name, pod in pods(resources).items()}
    ours = "stream-stance:" + re.search(r'^version = "(.+)"', (ROOT / "pyproject.toml").read_text(), re.M)[1]
    services = read_compose({})["services"]
    assert images == {name: one.get("image", ours) for name, one in services.items() if name != "secrets"}
    [dashboards] = [one["data"] for (_, name), one in resources.items() if name.startswith("dashboards-")]
    assert dashboards.keys() == {file.name for file in (ROOT / "deploy/grafana/dashboards").iterdir()}


def test_the_manual_makes_every_secret_that_a_pod_reads():
    manual = (ROOT / "docs/operations.md").read_text()
    assert [key for key in SECRETS if not re.search(rf"(?<![\w-]){key}\b", manual)] == []


def selects(selector, labels):
    assert all(rule["operator"] == "In" for rule in selector.get("matchExpressions", ()))
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        labels.get(rule["key"]) in rule["values"] for rule in selector.get("matchExpressions", ())
    )


def allowed(resources, direction, labels, peer, port):
    """Whether a pod's policies pass this, for a `peer` that is a pod of the same namespace or None."""
    side = "from" if direction == "ingress" else "to"
    policies = [
        one["spec"]
        for (kind, _), one in resources.items()
        if kind == "NetworkPolicy"
        and direction.title() in one["spec"]["policyTypes"]
        and selects(one["spec"]["podSelector"], labels)
    ]
    return not policies or any(
        port in [one["port"] for one in rule["ports"]]
        and (
            side not in rule
            or any(peer and "podSelector" in one and selects(one["podSelector"], peer) for one in rule[side])
        )
        for policy in policies
        for rule in policy.get(direction, ())
    )


def test_the_network_policies_allow_exactly_the_links_that_are_used():
    resources = build("overlays/self-contained")
    labels = {name: pod["metadata"]["labels"] for name, pod in pods(resources).items()}
    links = {
        (client, server)
        for server, pod in pods(resources).items()
        for port in steps(pod)[0].get("ports", ())
        for client in labels
        if allowed(resources, "egress", labels[client], labels[server], port["containerPort"])
        and allowed(resources, "ingress", labels[server], labels[client], port["containerPort"])
    }
    assert links == {
        *((client, "kafka") for client in [*WORKERS, "ingest"]),
        *((client, "redis") for client in [*WORKERS, "serve"]),
        *(("prometheus", server) for server in [*WORKERS, "serve", "alertmanager"]),
        ("grafana", "prometheus"),
    }


def test_only_those_that_need_to_can_reach_outside():
    resources = build("overlays/existing")
    [connections] = [one["data"] for (_, name), one in resources.items() if name.startswith("connections-")]

    def reaching(address):
        port = int(address.rpartition(":")[2])
        return {
            name
            for name, pod in pods(resources).items()
            if allowed(resources, "egress", pod["metadata"]["labels"], None, port)
        }

    assert reaching(connections["STANCE_KAFKA"]) == {*WORKERS, "ingest"}
    assert reaching(connections["STANCE_REDIS"]) == {*WORKERS, "serve"}
    assert reaching(":443") == {"ingest", "alertmanager"}


@pytest.mark.cluster
def test_the_training_job_turns_pairs_into_a_model(tmp_path, cli):
    from tests.offline.checkpoints import easy_pairs, tiny_checkpoint

    job = [one for one in containers(build("training"), tmp_path / "files") if one.one_shot]
    tiny_checkpoint(tmp_path / "base")
    brief = {"STANCE_BASE": str(tmp_path / "base"), "OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"}
    brief |= {"STANCE_LEARNING_RATE": "0.002", "STANCE_TRAINING_BATCH": "16"}
    with Stack([replace(one, environment=one.environment | brief) for one in job], tmp_path / "job") as stack:
        shelf = stack.folder / "volumes/training"
        shelf.mkdir(parents=True)
        write_pairs(shelf / "pairs.jsonl", easy_pairs(600))
        stack.up()
    rows = cli("classify", shelf / "pairs.jsonl", "--model", shelf / "model", "--json").stdout.splitlines()
    assert sum(row["stance"] == row["label"] for row in map(json.loads, rows)) > 500
