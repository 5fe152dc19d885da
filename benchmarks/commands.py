"""Each everyday command and the Python API, start-up included, on a small and a large simulated archive.

The baseline is the least that a script could do with the same file: start Python and parse each line.
Models, the cluster and the pages have benchmarks of their own.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.archives import PAPER_REPOSTS, write_archive
from benchmarks.scale import COMMAND
from stance_services import views

BASELINE = "import json\nfor line in open('events.jsonl'): json.loads(line)"
API = """
from stream_stance.engine import Engine
with Engine.open("api", "roster.csv") as engine:
    engine.read("events.jsonl"), engine.analyse()
    list(engine.weights()), engine.communities(), engine.alerts()
"""
RUNS = {
    "baseline: json.loads on each line": [sys.executable, "-c", BASELINE],
    **{
        line: [COMMAND, *line.split()]
        for line in (
            "--help",
            "convert events.jsonl",
            "communities events.jsonl --leaders roster.csv",
            "monitor events.jsonl --leaders roster.csv --once",
            *(f"show {what} --json" for what in views.names()),
            "report --out report.html",
            "forget 700000000000",
        )
    },
    "Python: read, analyse, list the results": [sys.executable, "-c", API],
}


def seconds(command: list[str], folder: Path) -> float:
    began = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - began


def compare(runs: dict[str, list[str]], folders: dict[int, Path]) -> None:
    """Print a row for each command, and a column for each size, which replaces `{size}` in its arguments."""
    print(" " * 50, *(f"{size:>10,}" for size in folders))
    for label, command in runs.items():
        times = (
            seconds([word.replace("{size}", str(size)) for word in command], folder)
            for size, folder in folders.items()
        )
        print(f"{label:50}", *(f"{time:8.2f} s" for time in times), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[5_000, 500_000])
    with TemporaryDirectory() as scratch:
        folders = {size: Path(scratch) / str(size) for size in parser.parse_args().events}
        for size, folder in folders.items():
            folder.mkdir()
            write_archive(folder, size / PAPER_REPOSTS, days=30, seed=size)
        compare(RUNS, folders)


if __name__ == "__main__":
    main()
