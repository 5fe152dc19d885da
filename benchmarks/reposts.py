"""Reposts from a file to Redis, beside a plain loop that sends Redis commands for each event.

Both use the same embedded server with its append-only file on, count each id once, and must agree.
"""

import argparse
import json
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.archives import PAPER_REPOSTS, write_archive
from stream_stance.archive import Archive
from stream_stance.pipeline import Pipeline
from stream_stance.roster import read_roster
from stream_stance.settings.store import StoreSettings
from stream_stance.store import Store, open_store
from stream_stance.store.leaders import save_roster
from stream_stance.store.status import read_counts


def plain_loop(store: Store, folder: Path, limit: int) -> int:
    leaders = {leader.id for leader in read_roster(folder / "roster.csv")}
    counted = 0
    with (folder / "events.jsonl").open() as file:
        for event in map(json.loads, islice(file, limit)):
            if event["ref_author"] in leaders and store.redis.sadd("seen", event["id"]):
                store.redis.hincrby(f"weights:{event['author']}", event["ref_author"])
                counted += 1
    return counted


def ours(store: Store, folder: Path) -> int:
    pipeline = Pipeline(store, save_roster(store, read_roster(folder / "roster.csv")), None)
    for _ in pipeline.process_archive(Archive([folder / "events.jsonl"])):
        pass
    return read_counts(store).reposts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000)
    with TemporaryDirectory() as name:
        folder = Path(name)
        events = write_archive(folder, parser.parse_args().events / PAPER_REPOSTS, quotes=False, days=100)
        sample = min(events, 100_000)
        rates = []
        for label, run, expected in (
            (f"plain loop (first {sample:,})", lambda store: plain_loop(store, folder, sample), sample),
            (f"stream-stance ({events:,})", lambda store: ours(store, folder), events),
        ):
            with open_store(StoreSettings(state=folder / str(len(rates))), create=True) as store:
                began = time.perf_counter()
                assert run(store) == expected
                rates.append(expected / (time.perf_counter() - began))
            print(f"{label:32}{rates[-1]:10,.0f} events/s")
        print(f"ratio {rates[1] / rates[0]:.1f}x")


if __name__ == "__main__":
    main()
