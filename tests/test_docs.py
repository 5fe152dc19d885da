"""The guide is run as written. Commands elsewhere need servers or archives, so they are only parsed."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from stance_services.cli import application

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text(), re.MULTILINE | re.DOTALL)


def test_the_reference_pages_are_those_that_the_code_generates():
    for name, content in runpy.run_path(ROOT / "docs/generate.py")["pages"]().items():
        assert PAGES[name].read_text() == content, "run `make generate`"


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!\w+:)([^)#]+)", PAGES[page].read_text()):
        assert (PAGES[page].parent / target).exists(), target


@pytest.mark.parametrize("page", PAGES)
def test_commands_and_their_flags_exist(page):
    commands = get_command(application()).commands
    script = "\n".join(blocks(page, "(?:sh|console)")).replace("\\\n", " ")
    for line in re.findall(r"(?:^|[ /])stream-stance ([a-z].*)", script, re.MULTILINE):
        name, *words = shlex.split(re.split(r" [|>&] ?", line)[0], comments=True)
        known = {flag for one in commands[name].params for flag in (*one.opts, *one.secondary_opts)}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known, line


def test_the_python_examples_run(tmp_path):
    script = "\n".join(blocks("python.md", "python"))
    printed = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True, text=True
    )
    assert "fan ada 1 0 0" in printed.stdout


def test_the_guide_runs_as_written(tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = "\n".join(blocks("guide.md", "sh"))
    result = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr[-3_000:]
    assert "Coordinated campaign against" in (tmp_path / "campaign.html").read_text()
    assert "Erased" in result.stdout
