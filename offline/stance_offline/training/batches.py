"""Putting pairs into batches that waste little work."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

from stream_stance.formats.pairs import Pair

_QUOTES_A_CLAIM = 8  # in one batch; more would make its gradient that of a single topic
_TELLING_WORDS = 5
_SORTING_POOL = 20


def by_claim(pairs: Sequence[Pair], size: int, random: Random) -> list[list[int]]:
    """Batches of pair numbers in which quotes of one claim are adjacent, so that the claim is read once.

    Claims that were given the same answer are adjacent too. If its label differs between them, whatever
    the answer alone suggests cancels within the batch, and what is left teaches reading the claim.
    """
    quotes: defaultdict[str, list[int]] = defaultdict(list)
    first_claim: dict[str, str] = {}
    family: dict[str, str] = {}
    for number, pair in enumerate(pairs):
        quotes[pair.claim].append(number)
        if pair.text.count(" ") + 1 >= _TELLING_WORDS:
            other = first_claim.setdefault(pair.text, pair.claim)
            if other != pair.claim:
                family.setdefault(pair.claim, other)
    runs: defaultdict[tuple[str, int], list[int]] = defaultdict(list)
    for claim, numbers in quotes.items():
        random.shuffle(numbers)
        for place, number in enumerate(numbers):
            runs[family.get(claim, claim), place // _QUOTES_A_CLAIM].append(number)
    shuffled = random.sample(list(runs.values()), len(runs))
    return _cut([number for run in shuffled for number in run], size)


def by_length(pairs: Sequence[Pair], size: int, random: Random) -> list[list[int]]:
    """Random batches of pair numbers, each of pairs of about one length."""
    batches = []
    for pool in _cut(random.sample(range(len(pairs)), len(pairs)), size * _SORTING_POOL):
        batches += _cut(sorted(pool, key=lambda n: len(pairs[n].claim) + len(pairs[n].text)), size)
    return random.sample(batches, len(batches))


def _cut(numbers: list[int], size: int) -> list[list[int]]:
    return [numbers[start : start + size] for start in range(0, len(numbers), size)]
