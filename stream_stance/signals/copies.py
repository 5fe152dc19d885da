"""Finds accounts that post nearly the same words, more often than that wording turns up by chance.

A family is the recent quotes that hold most of one common set of words, not counting the leader's own. It
must be surprising twice over: given how often this wording was used before the last few hours (slogans and
share buttons are common), and given how often any wording is repeated under one post in this stream.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, combinations, islice
from math import log, sqrt
from typing import NamedTuple
from zlib import crc32

from stream_stance.settings.signals import SignalSettings
from stream_stance.signals.alerts import Sign
from stream_stance.signals.findings import Finding, Sighting, is_hostile, poisson_surprise, sighting
from stream_stance.signals.history import FAVOR, History, Seen, between, count_between, drop_oldest, place
from stream_stance.signals.wording import echoed
from stream_stance.times import HOUR, PANE

ClaimTexts = Callable[[Collection[int]], Mapping[int, str]]

RECENT = 6 * HOUR  # copies further apart than this are not compared
MIN_WORDS = 8  # anything shorter is a slogan
_BURST = HOUR // 2
_SMALL_FAMILY = 3
_LIFT = 10  # so at most a tenth of those named would have used the wording anyway
_SKETCH = 5  # two texts are compared if they share two of their five lowest word hashes

# Bounds on the work of one pane, whatever its size.
_SEARCHES = 16
_MISSES = 100
_FAMILY = 5_000
_BACKGROUND = 3_000


class _Family(NamedTuple):
    sighting: Sighting
    surprise: float

    def is_sudden(self, leader: int, now: int) -> bool:
        met = self.sighting.occasion
        return (
            met.leader == leader
            and met.start >= now - 2 * _BURST
            and met.accounts >= 5 * _LIFT * met.expected
        )


class Copies:
    def __init__(self, history: History, settings: SignalSettings, claim_texts: ClaimTexts) -> None:
        self._history = history
        self._settings = settings
        self._claim_texts = claim_texts
        self._recent: deque[Seen] = deque()
        self._texts: dict[int, str] = {}  # of the recent quotes, by key
        self._similar: dict[int, list[Seen]] = defaultdict(list)  # by a pair of words
        self._uses: dict[int, int] = {}  # of each exact wording under each post
        self._repeated = 0

    def add(self, quote: Seen, text: str) -> None:
        if len(quote.words) < MIN_WORDS:
            return
        self._count_use(quote, 1)
        self._recent.append(quote)
        self._texts[quote.key] = text
        for pair in _sketch(quote):
            self._similar[pair].append(quote)

    def expire(self, now: int, old: Sequence[Seen]) -> None:
        for quote in old:
            if len(quote.words) >= MIN_WORDS:
                self._count_use(quote, -1)
        cutoff = max(now - RECENT, old[-1].time + 1 if old else 0)
        stale = []
        while self._recent and self._recent[0].time < cutoff:
            stale.append(quote := self._recent.popleft())
            del self._texts[quote.key]
        if stale:
            drop_oldest(self._similar, chain.from_iterable(map(_sketch, stale)))

    def search(
        self, fresh: Sequence[Seen], now: int, named: Callable[[], Collection[int]]
    ) -> Iterator[Finding]:
        """Test the wording of a pane's quotes. Quotes by the `named` accounts never count as background."""
        if not (seeds := self._seeds(fresh)):
            return
        placed: set[int] = set()
        accused = named()
        least = self._settings.min_group
        needed = log(2 * self._history.fortnight_quotes / self._settings.false_campaigns)
        families = self._families(seeds, now, placed, accused)
        for seen, surprise in families:
            if seen.occasion.accounts >= least and surprise >= needed and is_hostile(seen.quotes, least - 1):
                yield Finding([seen], surprise)
        # A group that shares out several new texts makes small families, which together fill the moment.
        for leader in dict.fromkeys(family.sighting.occasion.leader for family in families):
            burst = between(self._history.by_leader[leader], now - _BURST, now)
            more = self._families(self._seeds(burst), now, placed, accused) if len(burst) <= _MISSES else []
            found = [family for family in families + more if family.is_sudden(leader, now)]
            quotes = [quote for family in found for quote in family.sighting.quotes]
            accounts = len({quote.follower for quote in quotes})
            surprise = sum(family.surprise for family in found)
            if (
                accounts >= max(1.5 * least, len(burst) / 3)
                and surprise >= needed
                and is_hostile(quotes, least)
            ):
                yield Finding([family.sighting for family in found], surprise)

    def _count_use(self, quote: Seen, step: int) -> None:
        wording = quote.claim ^ crc32(quote.words)
        before = self._uses.pop(wording, 0)
        if before + step:
            self._uses[wording] = before + step
        self._repeated += (before + step > 1) - (before > 1)

    def _seeds(self, quotes: Iterable[Seen]) -> list[Seen]:
        """The quotes that a quick look shows to have relatives, those with most first."""
        scored = []
        for quote in quotes:
            if quote.key not in self._texts:
                continue
            crowded = [found for pair in _sketch(quote) if len(found := self._similar[pair]) >= _SMALL_FAMILY]
            if not crowded:
                continue
            words = set(quote.words)
            sample = {other.follower: other for found in crowded for other in islice(reversed(found), 4)}
            alike = [other for other in sample.values() if _resembles(words, other)]
            if len(alike) >= _SMALL_FAMILY and any(other.stance != FAVOR for other in alike):
                scored.append((min(map(len, crowded)) + len(alike), quote))
        return [quote for _, quote in sorted(scored, key=lambda item: -item[0])]

    def _families(
        self, seeds: Sequence[Seen], now: int, placed: set[int], accused: Collection[int]
    ) -> list[_Family]:
        families = []
        for seed in islice((seed for seed in seeds if seed.key not in placed), _SEARCHES):
            relatives = self._relatives(seed)
            unplaced = [quote for quote in relatives if quote.key not in placed]
            placed.update(quote.key for quote in relatives)
            if len({quote.follower for quote in unplaced}) < _SMALL_FAMILY or not is_hostile(unplaced, 2):
                continue
            if len(core := self._core(unplaced)) < MIN_WORDS - 1:
                continue
            # The sketch misses a few copies, so look again at everything said to these leaders just now.
            leaders = dict.fromkeys(quote.leader for quote in unplaced)
            nearby = (
                between(self._history.by_leader[leader], now - RECENT, now)[-_MISSES * 3 :]
                for leader in leaders
            )
            found = {quote.key: quote for quote in chain(unplaced, *nearby) if _holds(core, quote)}
            placed.update(found)
            members = sorted(found.values(), key=lambda quote: (quote.time, quote.key))
            if family := self._weigh(members, core, now, accused):
                families.append(family)
        return families

    def _relatives(self, seed: Seen) -> list[Seen]:
        words = set(seed.words)
        found: dict[int, Seen] = {}
        for pair in _sketch(seed):
            misses = 0
            for other in islice(reversed(self._similar[pair]), _FAMILY):
                if other.key in found or _resembles(words, other):
                    found[other.key] = other
                elif (misses := misses + 1) > _MISSES:
                    break
        return list(found.values())

    def _core(self, relatives: Sequence[Seen]) -> set[int]:
        """The words that most of them use, less those taken from the leader's posts."""
        sample = list({quote.follower: quote for quote in relatives}.values())[:_MISSES]
        uses = Counter(chain.from_iterable(quote.words for quote in sample))
        core = {word for word, count in uses.items() if 2 * count > len(sample)}
        if len(core) < MIN_WORDS:
            return set()
        typical = max(sample, key=lambda quote: len(core.intersection(quote.words)))
        latest = self._history.by_leader[typical.leader][-_MISSES * 3 :]
        claims = list(dict.fromkeys(quote.claim for quote in chain(sample, reversed(latest))))[:20]
        return core - echoed(self._texts[typical.key], self._claim_texts(claims).values())

    def _weigh(
        self, members: Sequence[Seen], core: set[int], now: int, accused: Collection[int]
    ) -> _Family | None:
        """The longest stretch in which the family is well beyond chance."""
        if len(accounts := {quote.follower for quote in members}) < _SMALL_FAMILY:
            return None
        history = self._history
        leader, aimed = Counter(quote.leader for quote in members).most_common(1)[0]
        traffic = history.by_leader[leader] if aimed >= 0.8 * len(members) else history.quotes

        def earlier_uses(quotes: Sequence[Seen], most: int) -> tuple[int, int]:
            stop = place(quotes, now - RECENT)
            sample = quotes[: stop : stop // most + 1]
            users = (quote.follower for quote in sample if _holds(core, quote))
            return sum(user not in accounts and user not in accused for user in users), len(sample)

        uses, sampled = earlier_uses(history.quotes, _BACKGROUND)
        crowded = count_between(traffic, members[0].time, now) > _BACKGROUND / _LIFT
        if not uses and crowded and len(accounts) >= self._settings.min_group:
            uses, sampled = earlier_uses(history.quotes, 8 * _BACKGROUND)
        rate = (uses + sqrt(uses) + 1) / (sampled + 1)
        # Those who oppose one leader have phrases of their own.
        uses, sampled = earlier_uses(history.against.get(leader, ()), _BACKGROUND // 6)
        rate = max(rate, uses / (sampled + 20))
        repeats = max(self._repeated / (len(self._uses) + 20), 0.02)
        for width in (RECENT, _BURST):
            quotes = members[place(members, now - width) :]
            if (count := len({quote.follower for quote in quotes})) < _SMALL_FAMILY:
                break
            expected = rate * max(count_between(traffic, min(quotes[0].time, now - 2 * PANE), now), count)
            if count >= _LIFT * expected:
                surprise = min(poisson_surprise(count, expected), -(count - 1) * log(repeats))
                return _Family(sighting(history, Sign.COPIES, quotes, expected), surprise)
        return None


def _sketch(quote: Seen) -> list[int]:
    return [first << 32 | second for first, second in combinations(quote.words[:_SKETCH], 2)]


def _resembles(words: set[int], other: Seen) -> bool:
    """Dice's coefficient is 0.6 or more."""
    return len(words.intersection(other.words)) >= 0.3 * (len(words) + len(other.words))


def _holds(core: set[int], quote: Seen) -> bool:
    shared = len(core.intersection(quote.words))
    return shared >= 0.65 * len(core) and shared >= MIN_WORDS - 2 and 3 * shared >= len(quote.words)
