"""What detection adds to a replay with the model on, and how its cost grows with one viral post."""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from unittest.mock import patch

from benchmarks.fortnight import START, Fortnight, Scenario
from benchmarks.scoring import REPORTING_SEEDS, detect
from stream_stance.analysis import Analysis
from stream_stance.classifier import Classifier
from stream_stance.communities import CommunityTracker
from stream_stance.events import Batch
from stream_stance.pipeline import Pipeline
from stream_stance.roster import Leader
from stream_stance.settings.analysis import AnalysisSettings
from stream_stance.store import scratch_store
from stream_stance.store.leaders import save_roster
from stream_stance.times import DAY

WEEK = Scenario(days=7, campaigns=5, pile_ons=2)


def seconds(job: Callable[[], Any], clock: Callable[[], float] = time.perf_counter) -> float:
    began = clock()
    job()
    return clock() - began


def overhead() -> None:
    events = (world := Fortnight(WEEK, REPORTING_SEEDS)).events(stances=False)
    passes, close_hour = [], CommunityTracker.close_hour

    def timed_pass(tracker: CommunityTracker, end: int) -> None:
        passes.append(seconds(lambda: close_hour(tracker, end)))

    with scratch_store() as store:
        roster = save_roster(store, [Leader(f"leader{number}") for number in range(WEEK.leaders)])
        pipeline = Pipeline(store, roster, Classifier())
        batches = [Batch(events=events[first : first + 2_000]) for first in range(0, len(events), 2_000)]
        replay = seconds(lambda: [pipeline.process(batch) for batch in batches])
        with patch.object(CommunityTracker, "close_hour", timed_pass):
            detection = seconds(lambda: Analysis(store, AnalysisSettings()).advance(world.end)) - sum(passes)
    print(
        f"{len(world.said):,} quotes: replay {replay:.1f} s, partition passes {sum(passes):.1f} s, "
        f"detection and series {detection:.1f} s. Detection adds {detection / replay:.1%}."
    )


def viral(sizes: list[int]) -> None:
    calm = replace(WEEK, days=6, followers=60_000, campaigns=0, pile_ons=0, traps=False)
    first = None
    for size in sizes:
        world = Fortnight(calm, REPORTING_SEEDS)
        world.draw_answers(world.post_after(START + 4 * DAY), size)
        each = seconds(lambda world=world: detect(world), time.process_time) / len(world.said)
        first = first or each
        print(f"A post with {size:,} quotes: {each * 1e6:.0f} µs of CPU each, ratio {each / first:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["overhead", "viral"])
    parser.add_argument("--sizes", type=int, nargs="+", default=[25_000, 100_000])
    options = parser.parse_args()
    if options.only != "viral":
        overhead()
    if options.only != "overhead":
        viral(options.sizes)
