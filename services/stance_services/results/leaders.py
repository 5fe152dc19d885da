"""How leaders are answered over a period: all of them side by side, and one in detail."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from msgspec import Struct

from stance_services.results.period import Period
from stance_services.results.polarization import Sides, Span, gaps_between, sides_of
from stance_services.results.posts import Post, describe_posts
from stance_services.results.series import mentions, read_period
from stance_services.results.shares import share_of
from stance_services.results.snapshot import CommunityRef, LeaderRef, Snapshot
from stance_services.results.tiles import Cells, totals
from stream_stance.events import Stance
from stream_stance.roster import Leader
from stream_stance.signals.series import Estimate
from stream_stance.store.quotes import read_claims
from stream_stance.store.recent import affordable_start, quotes_in_parts
from stream_stance.times import moment

_POSTS = 5
_POSTS_LIMIT = 10_000  # quotes read to find the most answered posts
_COURSE_STEPS = 20
_QUOTES_A_STEP = 15


class Standing(Struct, frozen=True):
    """`audience` counts the followers who reposted this leader in the community window."""

    leader: LeaderRef
    entity: str
    kind: str
    community: CommunityRef
    audience: int
    quotes: Sides


class Standings(Span, frozen=True):
    """The leaders, the most opposed first."""

    word: str
    cut_short: bool
    leaders: list[Standing]


class Volume(Span, frozen=True):
    quotes: Sides


class Share(Span, frozen=True):
    share: Estimate | None


class Reception(Struct, frozen=True):
    """How one community's followers answer a leader. `share` is in favor, of those who take a side."""

    community: CommunityRef
    quotes: Sides
    share: Estimate | None
    course: list[Share]


class Profile(Span, frozen=True):
    """`posts` are the most quoted since `posts_since`, which may be later than `start`."""

    word: str
    cut_short: bool
    step_seconds: int
    standing: Standing
    points: list[Volume]
    receptions: list[Reception]
    posts_since: datetime
    posts: list[Post]
    gaps: list[Span]


def read_standings(snapshot: Snapshot, period: Period) -> Standings:
    series = read_period(snapshot, period)
    counts = totals([tile.cells for tile in series.tiles], 0)
    numbers = {*snapshot.roster.leaders, *(counts.keys() & snapshot.ids.keys())}
    leaders = _standings(snapshot, period, {number: Sides(*counts.get(number, ())) for number in numbers})
    leaders.sort(key=lambda one: (-one.quotes.against, -one.quotes.total, one.leader.name))
    return Standings(moment(series.period.start), moment(period.end), period.word, series.cut_short, leaders)


def read_profile(snapshot: Snapshot, number: int, period: Period) -> Profile:
    series = read_period(snapshot, period)
    period = series.period
    parts = [tile.cells[tile.cells[:, 0] == number] for tile in series.tiles]
    points = [
        Volume(moment(tile.bucket.time), moment(min(tile.bucket.end, period.end)), sides_of([cells]))
        for tile, cells in zip(series.tiles, parts, strict=True)
    ]
    since, posts = _most_quoted(snapshot, number, period)
    return Profile(
        start=moment(period.start),
        end=moment(period.end),
        word=period.word,
        cut_short=series.cut_short,
        step_seconds=series.width,
        standing=_standings(snapshot, period, {number: sides_of(parts)})[0],
        points=points,
        receptions=_receptions(snapshot, points, parts),
        posts_since=moment(since),
        posts=posts,
        gaps=gaps_between(snapshot, period.start, period.end),
    )


def _standings(snapshot: Snapshot, period: Period, quotes: dict[int, Sides]) -> list[Standing]:
    partitions = snapshot.partitions(period.end)
    members = {member.leader: member for member in partitions.repost.members} if partitions else {}
    communities = {one: snapshot.community(one) for one in {None, *(m.community for m in members.values())}}
    standings = []
    for number, sides in quotes.items():
        entry, member = snapshot.roster.leaders.get(number, Leader("")), members.get(number)
        place = (communities[member.community], member.audience) if member else (communities[None], 0)
        standings.append(Standing(snapshot.leader(number), entry.entity, entry.kind, *place, sides))
    return standings


def _receptions(snapshot: Snapshot, points: Sequence[Span], parts: Sequence[Cells]) -> list[Reception]:
    decided: dict[int, dict[int, tuple[int, int]]] = defaultdict(dict)
    for place, cells in enumerate(parts):
        for _, community, favor, against, _ in cells.tolist():
            decided[community][place] = favor, favor + against
    receptions = [
        Reception(
            snapshot.community(community),
            Sides(*counts),
            share_of(list(decided[community].values())),
            _course(points, decided[community]),
        )
        for community, counts in totals(parts, 1).items()
    ]
    return sorted(receptions, key=lambda one: (one.community.id is None, -one.quotes.total))


def _course(points: Sequence[Span], decided: dict[int, tuple[int, int]]) -> list[Share]:
    """In as many steps as the number of quotes can bear."""
    count = (
        min(sum(total for _, total in decided.values()) // _QUOTES_A_STEP, _COURSE_STEPS, len(points)) or 1
    )
    cuts = [len(points) * step // count for step in range(count + 1)]
    return [
        Share(
            points[first].start,
            points[last - 1].end,
            share_of([decided[place] for place in range(first, last) if place in decided]),
        )
        for first, last in pairwise(cuts)
    ]


def _most_quoted(snapshot: Snapshot, leader: int, period: Period) -> tuple[int, list[Post]]:
    def count() -> tuple[tuple[int, dict[int, dict[int, list[int]]]], int]:
        since, read = affordable_start(snapshot.store, period.start, period.end, _POSTS_LIMIT), 0
        posts: dict[int, dict[int, list[int]]] = defaultdict(dict)
        columns = {stance: column for column, stance in enumerate(Stance)}
        for quotes in quotes_in_parts(snapshot.store, since, period.end):
            read += len(quotes)
            for quote in quotes:
                row = posts[quote.leader].setdefault(quote.claim, [0, 0, 0, quote.time, quote.key])
                row[columns[quote.stance]] += 1
        return (since, dict(posts)), read

    since, posts = snapshot.scan(("posts", period.start, period.end), count)
    rows = posts.get(leader, {})
    if period.word:
        texts = read_claims(snapshot.store, rows)
        rows = {claim: rows[claim] for claim, text in texts.items() if mentions(text, period.word)}
    top = sorted(rows.items(), key=lambda item: -sum(item[1][:3]))[:_POSTS]
    return since, describe_posts(snapshot, [(claim, Sides(*row[:3]), (row[3], row[4])) for claim, row in top])
