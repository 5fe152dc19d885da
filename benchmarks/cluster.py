"""Kafka to Redis: our workers beside a plain Faust agent, on one machine with the broker and Redis.

Each rate is that of draining a backlog, with one thread for the model. The quotes are the demo's, each
with its claim. Redis has its append-only file on.
"""

import argparse
import secrets
import signal
import sys
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import msgspec
import numpy as np
import psutil
from msgspec.structs import replace
from platformdirs import user_cache_path

from benchmarks.archives import PAPER_REPOSTS, write_archive
from benchmarks.cluster_baseline import FP32, INT8, export_stock_models
from stance_services.cluster.broker import Broker
from stance_services.cluster.connection import Partition
from stance_services.cluster.parcels import Packer
from stance_services.cluster.places import read_places
from stance_services.demo.cast import demo_leaders
from stance_services.demo.debate import Debate
from stream_stance.archive import Archive
from stream_stance.events import Batch, Event, Post, Quote
from stream_stance.roster import Roster, read_roster
from stream_stance.store.status import read_counts
from stream_stance.times import DAY
from tests.cluster.rig import COMMAND, Process, Rig, until

START = 18_300 * DAY
PARTITIONS = 6
TICK = 0.02  # seconds between sends, when measuring latency


def debate_days() -> Iterator[list[Event]]:
    """The demo without end. No two posts have one text, so the model's cache gains nothing by chance."""
    debate, claims = Debate(0, START), {}
    for day in count(START, DAY):
        events = debate.between(day, day + DAY)
        for post in (event for event in events if isinstance(event, Post)):
            claims[post.id] = f"{len(claims)}. {post.text}"
        yield [
            replace(event, ref_text=claims[event.ref_id]) if isinstance(event, Quote) else event
            for event in events
        ]


@contextmanager
def fresh_rig(address: str, parent: Path, leaders: Sequence[str]) -> Iterator[Rig]:
    name, folder = f"bench-{secrets.token_hex(4)}", Path(mkdtemp(dir=parent))
    rig = Rig(address, name, folder, PARTITIONS, ("--appendonly", "yes"))
    rig.environment |= {"STANCE_SESSION_TIMEOUT": "2m", "STANCE_THREADS": "1"}
    (folder / "roster.csv").write_text("\n".join(["id", *leaders]))
    with rig.running():
        try:
            yield rig
        except Exception:
            rig.print_logs()
            raise


class Contest:
    """One kind of event, through each way of counting it."""

    def __init__(
        self, address: str, folder: Path, role: str, events: list[Event], leaders: list[str]
    ) -> None:
        self._rig = lambda: fresh_rig(address, folder, leaders)
        self._role = role
        self._events = events

    def plain(self, size: int, *model: Path) -> tuple[float, float]:
        with self._rig() as rig:
            topic = self._topic(rig)
            agent = rig.start(sys.executable, "-m", "benchmarks.cluster_baseline", topic, *model)
            send = lambda events: rig.produce(topic, map(msgspec.json.encode, events))  # noqa: E731
            return self._drain(rig, [agent], send, lambda: rig.store.redis.scard("seen"), size)

    def ours(self, size: int, *, workers: int = 1, packed: bool = True) -> tuple[float, float]:
        with self._rig() as rig:
            running, packer = self._start(rig, workers)

            def send(events: list[Event]) -> None:
                if not packed:
                    return rig.produce(self._topic(rig), map(msgspec.json.encode, events))
                for start in range(0, len(events), 2_000):
                    rig.kafka.send(packer.pack(Batch(events=events[start : start + 2_000])))
                return None

            return self._drain(rig, running, send, lambda: read_counts(rig.store).applied, size)

    def latencies(self, rate: float, seconds: float) -> list[float]:
        """From the moment when each record is due to be sent until its offset is in Redis."""
        size = max(round(rate * TICK), 1)
        events = self._events[: int(rate * seconds)]
        waiting: defaultdict[Partition, deque[tuple[int, float]]] = defaultdict(deque)
        with self._rig() as rig:
            _, packer = self._start(rig, 1)
            ticks = [
                list(packer.pack(Batch(events=events[n : n + size]))) for n in range(0, len(events), size)
            ]
            began, offsets, found = time.perf_counter() + 1, defaultdict(count), []
            for number, messages in enumerate(ticks):
                for at in (Partition(message.topic, message.partition) for message in messages):
                    waiting[at].append((next(offsets[at]), began + number * size / rate))

            def produce() -> None:
                for number, messages in enumerate(ticks):
                    time.sleep(max(began + number * size / rate - time.perf_counter(), 0))
                    rig.kafka.send(messages)

            def all_in() -> bool:
                for at, place in read_places(rig.store, waiting).items():
                    while place and waiting[at] and waiting[at][0][0] < place.offset:
                        found.append(time.perf_counter() - waiting[at].popleft()[1])
                return not any(waiting.values())

            rig.produce(rig.topics.rejected, [b"connects the producer"])
            threading.Thread(target=produce, daemon=True).start()
            until(all_in, pause=0.003)
        return found

    def _topic(self, rig: Rig) -> str:
        return getattr(rig.topics, self._role)

    def _start(self, rig: Rig, workers: int) -> tuple[list[Process], Packer]:
        running = [
            rig.worker("--leaders", "roster.csv", roles=self._role, command=COMMAND) for _ in range(workers)
        ]
        until(lambda: all(worker.partitions == PARTITIONS // workers for worker in running), pause=0.5)
        events, quotes = (list(rig.kafka.survey([name])) for name in (rig.topics.events, rig.topics.quotes))
        return running, Packer(events, quotes, Roster({}), 0)

    def _drain(
        self,
        rig: Rig,
        workers: list[Process],
        send: Callable[[list[Event]], None],
        counted: Callable[[], int],
        size: int,
    ) -> tuple[float, float]:
        """Events a second, and a second of the workers' and Redis's CPU time."""
        warm_up, backlog = self._events[:20], self._events[20 : 20 + size]
        send(warm_up)
        until(lambda: counted() == len(warm_up), seconds=300)
        for worker in workers:
            worker.send_signal(signal.SIGSTOP)
        send(backlog)
        pids = [worker.pid for worker in workers] + [rig.store.redis.info("server")["process_id"]]
        used = lambda: sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in pids)  # noqa: E731
        began, before = time.perf_counter(), used()
        for worker in workers:
            worker.send_signal(signal.SIGCONT)
        until(lambda: counted() == len(warm_up) + len(backlog), seconds=600, pause=0.02)
        return len(backlog) / (time.perf_counter() - began), len(backlog) / (used() - before)


def report(
    name: str, contest: Contest, plain: dict[str, tuple[float, float]], size: int, single: int
) -> None:
    """Ratios are to the first of `plain`."""
    first = next(iter(plain.values()))

    def row(label: str, rates: tuple[float, float]) -> float:
        wall, cpu = (f"{rate:9,.0f} ({rate / base:4.1f}x)" for rate, base in zip(rates, first, strict=True))
        print(f"  {label:36}{wall}{cpu:>22}", flush=True)
        return rates[0]

    print(f"{name:38}{'a second':>17}{'a CPU second':>22}")
    for label, rates in plain.items():
        row(label, rates)
    row("one worker, one event a record", contest.ours(single, packed=False))
    one = row("one worker, records from ingest", contest.ours(size))
    two = row("two workers, records from ingest", contest.ours(size, workers=2))
    median, tail = np.percentile(contest.latencies(one / 2, 10), [50, 99]) * 1_000
    print(f"  a second worker gives {two / one:.2f}x")
    print(
        f"  produce to Redis at {one / 2:,.0f} a second: median {median:.0f} ms, p99 {tail:.0f} ms",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reposts", type=int, default=500_000, help="0 leaves them out")
    parser.add_argument("--quotes", type=int, default=3_000, help="0 leaves them out")
    arguments = parser.parse_args()
    with TemporaryDirectory() as name, Broker((folder := Path(name)) / "kafka") as broker:
        if size := arguments.reposts:
            write_archive(folder, size / PAPER_REPOSTS, quotes=False, days=100)
            events = [
                event for batch in Archive([folder / "events.jsonl"]).batches() for event in batch.events
            ]
            leaders = [leader.id for leader in read_roster(folder / "roster.csv")]
            contest = Contest(broker.address, folder, "events", events, leaders)
            report("Reposts", contest, {"plain Faust agent": contest.plain(size // 25)}, size, size // 5)
        if size := arguments.quotes:
            model = user_cache_path("stream-stance") / "stock-minilm"
            if not (model / INT8).exists():
                export_stock_models(model)
            quotes = (event for day in debate_days() for event in day if isinstance(event, Quote))
            leaders = [leader.id for leader in demo_leaders()]
            contest = Contest(broker.address, folder, "quotes", list(islice(quotes, size + 20)), leaders)
            plain = {
                "plain Faust agent, stock optimum": contest.plain(size // 10, model / FP32),
                "the same with optimum's int8": contest.plain(size // 5, model / INT8),
            }
            report("Quotes", contest, plain, size, size)


if __name__ == "__main__":
    main()
