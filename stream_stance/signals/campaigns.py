"""Joins what the two searches find into episodes, so that one group makes one alert."""

from collections import Counter
from collections.abc import Sequence
from math import log

from msgspec.structs import replace

from stream_stance.settings.signals import SignalSettings
from stream_stance.signals.alerts import AlertKind, Campaign, Case, Evidence, Occasion, Sign
from stream_stance.signals.cases import Cases
from stream_stance.signals.copies import ClaimTexts, Copies
from stream_stance.signals.findings import Finding
from stream_stance.signals.history import AGAINST, FAVOR, History, Seen
from stream_stance.signals.meetings import Meetings
from stream_stance.times import HOUR

MAX_CITED = 20_000  # the newest are kept


class Campaigns:
    def __init__(
        self, history: History, cases: Cases, settings: SignalSettings, claim_texts: ClaimTexts
    ) -> None:
        self._history = history
        self._cases = cases
        self._copies = Copies(history, settings, claim_texts)
        self._meetings = Meetings(history, settings)

    def add(self, quote: Seen, text: str) -> None:
        self._copies.add(quote, text)
        self._meetings.add(quote)

    def expire(self, now: int, old: Sequence[Seen]) -> None:
        self._copies.expire(now, old)
        self._meetings.expire(old)

    def readiness(self) -> float:
        return min(self._history.observed / self._history.warm_up, 1.0)

    def test(self, fresh: Sequence[Seen], now: int) -> None:
        if self.readiness() < 1:
            return
        for finding in (*self._copies.search(fresh, now, self._named), *self._meetings.search(fresh, now)):
            self._record(finding, now)

    def _named(self) -> set[int]:
        return {
            account for case in self._cases.of_kind(AlertKind.CAMPAIGN) for account in case.evidence.accounts
        }

    def _episode(self, finding: Finding) -> Case | None:
        """The case of the same group, else one that aimed another text at the same leader just then."""
        accounts = {quote.follower for seen in finding.sightings for quote in seen.quotes}
        latest = max((seen.occasion for seen in finding.sightings), key=lambda occasion: occasion.end)
        best, most = None, 0.0
        for case in self._cases.of_kind(AlertKind.CAMPAIGN):
            known = case.evidence.accounts
            shared = len(accounts.intersection(known))
            score = shared if shared >= max(3, min(len(accounts), len(known)) / 3) else 0.0
            if not score and any(_coincide(latest, occasion) for occasion in _campaign(case).occasions):
                score = 0.5
            if score > most:
                best, most = case, score
        return best

    def _record(self, finding: Finding, now: int) -> None:
        case = self._episode(finding)
        before = _campaign(case) if case else Campaign(0, 0, 0, (), 0.0)
        evidence = case.evidence if case else Evidence()
        occasions, cited = list(before.occasions), list(evidence.quotes)
        for occasion, quotes in finding.sightings:
            known = {
                quote.key: quote.occasion
                for quote in cited
                if occasions[quote.occasion].sign is occasion.sign
            }
            index = next((known[quote.key] for quote in quotes if quote.key in known), len(occasions))
            if not (new := [quote.cite(index) for quote in quotes if quote.key not in known]):
                continue
            cited += new
            if index == len(occasions):
                occasions.append(occasion)
                continue
            old = occasions[index]
            accounts = len({quote.follower for quote in cited if quote.occasion == index})
            occasions[index] = replace(
                occasion if occasion.accounts >= old.accounts else old,
                start=min(occasion.start, old.start),
                end=max(occasion.end, old.end),
                accounts=max(accounts, old.accounts),
            )
        if len(cited) == len(evidence.quotes):
            return
        named = tuple(dict.fromkeys((*evidence.accounts, *(quote.follower for quote in cited))))
        cited = sorted(cited, key=lambda quote: (quote.time, quote.key, quote.occasion))[-MAX_CITED:]
        attacks = list({quote.key: quote for quote in cited}.values())
        stances = Counter(quote.stance for quote in attacks)
        chance = min(before.log10_chance, -finding.surprise / log(10))
        models = Counter(quote.model for seen in finding.sightings for quote in seen.quotes)
        self._cases.record(
            case,
            Campaign(
                max(len(named), before.named), stances[AGAINST], stances[FAVOR], tuple(occasions), chance
            ),
            Evidence(named, tuple(cited)),
            now=now,
            start=cited[0].time,
            last=cited[-1].time,
            model=models.most_common(1)[0][0],
            attacks=attacks,
        )


def _campaign(case: Case) -> Campaign:
    assert isinstance(case.alert.finding, Campaign)
    return case.alert.finding


def _coincide(first: Occasion, second: Occasion) -> bool:
    apart = max(first.start - second.end, second.start - first.end)
    return first.sign is second.sign is Sign.COPIES and first.leader == second.leader and apart < HOUR / 2
