"""How right the communities are: on planted blocs, on no structure, on a steady stream, and on real parties.

The last part needs STANCE_DATA, the folder of the public corpora.
"""

import argparse
import csv
import os
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from benchmarks.audiences import STRUCTURELESS, WEAK, ari, planted, purity
from stance_offline.communities import counted
from stream_stance.archive import Archive
from stream_stance.network.detection import detect
from stream_stance.network.partition import Verdict
from stream_stance.network.passes import BLANK, run_pass
from stream_stance.observations import Weights
from stream_stance.roster import read_roster
from stream_stance.settings.network import NetworkSettings
from stream_stance.store.log import first_time, last_time
from stream_stance.store.window import read_weights
from stream_stance.times import DAY

METHODS = {name: NetworkSettings(method=name) for name in ("stratified", "biwcm")}
SIZES = {
    (40, 6): 60,
    (300, 12): 60,
    (2_000, 30): 40,
    (400, 200): 8,
    (20_000, 100): 6,
    (100_000, 8): 4,
    (300_000, 367): 1,
}
FIRST_SEED = 1_000


def congress(data: Path) -> Iterator[tuple[str, csr_array, np.ndarray]]:
    """Cuts of the corpus: a name, the weights of the leaders in it, and their parties."""
    roster = read_roster(data / "congress/parties.csv")
    party = np.array([leader.extra["party"] for leader in roster])
    with counted(Archive([data / "congress/events.jsonl.gz"]), roster) as store:
        whole = read_weights(store).reposts
        starts = range(first_time(store), last_time(store, float("inf")) - 13 * DAY, 7 * DAY)
        fortnights = [read_weights(store, start, start + 14 * DAY).reposts for start in starts]
    known = (whole > 0).sum(axis=0) >= 5
    cuts = [("5+ reposters", whole, known), ("all who were reposted", whole, whole.sum(axis=0) > 0)]
    for week, part in enumerate(fortnights, 1):
        cuts.append((f"fortnight from week {week}, 5+ in it", part, (part > 0).sum(axis=0) >= 5))
        cuts.append((f"fortnight from week {week}, 5+ overall", part, known & (part.sum(axis=0) > 0)))
    for name, weights, kept in cuts:
        yield name, weights[:, np.flatnonzero(kept)], party[kept]


def deputies(data: Path, *, first_row: bool = False) -> tuple[csr_array, np.ndarray]:
    """Weights, and each reposted deputy's group: empty for the mixed group and for none.

    Ten ids are listed twice, under different groups. The last row counts, unless `first_row`.
    """
    with (data / "italian_mps/groups.csv").open() as file:
        rows = list(csv.DictReader(file))
    groups = {row["id"]: row["group"] for row in (rows[::-1] if first_row else rows)}
    with (data / "italian_mps/reposts.csv").open() as file:
        follower, leader, count = np.array(list(csv.reader(file))[1:]).T
    leaders, columns = np.unique(leader, return_inverse=True)
    weights = csr_array((count.astype(int), (np.unique(follower, return_inverse=True)[1], columns)))
    return weights, np.array([groups[name].replace("MISTO", "") for name in leaders])


def churn(followers: int, leaders: int, pull: float, passes: int, patience: int, seed: int) -> np.ndarray:
    """The share of leaders who change community in each pass, as a window slides by a tenth at a time."""
    random, cells = np.random.default_rng(seed), planted(followers, leaders, 4, pull, seed)[0].tocoo()
    tenths, before, labels = [], BLANK, []
    for _ in range(passes + 10):
        tenths = [*tenths[-9:], csr_array((random.poisson(cells.data / 10), cells.coords), shape=cells.shape)]
        if len(tenths) == 10:
            none = csr_array(cells.shape, dtype=int)
            weights = Weights(np.arange(followers, dtype=np.uint64), sum(tenths), none, none)
            found = run_pass(weights, range(leaders), NetworkSettings(), (0, 1), before, patience)
            before = found.repost, found.stance
            labels.append(found.repost.labels())
    assert found.repost.communities
    return np.array([np.mean(old != new) for old, new in pairwise(labels)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--paper", action="store_true", help="also run the paper's method, which takes minutes"
    )
    methods = METHODS if parser.parse_args().paper else {"stratified": METHODS["stratified"]}
    for method, settings in methods.items():
        print(f"== {method}")
        for pull in WEAK, 0.22:
            cases = (
                planted(100_000, 367, 4, pull, FIRST_SEED + n) for n in range(5 if method != "biwcm" else 1)
            )
            scores = [ari(detect(weights, settings).community, blocs) for weights, blocs in cases]
            print(f"planted, 100,000 x 367, pull {pull}: ARI {np.mean(scores):.3f}, lowest {min(scores):.3f}")
        total = 0, 0
        for kind, make in STRUCTURELESS.items():
            sizes = SIZES if method != "biwcm" else {(2_000, 30): 10}
            runs = [(*size, FIRST_SEED + n) for size, count in sizes.items() for n in range(count)]
            wrong = sum(detect(make(*run), settings).verdict is Verdict.STRUCTURE for run in runs)
            total = total[0] + wrong, total[1] + len(runs)
            print(f"no structure, {kind}: communities in {wrong} of {len(runs)} runs")
        print(f"no structure, in all: {total[0]} of {total[1]}")
        if data := os.environ.get("STANCE_DATA"):
            for name, weights, party in congress(Path(data)):
                labels = detect(weights, settings).community
                print(
                    f"Congress, {name}: {len(party)} leaders, "
                    f"purity {purity(labels, party):.3f} in {labels.max() + 1} communities"
                )
            for row in "last", "first":
                weights, group = deputies(Path(data), first_row=row == "first")
                found, rated = detect(weights, settings), group != ""
                top, sub = (
                    ari(labels[rated], group[rated]) for labels in (found.community, found.subcommunity)
                )
                print(f"Italian deputies, by an id's {row} row: ARI {top:.3f}, subcommunities {sub:.3f}")
    for pull in WEAK, 0.25:
        for patience in 1, 3:
            moved = churn(100_000, 367, pull, 20, patience, FIRST_SEED)
            print(
                f"steady stream, pull {pull}, {patience} agreeing: "
                f"{moved.mean():.2%} move, at most {moved.max():.2%}"
            )


if __name__ == "__main__":
    main()
