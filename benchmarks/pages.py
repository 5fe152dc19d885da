"""Times every route that reads, beside a trivial one, over HTTP on loopback.

python -m benchmarks.pages [--state DIR]     without a state, it simulates a small archive of five years

"first" is the first request that a new server gets, in this order; "warm" is a repeat; "changed" is a repeat
after the store's count of writes has been raised, as on a live stream. Reports are made anew each time.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import quote

import httpx

from benchmarks.archives import write_archive
from stance_services.demo.cast import demo_leaders
from stance_services.demo.source import DemoSource
from stance_services.monitor import Monitor
from stance_services.sources import Sources
from stance_services.web.server import serving
from stream_stance.analysis import Analysis
from stream_stance.archive import Archive
from stream_stance.classifier import Classifier
from stream_stance.pipeline import Pipeline
from stream_stance.roster import read_roster
from stream_stance.settings.analysis import AnalysisSettings
from stream_stance.settings.store import StoreSettings
from stream_stance.settings.web import WebSettings
from stream_stance.store import Store, open_store, scratch_store
from stream_stance.store.alerts import read_alerts
from stream_stance.store.keys import META
from stream_stance.store.leaders import load_roster, save_roster
from stream_stance.store.status import read_counts


@contextmanager
def simulated(scale: float) -> Iterator[Store]:
    with TemporaryDirectory() as name, scratch_store() as store:
        write_archive(folder := Path(name), scale)
        pipeline = Pipeline(store, save_roster(store, read_roster(folder / "roster.csv")), None)
        for _ in pipeline.process_archive(Archive([folder / "events.jsonl"])):
            pass
        Analysis(store, AnalysisSettings()).finish()
        yield store


@contextmanager
def demo() -> Iterator[Store]:
    with scratch_store() as store:
        sources = Sources(live=DemoSource(once=True), leaders=demo_leaders())
        Monitor(store, sources, Classifier(), AnalysisSettings()).run_once()
        yield store


def routes(store: Store, word: str) -> list[str]:
    leader = quote(next(iter(load_roster(store).leaders.values())).id, safe="")
    alerts = {alert.kind: f"/alerts/{alert.id}" for alert in read_alerts(store)}.values()
    both = ["/leaders", f"/leaders/{leader}", "/alerts", *alerts, "/audit"]
    overviews = ["/?last=all", "/?last=365d", "/?last=30d", "/?last=24h", f"/?last=all&word={quote(word)}"]
    api = ["/status", "/polarization", "/polarization.csv", "/leaders.csv", "/communities", "/mutes", *both]
    api += ["/audit/labels.jsonl", "/openapi.json"]
    return [*overviews, *both, "/api", *(f"/api{route}" for route in api), "/metrics"]


def milliseconds(
    ask: Callable[[], httpx.Response], repeats: int, before: Callable[[], object] = int
) -> float:
    times = []
    for _ in range(repeats):
        before()
        began = time.perf_counter()
        ask().raise_for_status()
        times.append(time.perf_counter() - began)
    return 1_000 * median(times)


@contextmanager
def client_of(store: Store) -> Iterator[httpx.Client]:
    with (
        serving(store, WebSettings(port=0)) as address,
        httpx.Client(base_url=address, trust_env=False, timeout=600) as client,
    ):
        yield client


def time_routes(store: Store, word: str = "the") -> None:
    counts = read_counts(store)
    print(f"{counts.reposts:,} reposts, {sum(counts.quotes.values()):,} quotes")
    with client_of(store) as client:
        trivial = milliseconds(partial(client.get, "/healthz"), 101)
        print(f"/healthz takes {trivial:.2f} ms")
        print(f"{'ms':48}{'first':>9}{'warm':>9}{'ratio':>7}{'changed':>9}{'ratio':>7}")
        empty_write = partial(store.redis.hincrby, META, "version")
        for route in routes(store, word):
            ask = partial(client.get, route)
            first, warm = milliseconds(ask, 1), milliseconds(ask, 15)
            repeats = (warm, milliseconds(ask, 9, empty_write))
            print(f"{route:48}{first:9.0f}", *(f"{one:9.1f}{one / trivial:7.1f}" for one in repeats), sep="")
        print(f"{'/report':48}{milliseconds(partial(client.get, '/report'), 1):9.0f}")
        with demo() as small, client_of(small) as other:
            here, there = (milliseconds(partial(one.get, "/metrics"), 201) for one in (client, other))
        print(f"/metrics takes {here:.2f} ms, and {there:.2f} ms on the demo: {here / there:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--state", type=Path)
    parser.add_argument("--scale", type=float, default=0.01, help="of the paper's size, without a state")
    parser.add_argument("--word", default="the")
    options = parser.parse_args()
    stored = StoreSettings(state=options.state)
    with open_store(stored) if options.state else simulated(options.scale) as store:
        time_routes(store, options.word)


if __name__ == "__main__":
    main()
