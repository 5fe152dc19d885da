"""The paper's scale through `monitor`, beside a tenth of it; then what a user does with the larger state.

At --scale 1 it writes 3.3 GB of events and takes some minutes.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.archives import write_archive
from benchmarks.pages import time_routes
from stream_stance.settings.store import StoreSettings
from stream_stance.store import Store, keys, open_store
from stream_stance.store.log import hours_between
from stream_stance.store.partitions import pass_times
from stream_stance.store.quotes import read_quotes
from stream_stance.store.status import read_counts
from stream_stance.times import HOUR

COMMAND = str(Path(sys.executable).parent / "stream-stance")
MB = 1e6


def timed(*arguments: object, cwd: Path) -> tuple[float, float]:
    """Seconds, and the process's peak memory in MB."""
    began = time.perf_counter()
    with (cwd / "log").open("a") as log:
        process = subprocess.Popen(
            [COMMAND, *map(str, arguments)], cwd=cwd, stdout=subprocess.DEVNULL, stderr=log
        )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, (cwd / "log").read_text()[-2_000:]
    return time.perf_counter() - began, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / MB


def text_bytes(store: Store) -> int:
    hours = hours_between(store, 0, float("inf"))
    quotes = (
        quote for hour in hours[::100] for quote in read_quotes(store, hour * HOUR, (hour + 100) * HOUR)
    )
    return sum(len(quote.text.encode()) for quote in quotes) + (store.redis.memory_usage(keys.CLAIMS) or 0)


def replay(folder: Path, scale: float) -> float:
    folder.mkdir(parents=True)
    events = write_archive(folder, scale)
    with open_store(StoreSettings(state=folder / ".stream-stance"), create=True) as store:
        seconds, peak = timed("monitor", "events.jsonl", "--leaders", "roster.csv", "--once", cwd=folder)
        assert read_counts(store).applied == events
        used, texts = store.redis.info("memory")["used_memory"], text_bytes(store)
        print(
            f"{events:,} events in {seconds:.0f} s, {len(pass_times(store))} passes; process {peak:.0f} MB; "
            f"Redis {(used - texts) / MB:.0f} MB and {texts / MB:.0f} MB of texts",
            flush=True,
        )
    (folder / "events.jsonl").unlink()
    return seconds


def use(folder: Path) -> None:
    def report(label: str, *arguments: object) -> None:
        seconds, peak = timed(*arguments, cwd=folder)
        print(f"{label:44}{seconds:7.1f} s{peak:7.0f} MB", flush=True)

    report("restart: show status, loading the state", "show", "status")
    with open_store(StoreSettings(state=folder / ".stream-stance")) as store:
        for what in ("status", "communities", "polarization", "alerts", "weights"):
            report(f"show {what}", "show", what)
        report("show weights --json", "show", "weights", "--json")
        report("report", "report", "--out", "report.html")
        report("forget", "forget", 700_000_000_000)
        time_routes(store)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the states")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        tenth = replay(folder / "tenth", options.scale / 10)
        print(f"ratio {replay(folder / 'whole', options.scale) / tenth:.1f}x for ten times the events")
        use(folder / "whole")


if __name__ == "__main__":
    main()
