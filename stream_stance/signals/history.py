"""The trailing days of quotes, indexed for the detectors.

Everything here depends only on which quotes are held, never on how they got here. So a restart that reads
the same days again arrives at the same alerts, and erasing a follower is just such a restart.
"""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import TypeVar

from msgspec import Struct

from stream_stance.events import Stance
from stream_stance.observations import JudgedQuote
from stream_stance.settings.signals import SignalSettings
from stream_stance.signals.alerts import Cited
from stream_stance.signals.wording import Words, word_set
from stream_stance.times import DAY, HOUR

FORTNIGHT = 14 * DAY
BLOCK = 12 * HOUR  # warm-up is counted in blocks that have a quote, so a stray old date warms nothing
FAVOR, AGAINST = 1, -1

_STANCES = {Stance.FAVOR: FAVOR, Stance.AGAINST: AGAINST, Stance.UNCLEAR: 0}
_TIME = attrgetter("time")
K = TypeVar("K")


class Seen(Struct, gc=False):
    """`lean` is the stance, or for an unclear quote the side that the model found twice as likely.

    `counted` marks a follower's first side taken on this leader in this hour of the clock.
    """

    time: int
    key: int
    follower: int
    leader: int
    claim: int
    stance: int
    lean: int
    model: str
    words: Words
    counted: bool

    def cite(self, occasion: int = 0) -> Cited:
        return Cited(self.time, self.key, self.follower, self.leader, self.claim, self.stance, occasion)


class History:
    """Each list is in order of time. Whole hours are dropped, when too old or when there are too many."""

    def __init__(self, settings: SignalSettings) -> None:
        self.quotes: list[Seen] = []
        self.by_follower: dict[int, list[Seen]] = defaultdict(list)
        self.by_leader: dict[int, list[Seen]] = defaultdict(list)
        self.against: dict[int, list[Seen]] = defaultdict(list)  # by leader
        self.posts: dict[int, dict[int, list[Seen]]] = defaultdict(dict)  # by leader, then claim
        self._settings = settings
        self._blocks: deque[int] = deque()
        self._hour = -1
        self._counted: set[tuple[int, int]] = set()

    def add(self, quote: JudgedQuote) -> Seen:
        if (hour := quote.time // HOUR) != self._hour:
            self._hour, self._counted = hour, set()
            if not self._blocks or self._blocks[-1] != quote.time // BLOCK:
                self._blocks.append(quote.time // BLOCK)
        stance, follower, leader = _STANCES[quote.stance], quote.follower, quote.leader
        if counted := stance != 0 and (follower, leader) not in self._counted:
            self._counted.add((follower, leader))
        lean = stance or (0 if quote.p_favor is None else (quote.p_favor > 2 / 3) - (quote.p_favor < 1 / 3))
        words = word_set(quote.text)
        seen = Seen(
            quote.time, quote.key, follower, leader, quote.claim, stance, lean, quote.model, words, counted
        )
        self.quotes.append(seen)
        self.by_follower[follower].append(seen)
        self.by_leader[leader].append(seen)
        self.posts[leader].setdefault(quote.claim, []).append(seen)
        if stance == AGAINST:
            self.against[leader].append(seen)
        return seen

    def expire(self, now: int) -> Sequence[Seen]:
        """Drop and return what no longer fits."""
        quotes, cutoff = self.quotes, memory_start(now, self._settings)
        if (excess := len(quotes) - self._settings.detector_quotes) > 0:
            cutoff = max(cutoff, min(quotes[excess - 1].time // HOUR + 1, self._hour) * HOUR)
        if not quotes or quotes[0].time >= cutoff:
            return ()
        old = quotes[: place(quotes, cutoff)]
        del quotes[: len(old)]
        drop_oldest(self.by_follower, (quote.follower for quote in old))
        drop_oldest(self.against, (quote.leader for quote in old if quote.stance == AGAINST))
        claims: dict[int, list[int]] = defaultdict(list)
        for quote in old:
            claims[quote.leader].append(quote.claim)
        for leader, dropped in claims.items():
            drop_oldest(self.posts[leader], dropped)
        drop_oldest(self.by_leader, (quote.leader for quote in old))
        while self._blocks and (not quotes or self._blocks[0] < quotes[0].time // BLOCK):
            self._blocks.popleft()
        return old

    @property
    def observed(self) -> int:
        """Roughly how many seconds of data are held, silences apart."""
        return max(len(self._blocks) - 1, 0) * BLOCK

    @property
    def warm_up(self) -> int:
        """A stream so busy that it fills the memory needs only one daily cycle."""
        return DAY if 2 * len(self.quotes) > self._settings.detector_quotes else self._settings.warm_up

    @property
    def fortnight_quotes(self) -> float:
        return len(self.quotes) * FORTNIGHT / max(self.observed, BLOCK)


def memory_start(now: int, settings: SignalSettings) -> int:
    return (now - settings.detector_memory) // HOUR * HOUR


def place(quotes: Sequence[Seen], time: float) -> int:
    """How many of the quotes are older than `time`."""
    return bisect_left(quotes, time, key=_TIME)


def between(quotes: Sequence[Seen], start: float, end: float) -> Sequence[Seen]:
    return quotes[place(quotes, start) : place(quotes, end)]


def count_between(quotes: Sequence[Seen], start: float, end: float) -> int:
    return place(quotes, end) - place(quotes, start)


def drop_oldest(lists: dict[K, list[Seen]], keys: Iterable[K]) -> None:
    """Remove one quote from the front of a list for each time its key is given."""
    for key, count in Counter(keys).items():
        if count == len(lists[key]):
            del lists[key]
        else:
            del lists[key][:count]
