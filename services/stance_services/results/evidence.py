"""All that stands behind one alert. How much it tells about followers is the caller's choice."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from enum import Enum, auto

from msgspec import Struct
from msgspec.structs import replace

from stance_services.results.alerts import Notice, describe_alert
from stance_services.results.leaders import Volume
from stance_services.results.period import whole_period
from stance_services.results.polarization import Polarization, Sides, Span, gaps_between, read_polarization
from stance_services.results.posts import Post, describe_posts, link_to
from stance_services.results.snapshot import CommunityRef, LeaderRef, Snapshot
from stance_services.results.tiles import WIDTHS, cut
from stream_stance.events import Stance
from stream_stance.signals.alerts import Alert, Campaign, Cited, Evidence, Occasion, Shift, Sign, Surge
from stream_stance.signals.series import Estimate
from stream_stance.signals.summary import odds
from stream_stance.store.alerts import read_evidence
from stream_stance.store.quotes import find_quotes
from stream_stance.store.recent import affordable_start, quotes_in_parts
from stream_stance.store.weights import follower_names
from stream_stance.text import clean
from stream_stance.times import DAY, HOUR, PANE, moment

TIMELINE_LIMIT = 100_000  # quotes read for a timeline

_BARS = 120
_SAMPLES = 12  # quotes of a surge
_SAMPLES_EACH = 4  # quotes of each of a campaign's occasions
_SIDES = {1: "favor", -1: "against", 0: "unclear"}


class Disclosure(Enum):
    SHARED = auto()  # pseudonyms, and nothing by which to look a follower up: no words, times, links or notes
    ANALYST = auto()  # pseudonyms, with sample quotes and their links
    IDENTIFIED = auto()  # real ids as well


class Sample(Struct, frozen=True):
    """`confidence` is the model's in that stance; null if the stance is unclear or came with the data."""

    account: str
    time: datetime
    stance: Stance
    confidence: float | None
    text: str
    link: str | None


class Tie(Struct, frozen=True):
    """Named `accounts` used one wording, or arrived together, where chance would bring `expected` of them."""

    sign: Sign
    accounts: int
    expected: float


class Gathering(Span, frozen=True):
    """One occasion, which may show both signs. `others` counts anyone else's quotes of that leader then."""

    leader: LeaderRef
    ties: list[Tie]
    others: int
    samples: list[Sample]


class Account(Struct, frozen=True):
    """`occasions` are places in the dossier's list of them, from 0."""

    name: str
    occasions: list[int]
    quotes: Sides


class Bar(Volume, frozen=True):
    """Quotes of the leaders attacked. `named` counts those among them that a campaign's accounts wrote."""

    named: Sides


class Outburst(Span, frozen=True):
    """The stretch in which a surge stood out most. Shares are of those who took a side."""

    against: int
    expected: float
    share: float
    usual_share: float


class Movement(Struct, frozen=True):
    """A shift in the raw gap, with each community's part in it, and each leader's."""

    before: Estimate
    after: Estimate
    communities: list[tuple[CommunityRef, float]]
    leaders: list[tuple[LeaderRef, float]]
    polarization: Polarization


class Dossier(Span, frozen=True):
    """`start` and `end` bound the timeline. `cut_short` says that it begins after the episode did."""

    alert: Notice
    chance: str
    log10_chance: float
    model: str
    settings: dict[str, float]
    gaps: list[Span]
    cut_short: bool = False
    step_seconds: int = 0
    timeline: Sequence[Bar] = ()
    posts: Sequence[Post] = ()
    surge: Outburst | None = None
    shift: Movement | None = None
    named: int = 0
    occasions: Sequence[Gathering] = ()
    accounts: Sequence[Account] = ()
    samples: Sequence[Sample] = ()


def read_dossier(snapshot: Snapshot, alert: Alert, disclosure: Disclosure) -> Dossier:
    finding, notice = alert.finding, describe_alert(snapshot, alert)
    start, end = _surroundings(snapshot, alert)
    dossier = Dossier(
        start=moment(start),
        end=moment(end),
        alert=replace(notice, note="") if disclosure is Disclosure.SHARED else notice,
        chance=odds(finding.log10_chance),
        log10_chance=finding.log10_chance,
        model=alert.model,
        settings=alert.settings,
        gaps=gaps_between(snapshot, start, end),
    )
    if isinstance(finding, Shift):
        return replace(dossier, shift=_movement(snapshot, finding, start, end))

    evidence = read_evidence(snapshot.store, alert.id)
    key = "timeline", alert.id, start, end, len(evidence.accounts)
    since, width, bars, posts = snapshot.scan(key, lambda: _timeline(snapshot, alert, evidence, start, end))
    described = describe_posts(snapshot, posts)
    if disclosure is Disclosure.SHARED:
        described = [replace(post, text=post.text and clean(post.text), link=None) for post in described]
    dossier = replace(
        dossier,
        start=moment(since),
        cut_short=since > alert.start,
        step_seconds=width,
        timeline=bars,
        posts=described,
    )
    if isinstance(finding, Surge):
        peak = finding.against, finding.expected, finding.share, finding.usual_share
        return replace(
            dossier,
            surge=Outburst(moment(finding.start), moment(finding.end), *peak),
            samples=_samples(snapshot, evidence.quotes, _SAMPLES, disclosure),
        )
    occasions, accounts = _campaign(snapshot, finding, evidence, disclosure)
    return replace(dossier, named=finding.named, occasions=occasions, accounts=accounts)


def _surroundings(snapshot: Snapshot, alert: Alert) -> tuple[int, int]:
    """The episode, with enough before and after it to see what is usual."""
    if isinstance(alert.finding, Shift):
        start, end = alert.finding.since, alert.last + 2 * DAY
    else:
        margin = min(max((alert.last - alert.start) // 3, 4 * HOUR), DAY)
        start, end = alert.start - margin, alert.last + margin
    return start - start % HOUR, min(end + -end % HOUR, max(snapshot.progress.until or 0, alert.last))


def _movement(snapshot: Snapshot, shift: Shift, start: int, end: int) -> Movement:
    period = whole_period(snapshot)
    return Movement(
        shift.before,
        shift.after,
        [(snapshot.community(driver.number), driver.change) for driver in shift.communities],
        [(snapshot.leader(driver.number), driver.change) for driver in shift.leaders],
        read_polarization(snapshot, period._replace(start=start - start % period.step, end=end)),
    )


_Timeline = tuple[int, int, list[Bar], list[tuple[int, Sides, tuple[int, int]]]]


def _timeline(
    snapshot: Snapshot, alert: Alert, evidence: Evidence, start: int, end: int
) -> tuple[_Timeline, int]:
    start = affordable_start(snapshot.store, start, end, TIMELINE_LIMIT)
    width = next(
        (one for one in (PANE, 3 * PANE, 6 * PANE, *WIDTHS) if end - start <= one * _BARS), WIDTHS[-1]
    )
    spans = cut(start, end, width)
    leaders, named = set(alert.leaders), set(evidence.accounts)
    counts: dict[tuple[int, bool], Counter[str]] = defaultdict(Counter)
    posts: dict[int, Counter[str]] = {claim: Counter() for claim, _ in alert.claims}
    examples = {cited.claim: (cited.time, cited.key) for cited in evidence.quotes}
    place = read = 0
    for quotes in quotes_in_parts(snapshot.store, start, end):
        read += len(quotes)
        for quote in (quote for quote in quotes if quote.leader in leaders):
            while quote.time >= spans[place][1]:
                place += 1
            counts[place, quote.follower in named][quote.stance.value] += 1
            if quote.claim in posts:
                posts[quote.claim][quote.stance.value] += 1
                examples[quote.claim] = quote.time, quote.key
    bars = [
        Bar(
            moment(first), moment(last), Sides(**counts[n, False] + counts[n, True]), Sides(**counts[n, True])
        )
        for n, (first, last) in enumerate(spans)
    ]
    attacked = [
        (claim, Sides(**sides), examples[claim]) for claim, sides in posts.items() if claim in examples
    ]
    return (start, width, bars, attacked), read


def _campaign(
    snapshot: Snapshot, campaign: Campaign, evidence: Evidence, disclosure: Disclosure
) -> tuple[list[Gathering], list[Account]]:
    groups = _simultaneous(campaign.occasions)
    places = {number: place for place, group in enumerate(groups) for number in group}
    by_place: dict[int, list[Cited]] = defaultdict(list)
    by_account: dict[int, list[Cited]] = {account: [] for account in evidence.accounts}
    for cited in evidence.quotes:
        if cited.occasion in places:  # the evidence may be a moment newer than the alert
            by_place[places[cited.occasion]].append(cited)
            by_account.get(cited.follower, []).append(cited)
    occasions = []
    for place, group in enumerate(groups):
        found = [campaign.occasions[number] for number in group]
        occasions.append(
            Gathering(
                start=moment(found[0].start),
                end=moment(max(one.end for one in found)),
                leader=snapshot.leader(found[0].leader),
                ties=[Tie(one.sign, one.accounts, one.expected) for one in found],
                others=max(one.others for one in found),
                samples=_samples(snapshot, by_place[place], _SAMPLES_EACH, disclosure),
            )
        )
    names = follower_names(snapshot.store, by_account, identify=disclosure is Disclosure.IDENTIFIED)
    accounts = [
        Account(
            names[account],
            sorted({places[cited.occasion] for cited in quotes}),
            Sides(**Counter({cited.key: _SIDES[cited.stance] for cited in quotes}.values())),
        )
        for account, quotes in by_account.items()
    ]
    return occasions, sorted(accounts, key=lambda account: (-len(account.occasions), account.name))


def _simultaneous(occasions: Sequence[Occasion]) -> list[list[int]]:
    """Their numbers in order of time, joined where they overlap on one leader: that happened only once."""
    groups: list[list[int]] = []
    latest: dict[int, tuple[list[int], int]] = {}
    for number, found in sorted(enumerate(occasions), key=lambda item: item[1].start):
        group, end = latest.get(found.leader, ([], -1))
        if found.start > end:
            groups.append(group := [])
        group.append(number)
        latest[found.leader] = group, max(end, found.end)
    return groups


def _samples(snapshot: Snapshot, cited: Sequence[Cited], count: int, disclosure: Disclosure) -> list[Sample]:
    """Picked by their keys, which are hashes: a fair sample, and the same one each time."""
    if disclosure is Disclosure.SHARED:
        return []
    wanted = sorted({(one.time, one.key) for one in cited}, key=lambda place: place[1])[: 4 * count]
    quotes = [quote for quote in find_quotes(snapshot.store, wanted) if quote.text][:count]
    identify = disclosure is Disclosure.IDENTIFIED
    names = follower_names(snapshot.store, {quote.follower for quote in quotes}, identify=identify)
    samples = []
    for quote in sorted(quotes, key=lambda quote: quote.time):
        sure = None
        if quote.p_favor is not None and quote.stance is not Stance.UNCLEAR:
            sure = quote.p_favor if quote.stance is Stance.FAVOR else 1 - quote.p_favor
        link = link_to(quote.id, quote.id, quote.time)
        samples.append(
            Sample(names[quote.follower], moment(quote.time), quote.stance, sure, quote.text, link)
        )
    return samples
