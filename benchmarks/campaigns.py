"""Campaigns and surges in simulated fortnights, at default settings, beside QUT's toolkit."""

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.fortnight import Fortnight, Scenario
from benchmarks.qut import README, named_by_setting
from benchmarks.scoring import REPORTING_SEEDS, detect, score, score_accounts
from stream_stance.classifier import Classifier
from stream_stance.events import Stance
from stream_stance.formats.pairs import Pair, read_pairs

SCENARIOS = {
    "usual": Scenario(),
    "quiet": Scenario(quotes_a_day=300, followers=1_000, leaders=8, communities=2),
    "busy": Scenario(quotes_a_day=12_000, followers=20_000),
    "many-leaders": Scenario(leaders=300, posts_a_day=1),
    "few-accounts": Scenario(followers=500, leaders=10, posts_a_day=2, communities=2),
    "no-traps": Scenario(traps=False),
    "nothing-planted": Scenario(campaigns=0, pile_ons=0),
}
REAL_TEXT = Scenario(quotes_a_day=500, followers=2_500, leaders=15)


def use_real_text(
    world: Fortnight, pairs: Sequence[Pair], judge: Callable[[list[tuple[str, str]]], list[Stance]]
) -> None:
    """Give each quote a real text with the stance that it was meant to have, and let `judge` read it.

    A text is read beside its own claim. Texts are used again only once all have been used.
    """
    pools = {
        stance: [pair for pair in pairs if pair.label == stance] for stance in (Stance.FAVOR, Stance.AGAINST)
    }
    for stance, pool in pools.items():
        unique = list({pair.text: pair for pair in pool}.values())
        pools[stance] = [unique[n] for n in world.rng.permutation(len(unique))]
    long = [pair for pair in pools[Stance.AGAINST] if 12 <= len(pair.text.split()) <= 40][:100]
    pools[Stance.AGAINST] = [pair for pair in pools[Stance.AGAINST] if pair not in long]
    used, asked = Counter(), []
    for said in world.said:
        if said.wording is None:
            pair = pools[said.meant][used[said.meant] % len(pools[said.meant])]
            used[said.meant] += 1
            said.text = pair.text
        else:
            said.text = world.varied((pair := long[said.wording]).text)
        asked.append((pair.claim, said.text))
    for said, stance in zip(world.said, judge(asked), strict=True):
        said.stance = stance


def accuracy(tally: Counter[str]) -> str:
    right = tally["right"]
    precision, recall = (right / max(right + tally[error], 1) for error in ("wrong", "missed"))
    return f"precision {precision:.3f}, recall {recall:.3f}, {errors(tally):,} errors"


def errors(tally: Counter[str]) -> int:
    return tally["wrong"] + tally["missed"]


def report(name: str, tally: Counter[str]) -> None:
    print(
        f"{name}, {tally['fortnights']} fortnights\n"
        f"  campaigns caught: {tally['caught']} of {tally['campaigns']} ({tally['repeated']} extra alerts)\n"
        f"  copied text within 30 minutes: {tally['copying in time']} of {tally['copying']}\n"
        f"  recurring groups by their third strike: {tally['recurring in time']} of {tally['recurring']}\n"
        f"  accounts named: {accuracy(tally)}\n"
        f"  pile-ons that raised a surge: {tally['surges caught']} of {tally['pile_ons']}\n"
        f"  false alerts: {tally['false campaigns']} campaigns, {tally['false surges']} surges"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenario", choices=SCENARIOS, default="usual")
    parser.add_argument("--fortnights", type=int, default=10)
    parser.add_argument("--qut", type=int, default=2, help="how many of them to give to the toolkit as well")
    parser.add_argument("--first-seed", type=int, default=REPORTING_SEEDS)
    parser.add_argument(
        "--pairs", type=Path, nargs="+", help="labelled real texts, for the bundled model to read"
    )
    options = parser.parse_args()
    pairs = [pair for path in options.pairs or () for pair in read_pairs(path)]
    total, compared, theirs, seconds = Counter(), Counter(), defaultdict(Counter), Counter()
    for number in range(options.fortnights):
        world = Fortnight(REAL_TEXT if pairs else SCENARIOS[options.scenario], options.first_seed + number)
        if pairs:
            use_real_text(world, pairs, lambda asked: [judged.stance for judged in Classifier().judge(asked)])
            read = Counter((said.meant is said.stance, said.stance is Stance.UNCLEAR) for said in world.said)
            print(
                f"The model read {read[True, False]:,} right and {read[False, False]:,} wrong, "
                f"and left {read[False, True]:,} unclear"
            )
        began = time.process_time()
        total += (tally := score(world, detect(world)))
        seconds.update(cpu=time.process_time() - began, quotes=len(world.said))
        if number < options.qut:
            compared += tally
            for setting, named in named_by_setting(world):
                theirs[setting] += score_accounts(world, named)
    report("real text" if pairs else options.scenario, total)
    print(f"  detection: {seconds['cpu'] / seconds['quotes'] * 1e6:.0f} µs of CPU a quote")
    if theirs:
        best = min(theirs, key=lambda setting: errors(theirs[setting]))
        print(
            f"Accounts named in the first {compared['fortnights']} fortnights\n  ours: {accuracy(compared)}"
        )
        fittest = min(theirs, key=lambda setting: errors(theirs[setting]) / max(theirs[setting]["right"], 1))
        print(f"  QUT's settings are chosen with hindsight, among {len(theirs)}")
        for label, setting in (("README", README), ("fewest errors", best), ("best F1", fittest)):
            ratio = errors(compared) / errors(theirs[setting])
            print(
                f"  QUT, {label} ({setting}): {accuracy(theirs[setting])}; we make {ratio:.2f} times as many"
            )


if __name__ == "__main__":
    main()
