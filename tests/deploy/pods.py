"""Builds the Kubernetes manifests, and turns their pods into containers as a kubelet would."""

import base64
import math
import re
import subprocess
from functools import cache

import yaml

from deploy.local.compose import ROOT
from deploy.local.containers import ENTRYPOINT, Container
from stream_stance.store.program import installed

K8S = ROOT / "deploy/k8s"
SECRETS = {
    key: f"test-{key}-0123456789"
    for key in ("redis-password", "token", "worker-token", "grafana-password", "kafka-password")
}


@cache
def build(folder):
    """The resources, by kind and name."""
    result = subprocess.run(
        [installed("kustomize", "==5.8.1"), "build", K8S / folder],
        capture_output=True,
        text=True,
        check=False,
    )
    assert (result.returncode, result.stderr) == (0, "")
    return {(one["kind"], one["metadata"]["name"]): one for one in yaml.safe_load_all(result.stdout)}


def pods(resources):
    """By the name of what runs them."""
    return {
        name: one if kind == "Pod" else one["spec"]["template"]
        for (kind, name), one in resources.items()
        if kind in ("Deployment", "StatefulSet", "Job", "Pod")
    }


def steps(pod):
    return [*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"]]


def containers(resources, folder, secrets=SECRETS):
    """Nothing orders pods, but here the servers go first, which saves the others their restarts."""
    found, servers = [], [name for kind, name in resources if kind == "StatefulSet"]
    for name, pod in pods(resources).items():
        after = [] if name in servers else servers
        for step in steps(pod):
            environment = _environment(resources, step)
            command = step.get("command") or (ENTRYPOINT if "stream-stance" in step["image"] else ())
            words = [*command, *step.get("args", ())]
            found.append(
                Container(
                    name if len(steps(pod)) == 1 else step["name"],
                    command=[_expand(word, environment) for word in words],
                    environment=environment,
                    mounts={
                        mount["mountPath"]: _volume(resources, name, mount, folder / name, secrets)
                        for mount in step.get("volumeMounts", ())
                        if mount["mountPath"] != "/tmp"
                    },
                    ports={port["containerPort"]: None for port in step.get("ports", ())},
                    check=_check(step),
                    after=after,
                    one_shot=("Job", name) in resources,
                )
            )
            after = [step["name"]]
    return found


def _expand(word, environment):
    return re.sub(r"\$\((\w+)\)", lambda match: environment[match[1]], word)


def _environment(resources, step):
    values = {}
    for source in step.get("envFrom", ()):
        values |= resources["ConfigMap", source["configMapRef"]["name"]]["data"]
    for variable in step.get("env", ()):
        if "valueFrom" in variable:
            assert variable["valueFrom"] == {"resourceFieldRef": {"resource": "limits.cpu"}}
            values[variable["name"]] = str(math.ceil(float(step["resources"]["limits"]["cpu"])))
        else:
            values[variable["name"]] = variable["value"]
    return values


def _volume(resources, owner, mount, folder, secrets):
    volumes = {one["name"]: one for one in pods(resources)[owner]["spec"]["volumes"]}
    if mount["name"] not in volumes:
        claims = resources["StatefulSet", owner]["spec"]["volumeClaimTemplates"]
        assert mount["name"] in [claim["metadata"]["name"] for claim in claims]
        return f"{mount['name']}-{owner}"
    match volumes[mount["name"]]:
        case {"persistentVolumeClaim": {"claimName": claim}}:
            assert ("PersistentVolumeClaim", claim) in resources
            return claim
        case {"configMap": {"name": name}}:
            files = resources["ConfigMap", name]["data"]
        case {"secret": {"secretName": "stance-secrets", "items": items}}:
            files = {item["path"]: secrets[item["key"]] for item in items}
        case {"secret": {"secretName": name}}:
            files = {
                key: base64.b64decode(one).decode() for key, one in resources["Secret", name]["data"].items()
            }
    assert "subPath" not in mount or mount["subPath"] in files
    for path, text in files.items():
        file = folder / mount["name"] / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    return folder / mount["name"]


def _check(step):
    ports = {port["name"]: port["containerPort"] for port in step.get("ports", ())}
    match step.get("readinessProbe"):
        case {"exec": {"command": command}}:
            return command
        case {"httpGet": {"port": port, "path": path}}:
            address = f"http://127.0.0.1:{ports[port]}{path}"
            return ["python", "-c", f"import urllib.request as web; web.urlopen('{address}')"]
        case {"tcpSocket": {"port": port}}:
            return ["python", "-c", f"import socket; socket.create_connection(('127.0.0.1', {ports[port]}))"]
    return ()
