"""Six quiet days of quotes, into which a test plants one thing."""

import random
from functools import cache

from benchmarks.fortnight import START, Fortnight, Scenario
from stream_stance.events import Stance
from stream_stance.observations import JudgedQuote
from stream_stance.settings.signals import SignalSettings
from stream_stance.signals.detectors import Detectors
from stream_stance.times import DAY

QUIET = Scenario(days=6, quotes_a_day=400, leaders=6, followers=1_500, campaigns=0, pile_ons=0, traps=False)
READY = START + 4 * DAY + DAY // 2
TEXT = "our minister has broken every single promise made to working families and must answer for it today"


@cache
def quiet_world():
    return Fortnight(QUIET, seed=1)


class Scene:
    def __init__(self):
        self.random = random.Random(0)
        self.quotes = list(quiet_world().judged())
        self.claims = dict(enumerate(quiet_world().claims))

    def words(self, count=12):
        return " ".join(f"w{self.random.randrange(10**6)}" for _ in range(count))

    def say(
        self, accounts, leader, at, *, over=600, text=None, stance=Stance.AGAINST, claim=None, model="given"
    ):
        """Each account quotes one post. `text` and `stance` may be functions of the account."""
        claim = claim or self.random.getrandbits(64)
        for account in accounts:
            key = self.random.getrandbits(64)
            said = text(account) if callable(text) else self.words() if text is None else text
            side = stance(account) if callable(stance) else stance
            time = at + self.random.randrange(over)
            self.quotes.append(
                JudgedQuote(key, time, account, leader, claim, side, None, model, "", "", said)
            )

    def cases(self, kind, gaps=(), until=START + 6 * DAY, **settings):
        detectors = Detectors(
            SignalSettings(**settings), lambda wanted: {n: self.claims[n] for n in wanted if n in self.claims}
        )
        quotes = sorted((q for q in self.quotes if q.time < until), key=lambda quote: (quote.time, quote.key))
        detectors.advance(quotes, until, gaps)
        return [case for case in detectors.take_changes() if case.alert.kind is kind]


def strangers(count, first=10_000):
    return list(range(first, first + count))


def mostly_against(account):
    return Stance.FAVOR if account % 6 == 0 else Stance.AGAINST
