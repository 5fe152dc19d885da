"""services/Dockerfile, with its build stage carried out in a folder."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from deploy.local.compose import ROOT
from deploy.local.containers import ENTRYPOINT

LINES = (ROOT / "services/Dockerfile").read_text().replace("\\\n", "").splitlines()
COPIES = [line.split()[1:] for line in LINES if line.startswith("COPY") and "--from" not in line]


def test_the_builder_is_sent_what_it_copies_and_nothing_else():
    rules = (ROOT / ".dockerignore").read_text().splitlines()
    sources = {source for *names, _ in COPIES for source in names}
    assert "*" in rules and {rule[1:] for rule in rules if rule.startswith("!")} == sources
    assert all((ROOT / source).exists() for source in sources)


def test_it_runs_our_command_and_not_as_root():
    assert f"ENTRYPOINT {json.dumps(ENTRYPOINT)}" in LINES
    assert [line for line in LINES if line.startswith("USER")] == ["USER 10001:10001"]


@pytest.mark.cluster
def test_what_it_installs_has_no_torch_and_runs_every_role(tmp_path):
    source, venv = tmp_path / "source", tmp_path / "stance"
    source.mkdir()
    for *names, target in COPIES:
        for name in names:
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / target)
    install = next(line for line in LINES if line.startswith("RUN")).removeprefix("RUN ")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(
        install.replace("/opt/stance", str(venv)), shell=True, cwd=source, env=environment, check=True
    )
    shutil.rmtree(source)

    def run(program, *arguments):
        return subprocess.check_output([venv / "bin" / program, *arguments], cwd=tmp_path, text=True)

    packages = {file.name for file in venv.glob("lib/*/site-packages/*.dist-info")}
    assert packages and not [name for name in packages if re.match("torch|transformers|nvidia", name)]
    modules = "cluster.worker", "cluster.ingest", "cluster.analysis", "web.server", "bluesky.source"
    run("python", "-c", "import " + ", ".join(f"stance_services.{name}" for name in modules))
    (tmp_path / "pairs.csv").write_text("claim,text\nWe must act now.,You are wrong and this is a lie\n")
    assert json.loads(run("stream-stance", "classify", "pairs.csv", "--json"))["stance"] == "against"
