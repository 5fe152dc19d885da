"""From a matrix of the paper's size to its communities, beside a networkx projection and python-louvain.

Also a live pass after 1% new events beside a cold one, and ten times the followers. Times are processor time.
"""

import argparse
import resource
import time
import tracemalloc
from collections.abc import Callable
from typing import TypeVar

import community
import networkx as nx
import numpy as np
from scipy.sparse import csr_array

from benchmarks.archives import LEADERS, PAPER_FOLLOWERS
from benchmarks.audiences import WEAK, ari, as_batches, planted
from stream_stance.communities import CommunityTracker
from stream_stance.network.detection import detect
from stream_stance.pipeline import Pipeline
from stream_stance.roster import Leader
from stream_stance.settings.communities import CommunitySettings
from stream_stance.settings.network import NetworkSettings
from stream_stance.store import Store, scratch_store
from stream_stance.store.leaders import save_roster
from stream_stance.times import DAY, HOUR
from tests.builders import START

T = TypeVar("T")

RUNS = 1_000
ACTIVITY = 4.7  # gives about the paper's 18 reposts a follower


def timed(work: Callable[[], T], clock: Callable[[], float] = time.process_time) -> tuple[T, float]:
    began = clock()
    return work(), clock() - began


def peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def networkx_projection(weights: csr_array) -> nx.Graph:
    """The paper's weights: the sum, over shared followers, of the product of the two links."""
    bipartite = nx.bipartite.from_biadjacency_matrix(weights)

    def product(graph: nx.Graph, a: int, b: int) -> int:
        first, second = graph._adj[a], graph._adj[b]
        return sum(first[f]["weight"] * second[f]["weight"] for f in first.keys() & second.keys())

    return nx.bipartite.generic_weighted_projected_graph(
        bipartite, range(weights.shape[0], len(bipartite)), product
    )


def against_networkx(followers: int, sample: int, share: float) -> None:
    weights, blocs = planted(followers, LEADERS, 5, WEAK, 0, activity=ACTIVITY)
    print(f"{followers:,} x {LEADERS}: {weights.nnz:,} links, {weights.sum():,} reposts")
    found, ours = timed(lambda: detect(weights, NetworkSettings()))
    print(f"ours: {ours:.2f} s, ARI {ari(found.community, blocs):.3f}")
    print(f"whole process so far: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB at most")
    print(f"the paper's method: {timed(lambda: detect(weights, NetworkSettings(method='biwcm')))[1]:.2f} s")

    graph, projecting = timed(lambda: networkx_projection(weights[: int(followers * share)]))
    running = timed(lambda: [community.best_partition(graph, random_state=seed) for seed in range(sample)])[1]
    baseline = projecting / share + running * RUNS / sample
    print(f"networkx projection: {projecting / share:.0f} s (timed on {share:.0%} of the followers)")
    print(f"{RUNS:,} python-louvain runs: {running * RUNS / sample:.0f} s (a sample of {sample} timed)")
    print(f"ratio: {baseline / ours:.0f}x")

    same = nx.from_scipy_sparse_array(found.graph)
    theirs = max(
        community.modularity(community.best_partition(same, random_state=n), same) for n in range(sample)
    )
    mine = community.modularity(dict(enumerate(found.community.tolist())), same)
    print(f"modularity on our graph: ours {mine:.6f}, best of {sample} python-louvain runs {theirs:.6f}")


def growth(followers: int) -> None:
    costs = []
    for size in followers, 10 * followers:
        weights = planted(size, LEADERS, 5, WEAK, 0, activity=ACTIVITY)[0]

        def work(weights: csr_array = weights) -> None:
            detect(weights, NetworkSettings())

        costs.append((min(timed(work)[1] for _ in range(2)), peak_megabytes(work)))
        print(f"{size:,} followers: {costs[-1][0]:.2f} s, {costs[-1][1]:.0f} MB besides the input")
    print("growth: time {:.1f}x, memory {:.1f}x".format(*np.divide(costs[1], costs[0])))


def live(store: Store, followers: int) -> None:
    """The clock adds Redis's processor time to ours. Neither counts storing the events."""
    pipeline = Pipeline(store, save_roster(store, [Leader(str(number)) for number in range(LEADERS)]), None)
    weights = planted(followers, LEADERS, 5, WEAK, 0, activity=ACTIVITY)[0]
    for batch in as_batches(weights, 0, 50 * DAY, 0):
        pipeline.process(batch)

    def clock() -> float:
        used = store.redis.info("cpu")
        return time.process_time() + used["used_cpu_sys"] + used["used_cpu_user"]

    def tracker() -> CommunityTracker:
        return CommunityTracker(store, CommunitySettings(), NetworkSettings())

    running, cold, warm = tracker(), [], []
    running.close_hour(START + 50 * DAY)
    for step in range(3):
        new, start = weights.copy(), 50 * DAY + step * 12 * HOUR
        new.data = np.random.default_rng(step).binomial(new.data, 0.01)
        for batch in as_batches(new, start, start + 12 * HOUR, 0, f"{step}-"):
            pipeline.process(batch)
        end = START + start + 12 * HOUR
        warm.append(timed(lambda end=end: running.refresh(end), clock)[1])
        cold.append(timed(lambda end=end: tracker().refresh(end), clock)[1])
    print(
        f"live pass, {followers:,} followers: cold {min(cold):.2f} s, after 1% new events {min(warm):.2f} s"
    )
    print(f"warm / cold: {min(warm) / min(cold):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=["networkx", "growth", "live"], help="networkx, growth, live"
    )
    parser.add_argument("--full", action="store_true", help="every part at the paper's size: many minutes")
    arguments = parser.parse_args()
    smaller = PAPER_FOLLOWERS // (1 if arguments.full else 10)
    if "networkx" in arguments.parts:
        against_networkx(PAPER_FOLLOWERS, *((50, 1.0) if arguments.full else (10, 0.05)))
    if "growth" in arguments.parts:
        growth(smaller)
    if "live" in arguments.parts:
        with scratch_store() as store:
            live(store, smaller)


if __name__ == "__main__":
    main()
