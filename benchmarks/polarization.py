"""How soon a shift is reported, how often one is imagined, and how often the intervals hold the truth.

Communities are taken as known here. The tests run the same detectors behind the real community tracker.
"""

import argparse
from bisect import bisect_left
from collections import Counter
from dataclasses import replace
from statistics import median

import numpy as np
from scipy.special import expit, logit

from benchmarks.fortnight import START, Fortnight, Scenario
from benchmarks.scoring import REPORTING_SEEDS
from stream_stance.classifier.manifest import HeldOut
from stream_stance.settings.signals import SignalSettings
from stream_stance.signals.alerts import Alert
from stream_stance.signals.buckets import score_bucket
from stream_stance.signals.correction import correct
from stream_stance.signals.detectors import Detectors
from stream_stance.signals.pooling import coarsen
from stream_stance.signals.series import Bucket, Structure
from stream_stance.times import DAY, HOUR

PLAIN = Scenario(campaigns=0, pile_ons=0, traps=False, favor=(0.75, 0.4), words=False)


def series(world: Fortnight) -> list[Bucket]:
    quotes, labels, width = world.judged(), world.labels(), SignalSettings().bucket
    times = [quote.time for quote in quotes]
    return [
        score_bucket(start, start + width, held, labels, Structure(), world.gaps)
        for start in range(START, world.end, width)
        if (held := quotes[bisect_left(times, start) : bisect_left(times, start + width)])
    ]


def shifts(buckets: list[Bucket]) -> list[Alert]:
    detectors = Detectors(SignalSettings(), lambda claims: {})
    for bucket in buckets:
        detectors.advance([], bucket.end)
        detectors.close(bucket)
    return [case.alert for case in detectors.take_changes()]


def true_share(scenario: Scenario, typical: float) -> float:
    """The share in favor over all posts, before label noise."""
    points, weights = np.polynomial.hermite_e.hermegauss(30)
    return float(expit(logit(typical) + scenario.post_scatter * points) @ weights / weights.sum())


def raw_gap(scenario: Scenario, favor: tuple[float, float]) -> float:
    return (true_share(scenario, favor[0]) - true_share(scenario, favor[1])) * (1 - 2 * scenario.noise)


def coverage(world: Fortnight, buckets: list[Bucket]) -> Counter[tuple[str, bool]]:
    scenario, tally = world.scenario, Counter()
    gap, j = raw_gap(scenario, scenario.favor), 1 - 2 * scenario.noise
    for bucket in buckets:
        if found := bucket.measures.gap:
            tally["raw gap", found.low <= gap <= found.high] += 1
            audit = HeldOut(
                "", *(n for _ in "ab" for n in (int(world.rng.binomial(100, 1 - scenario.noise)), 100))
            )
            if corrected := correct(bucket.measures, audit):
                tally["corrected gap", corrected.gap.low <= gap / j <= corrected.gap.high] += 1
        for block in bucket.measures.matrix:
            share = true_share(scenario, scenario.favor[block.source != block.target]) * j + scenario.noise
            tally["favor matrix", block.share.low <= share <= block.share.high] += 1
    for day in coarsen(buckets, DAY):
        if found := day.measures.gap:
            tally["raw gap, pooled by day", found.low <= gap <= found.high] += 1
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fortnights", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=REPORTING_SEEDS)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.fortnights)
    covered = Counter()
    for name, scenario in (
        ("plain", PLAIN),
        ("eventful", replace(PLAIN, traps=True, pile_ons=4, campaigns=5)),
    ):
        false, delays = [], []
        for seed in seeds:
            buckets = series(world := Fortnight(scenario, seed))
            false.append(len(shifts(buckets)))
            if scenario is PLAIN:
                covered += coverage(world, buckets)
            day = 4 + seed % 8 / 4
            before, after = ((0.75, 0.4), (0.89, 0.245))[:: 1 if seed % 2 else -1]
            moved = Fortnight(replace(scenario, days=8, favor=before, shift=(day, *after)), seed)
            change, start = raw_gap(scenario, after) - raw_gap(scenario, before), START + day * DAY
            found = [a for a in shifts(series(moved)) if a.time > start and a.finding.rising == (change > 0)]
            delays.append((found[0].time - start) / HOUR if found else np.inf)
        print(
            f"{name}: {sum(false)} shifts in {len(false)} steady fortnights, at most {max(false)} in one. "
            f"A change of {abs(change):.2f} was reported within 24 hours {sum(d <= 24 for d in delays)} "
            f"times of {len(delays)}: median {median(delays):.0f} h, longest {max(delays):.0f} h."
        )
    for measure in dict.fromkeys(name for name, _ in covered):
        total = covered[measure, True] + covered[measure, False]
        print(f"{measure}: {covered[measure, True] / total:.1%} of {total:,} intervals held the truth")


if __name__ == "__main__":
    main()
