"""Finds accounts that keep arriving together, whatever they write.

The accounts that quoted a leader in the last hour are matched against every earlier hour of every leader.
The best matches are then tested with a likelihood ratio: some of these accounts are a group whose members
come to most of its strikes, against each coming by its own chance (see `attendance`). Such a ratio exceeds
x by luck at most once in x tries, which turns a budget of false alarms into a threshold.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from math import fsum, log, prod

from stream_stance.settings.signals import SignalSettings
from stream_stance.signals.alerts import Sign
from stream_stance.signals.attendance import SESSION, Gathering
from stream_stance.signals.findings import Finding, is_hostile, poisson_surprise, sighting
from stream_stance.signals.history import History, Seen, between, count_between
from stream_stance.times import HOUR, PANE

STRIKE = HOUR
_STEP = STRIKE // 2  # earlier hours overlap by half, so that none cuts a short strike in two
_LEADER_BITS = 16
_LEADER_MASK = (1 << _LEADER_BITS) - 1

_TURNOUT = 0.75  # of a group at each strike, as the test supposes
_MIN_TURNOUT = 0.45  # crowds from one community overlap too, but few who came twice come a third time
_SESSION_TURNOUT = 0.7  # the audience of a live event overlaps more still
_MEMBER_SHARES = (0.01, 0.05, 0.2, 0.5, 0.9)  # of the accounts present; the test averages over them
_RARE = 0.2  # the chance below which an account's presence says something
_NAMING_ODDS = 4
_MIN_OVERLAP = 4
_CANDIDATES = 6
_HABITUAL = 400  # quotes in memory, beyond which meeting anybody means nothing


class Meetings:
    def __init__(self, history: History, settings: SignalSettings) -> None:
        self._history = history
        self._settings = settings
        # A cell is one leader and one hour.
        self._cells: dict[int, dict[int, int]] = defaultdict(dict)  # follower -> cell -> quotes
        self._sizes: dict[int, int] = {}  # cell -> accounts

    def add(self, quote: Seen) -> None:
        cells, sizes = self._cells[quote.follower], self._sizes
        for cell in _cells_of(quote):
            if cell in cells:
                cells[cell] += 1
            else:
                cells[cell] = 1
                sizes[cell] = sizes.get(cell, 0) + 1

    def expire(self, old: Iterable[Seen]) -> None:
        for quote in old:
            cells = self._cells[quote.follower]
            for cell in _cells_of(quote):
                if left := cells.pop(cell) - 1:
                    cells[cell] = left
                elif left := self._sizes.pop(cell) - 1:
                    self._sizes[cell] = left
            if not cells:
                del self._cells[quote.follower]

    def search(self, fresh: Sequence[Seen], now: int) -> Iterator[Finding]:
        """Test each leader that an account with a past has quoted in this pane."""
        history = self._history
        returning = (quote for quote in fresh if history.by_follower[quote.follower][0].time < now - STRIKE)
        for leader in dict.fromkeys(quote.leader for quote in returning):
            if count_between(history.against.get(leader, ()), now - STRIKE, now) < _MIN_OVERLAP - 1:
                continue
            recent = between(history.by_leader[leader], now - STRIKE, now)
            if len(recent) >= self._settings.min_group and (finding := self._test(recent, now)):
                yield finding

    def _test(self, recent: Sequence[Seen], now: int) -> Finding | None:
        history, least, leader = self._history, self._settings.min_group, recent[0].leader
        usual = min(max(40, 4 * len(history.quotes) // len(history.by_follower)), _HABITUAL)
        present = [
            account
            for account in dict.fromkeys(quote.follower for quote in recent)
            if 1 < len(history.by_follower[account]) <= usual
        ]
        if not (earlier := self._earlier_gatherings(present, leader, now)):
            return None
        newcomers = {quote.follower for quote in between(recent, now - PANE, now)}
        if not any(account in met.accounts for met in earlier for account in newcomers):
            return None  # nothing has changed since the last pane's test
        pasts = [
            [
                quote
                for quote in history.by_follower[account]
                if quote.leader != leader or quote.time < now - STRIKE
            ]
            for account in present
        ]
        ranked = sorted(((_surprise(pasts, [met]), met) for met in earlier), key=lambda item: -item[0])
        earlier = [met for surprise, met in ranked if surprise > 0]
        visits = Counter(account for met in earlier[:2] for account in present if account in met.accounts)
        if len(visits) < _MIN_OVERLAP:
            return None
        regulars = {account for account, count in visits.items() if count == 2}
        known = regulars if len(regulars) >= least else visits
        current = Gathering(history, leader, [quote for quote in recent if quote.follower in known])
        if not (earlier := [met for met in earlier if met.is_apart_from(current)]):
            return None
        for count in range(min(len(earlier), 2), 0, -1):
            surprise = _surprise(pasts, earlier[:count])
            tries = history.fortnight_quotes / least * (len(history.quotes) / least) ** count / count
            gatherings = [current, *earlier[:count]]
            if surprise >= log(4 * tries / self._settings.false_campaigns) and (
                core := self._core(gatherings)
            ):
                gatherings += [
                    met
                    for met in earlier[count:]
                    if 3 * sum(account in met.accounts for account in core) >= len(core)
                ]
                return self._name(gatherings, core, surprise)
        return None

    def _earlier_gatherings(self, present: Sequence[int], target: int, now: int) -> list[Gathering]:
        """Where unusually many of these accounts met before. A quick, rough ranking; no test."""
        history = self._history
        overlaps = Counter(chain.from_iterable(map(self._cells.__getitem__, present)))
        for step in range((now - STRIKE) // _STEP - 1, now // _STEP + 1):
            overlaps.pop(step << _LEADER_BITS | target, None)
        too_late = ((now - _STEP) // _STEP - 1) << _LEADER_BITS
        cells = [cell for cell, count in overlaps.items() if count >= _MIN_OVERLAP and cell < too_late]
        if not cells:
            return []
        theirs: dict[int, int] = defaultdict(int)
        for cell, count in overlaps.items():
            if cell < too_late:
                theirs[cell & _LEADER_MASK] += count
        scored = []
        for cell in cells:
            leader, count = cell & _LEADER_MASK, overlaps[cell]
            rest = max(2 * len(history.by_leader[leader]) - theirs[leader], 1)
            share = min((self._sizes[cell] - count + 1) / rest, 1)
            scored.append((-poisson_surprise(count, theirs[leader] * share), cell))
        scored.sort()
        if -scored[0][0] < log(len(self._sizes)):
            return []
        found: list[Gathering] = []
        for score, cell in scored[: 3 * _CANDIDATES]:
            if score > -2 or len(found) == _CANDIDATES:
                break
            leader, start = cell & _LEADER_MASK, (cell >> _LEADER_BITS) * _STEP
            visitors = {account for account in present if cell in self._cells[account]}
            quotes = between(history.by_leader[leader], start, start + STRIKE)
            met = Gathering(history, leader, [quote for quote in quotes if quote.follower in visitors])
            if all(met.is_apart_from(other) for other in found):
                found.append(met)
        return found

    def _chances(self, account: int, gatherings: Sequence[Gathering]) -> list[float]:
        """Of coming to each, going by what the account does elsewhere."""
        quotes = self._history.by_follower[account]
        elsewhere = [quote for quote in quotes if not any(met.holds(quote) for met in gatherings)]
        return [met.chance(elsewhere, unseen=0.3) for met in gatherings]

    def _repeaters(self, gatherings: Sequence[Gathering]) -> dict[int, int]:
        visits = Counter(chain.from_iterable(met.accounts for met in gatherings))
        by_follower = self._history.by_follower
        return {
            account: n for account, n in visits.items() if n > 1 and len(by_follower[account]) <= _HABITUAL
        }

    def _core(self, gatherings: Sequence[Gathering]) -> Collection[int]:
        """The unlikely repeat visitors, if they come as faithfully as a group does and a crowd does not."""
        core = {
            account: visits
            for account, visits in self._repeaters(gatherings).items()
            if fsum(self._chances(account, gatherings)) <= _RARE * len(gatherings)
        }
        if len(gatherings) == 2:
            # Two meetings convince only when they are hours apart and hardly anyone else was there.
            current, first = gatherings
            largest = max(len(current.accounts), len(first.accounts))
            convincing = len(core) >= max(2 * self._settings.min_group, 0.6 * largest)
            return core if convincing and current.start - first.end > SESSION else ()
        thrice = sum(visits == 3 for visits in core.values())
        starts = [met.start for met in gatherings]
        turnout = _MIN_TURNOUT if max(starts) - min(starts) > 2 * SESSION else _SESSION_TURNOUT
        # At turnout q, three visits are q / (3 - 3q) times as common as two.
        return core if thrice >= 3 and 3 * thrice >= turnout * (len(core) + 2 * thrice) else ()

    def _name(
        self, gatherings: Sequence[Gathering], core: Collection[int], surprise: float
    ) -> Finding | None:
        """Name those who came twice or more, if that makes them far likelier members than bystanders."""
        members = [sum(account in met.accounts for account in core) for met in gatherings]
        priors = [
            count / (len(met.accounts) - count + 2) for count, met in zip(members, gatherings, strict=True)
        ]
        turnouts = [min(max(count / len(core), _MIN_TURNOUT), _TURNOUT) for count in members]
        named: dict[int, list[float]] = {}
        for account in self._repeaters(gatherings):
            chances = self._chances(account, gatherings)
            came = [account in met.accounts for met in gatherings]
            ratios = [_ratio(*each) for each in zip(came, chances, turnouts, strict=True)]
            # One visit only makes the account a candidate: the one that says most about it.
            odds = prod(ratios) * min(
                prior / ratio for prior, ratio, there in zip(priors, ratios, came, strict=True) if there
            )
            if odds >= _NAMING_ODDS:
                named[account] = chances
        sightings = [
            sighting(self._history, Sign.MEETING, quotes, fsum(chances[index] for chances in named.values()))
            for index, met in enumerate(gatherings)
            if (quotes := [quote for quote in met.quotes if quote.follower in named])
        ]
        least = self._settings.min_group
        if len(named) < least or not is_hostile(
            (quote for seen in sightings for quote in seen.quotes), least
        ):
            return None
        return Finding(sorted(sightings, key=lambda seen: seen.occasion.start), surprise)


def _cells_of(quote: Seen) -> tuple[int, int]:
    cell = quote.time // _STEP << _LEADER_BITS | quote.leader
    return cell, cell - (1 << _LEADER_BITS)


def _ratio(came: bool, chance: float, turnout: float) -> float:
    """How much likelier this presence or absence is in a member. One who would come anyway proves nothing."""
    if chance >= turnout:
        return 1.0
    return turnout / chance if came else (1 - turnout) / (1 - chance)


def _surprise(pasts: Iterable[Sequence[Seen]], gatherings: Sequence[Gathering]) -> float:
    """The logarithm of the likelihood ratio, given each account's number of earlier quotes."""
    ratios = []
    for past in pasts:
        ratio = 1.0
        for met in gatherings:
            if past:
                rest = [quote for quote in past if not met.holds(quote)]
                ratio *= _ratio(len(rest) < len(past), met.chance(past), _TURNOUT)
                past = rest
        ratios.append(ratio)
    best = max(fsum(log(1 - share + share * ratio) for ratio in ratios) for share in _MEMBER_SHARES)
    return best - log(len(_MEMBER_SHARES))
