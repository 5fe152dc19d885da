"""What an alert stores. An `Alert` names no follower; its `Evidence` does, and can be erased without it."""

from enum import StrEnum

from msgspec import Struct

from stream_stance.signals.series import Estimate


class AlertKind(StrEnum):
    SURGE = "hostile_surge"
    CAMPAIGN = "coordinated_campaign"
    SHIFT = "polarization_shift"


class Surge(Struct, frozen=True, tag=True):
    """The stretch in which a surge stood out most. Counts are of accounts, once an hour."""

    start: int
    end: int
    against: int
    expected: float
    share: float  # against, of favor and against
    usual_share: float
    log10_chance: float  # of so high a share in an ordinary busy stretch


class Sign(StrEnum):
    """What ties the accounts of an occasion together."""

    COPIES = "copies"
    MEETING = "meeting"


class Occasion(Struct, frozen=True):
    """Named accounts using one wording, or arriving together, between `start` and `end`."""

    sign: Sign
    leader: int  # the one most quoted
    start: int
    end: int
    accounts: int
    expected: float  # how many of them chance would have brought
    others: int  # quotes of that leader by anyone else meanwhile


class Campaign(Struct, frozen=True, tag=True):
    """`occasions` are in order of discovery, which is not always that of time."""

    named: int
    against: int  # of the named accounts' quotes on these occasions
    favor: int
    occasions: tuple[Occasion, ...]
    log10_chance: float  # of the strongest single finding


class Driver(Struct, frozen=True):
    """A leader or a community of followers, by number, and its part of the change in the gap."""

    number: int
    change: float


class Shift(Struct, frozen=True, tag=True):
    """The raw affective gap from `since` to the alert's `start`, and from then on. Drivers: largest first."""

    since: int
    before: Estimate
    after: Estimate
    communities: tuple[Driver, ...]
    leaders: tuple[Driver, ...]
    log10_chance: float

    @property
    def rising(self) -> bool:
        return self.after.value > self.before.value


class Alert(Struct, frozen=True, kw_only=True):
    """One episode. A campaign that strikes again after it was resolved fires again under the same id."""

    id: str
    kind: AlertKind
    leader: int | None  # the one most attacked; None for a shift
    leaders: tuple[int, ...]  # all attacked, most first
    time: int  # first firing
    fired: int  # latest firing
    start: int  # of what was observed
    last: int  # the latest moment at which it was observed
    resolved: int | None = None
    finding: Surge | Campaign | Shift
    claims: tuple[tuple[int, int], ...] = ()  # the posts attacked: (JudgedQuote.claim, quotes), most first
    model: str
    settings: dict[str, float]

    @property
    def firing(self) -> bool:
        return self.resolved is None


class Cited(Struct, frozen=True, array_like=True, gc=False):
    """A quote in evidence. `occasion` is an index into `Campaign.occasions`, and 0 for a surge."""

    time: int
    key: int
    follower: int
    leader: int
    claim: int
    stance: int  # 1 favor, -1 against, 0 unclear, as it was read then
    occasion: int = 0


class Evidence(Struct, frozen=True):
    """A campaign's accounts with their quotes; or a sample of a surge's against-quotes."""

    accounts: tuple[int, ...] = ()
    quotes: tuple[Cited, ...] = ()


class Case(Struct, frozen=True):
    alert: Alert
    evidence: Evidence = Evidence()


class Readiness(Struct, frozen=True):
    """How far each detector's warm-up has come, from 0 to 1, when analysis had reached `time`."""

    time: int = 0
    surges: float = 0.0
    campaigns: float = 0.0
    shifts: float = 0.0
