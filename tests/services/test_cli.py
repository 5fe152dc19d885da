import re
import tomllib
from pathlib import Path


def test_the_version_is_the_projects(cli):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert cli("--version").stdout == f"stream-stance {project['version']}\n"


def test_help_opens_with_the_everyday_commands(cli):
    assert re.findall(r"Monitor ─|Archives and models|Cluster", cli("--help").stdout) == [
        "Monitor ─",
        "Archives and models",
        "Cluster",
    ]
