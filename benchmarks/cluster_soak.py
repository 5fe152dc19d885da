"""A worker with every role and the bundled model, never let out of a backlog. Its memory must stay flat.

Flat means that the last quarter of the run takes at most 5% more than the third: by then the model's cache
and the analysis window have filled. Redis is not held to that, since it keeps what it is sent.
"""

import argparse
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from benchmarks.cluster import START, debate_days, fresh_rig
from stance_services.cluster.broker import Broker
from stance_services.cluster.ingest import Ingest
from stance_services.demo.cast import demo_leaders
from stance_services.sources import Sources
from stream_stance.events import Batch
from stream_stance.roster import Roster
from stream_stance.store.progress import read_progress
from stream_stance.store.status import read_counts
from stream_stance.times import DAY
from tests.cluster.rig import COMMAND, Rig, until

BACKLOG = 600  # records of quotes: more than a worker fetches ahead
FLAT = 1.05


class Endless:
    def __init__(self, rig: Rig) -> None:
        self._rig = rig

    def batches(self, roster: Roster, position: Callable[[str], str]) -> Iterator[Batch]:
        for number, events in enumerate(debate_days(), 1):
            yield Batch(events=events, watermark=START + number * DAY)
            until(lambda: self._rig.lag(self._rig.topics.quotes) < 2 * BACKLOG, seconds=3_600, pause=2)


def soak(rig: Rig, minutes: float, share: float) -> bool:
    ingest = Ingest(rig.kafka, Sources(None, Endless(rig), demo_leaders()))
    threading.Thread(target=ingest.run, daemon=True).start()
    until(lambda: rig.lag(rig.topics.quotes) >= BACKLOG, seconds=600, pause=1)
    worker = psutil.Process(rig.worker(roles="events quotes analysis", command=COMMAND).pid)
    processes = [worker, *until(worker.children)]
    samples, lags, began = [], [], time.monotonic()
    print("minute  worker MB  analysis MB  lag (records)     events  days analysed")
    while (minute := (time.monotonic() - began) / 60) < minutes:
        time.sleep(share)
        if share < 1:
            for process in processes:
                process.suspend()
            time.sleep(1 - share)
            for process in processes:
                process.resume()
        samples.append([process.memory_info().rss / 1e6 for process in processes])
        assert all(samples[-1]), "a process has ended"
        if minute >= len(lags):
            lags.append(rig.lag())
            days = ((read_progress(rig.store).until or START) - START) // DAY
            sizes = f"{samples[-1][0]:11.0f}{samples[-1][1]:13.0f}"
            print(
                f"{minute:6.0f}{sizes}{lags[-1]:15,}{read_counts(rig.store).applied:11,}{days:15}", flush=True
            )
    quarter, growths = len(samples) // 4, []
    for name, sizes in zip(("worker", "analysis"), zip(*samples, strict=True), strict=True):
        growths.append(median(sizes[-quarter:]) / median(sizes[-2 * quarter : -quarter]))
        print(f"{name}: peak {max(sizes):.0f} MB; last quarter against the third {growths[-1] - 1:+.1%}")
    return max(growths) <= FLAT and min(lags) > 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--share", type=float, default=1, help="of each second, in which the worker may run")
    arguments = parser.parse_args()
    with (
        TemporaryDirectory() as name,
        Broker(Path(name) / "kafka") as broker,
        fresh_rig(broker.address, Path(name), []) as rig,
    ):
        flat = soak(rig, arguments.minutes, arguments.share)
    sys.exit(0 if flat else "Memory grew, or the backlog ran out.")


if __name__ == "__main__":
    main()
