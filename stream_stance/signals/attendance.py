"""The chance that an account turns up at a gathering with no plan at all.

It is the largest that any of five innocent explanations gives. The account quotes this leader a lot. It
quotes everyone a lot. It was busy during those hours, as on a debate night. It answers most of this leader's
posts this quickly. Or the gathering was so large that a good part of all accounts came.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property

from stream_stance.signals.history import AGAINST, History, Seen, between, count_between
from stream_stance.times import HOUR

SESSION = 3 * HOUR
_SHORTEST = 600
_ORDINARY = (
    3  # so many of a group's quotes count as ordinary traffic; more would let it feed its own baseline
)


class Gathering:
    """The stretch of time, and if they agree on one the post, in which a group quoted one leader."""

    def __init__(self, history: History, leader: int, theirs: Sequence[Seen]) -> None:
        """`theirs` are the group's quotes, in order of time."""
        self._history = history
        self._group = {quote.follower for quote in theirs}
        self._claims = Counter(
            claim for _, claim in dict.fromkeys((quote.follower, quote.claim) for quote in theirs)
        )
        self.leader = leader
        self.top_claim, on_top = self._claims.most_common(1)[0]
        self._claim = self.top_claim if on_top >= 0.7 * len(self._group) else None
        times = [quote.time for quote in theirs if self._claim in (None, quote.claim)]
        # Members who are not known yet come a little before the first known one, or after the last.
        span = times[-1] - times[0]
        margin = max(2 * span / len(times), (_SHORTEST - span) / 2, 60)
        self.start, self.end = times[0] - margin, times[-1] + margin
        self._theirs = [quote for quote in theirs if self.holds(quote)]
        # An answer to another post is as quick as these if it came within this time of that post's first.
        self._delay = self.end - min(history.posts[leader][quote.claim][0].time for quote in self._theirs)

    def holds(self, quote: Seen) -> bool:
        return (
            quote.leader == self.leader
            and self.start <= quote.time < self.end
            and self._claim in (None, quote.claim)
        )

    def is_apart_from(self, other: "Gathering") -> bool:
        """Coming back to the same post within a few hours is one visit."""
        gap = max(self.start - other.end, other.start - self.end)
        return gap > (SESSION if self.top_claim == other.top_claim else 0)

    @cached_property
    def quotes(self) -> Sequence[Seen]:
        history = self._history
        source = (
            history.by_leader[self.leader] if self._claim is None else history.posts[self.leader][self._claim]
        )
        return between(source, self.start, self.end)

    @cached_property
    def accounts(self) -> Collection[int]:
        return dict.fromkeys(quote.follower for quote in self.quotes)

    def chance(self, quotes: Sequence[Seen], unseen: float = 0.0) -> float:
        """That one or more of an account's `quotes` would fall here, were they spread as everyone's are.

        `unseen` is added to each count, for an account of which too little is known.
        """
        of_leader, of_all, of_session, of_post, crowd = self._shares
        mine, first = (
            [quote for quote in quotes if quote.leader == self.leader],
            self._history.posts[self.leader],
        )
        posts = len({quote.claim for quote in mine if quote.time - first[quote.claim][0].time <= self._delay})
        return min(
            max(
                1 - (1 - of_leader) ** (len(mine) + unseen),
                1 - (1 - of_all) ** (len(quotes) + unseen),
                1 - (1 - of_session) ** count_between(quotes, self.start - SESSION, self.end + SESSION),
                # Habits are patchy (people sleep), so each further post answered counts for a little more.
                of_post * (posts + max(posts - 1, 0) / 2 + unseen),
                crowd,
            ),
            1.0,
        )

    @cached_property
    def _shares(self) -> tuple[float, float, float, float, float]:
        history, size = self._history, len(self.quotes)
        left_out = max(len(self._theirs) - _ORDINARY, 0)
        against = sum(quote.stance == AGAINST for quote in self.quotes)
        against_out = max(sum(quote.stance == AGAINST for quote in self._theirs) - _ORDINARY, 0)
        of_leader = max(
            (size - left_out) / (len(history.by_leader[self.leader]) - left_out),
            (against - against_out) / max(len(history.against.get(self.leader, ())) - against_out, 1),
        )
        of_all = (size - left_out) / (len(history.quotes) - left_out)
        session = self.start - SESSION, self.end + SESSION
        # A group that was busy all through these hours is the ordinary traffic, and is not left out.
        besides = sum(count_between(history.by_follower[account], *session) for account in self._group)
        unusual = max(len(self._theirs) - 1 - (besides - len(self._theirs)) / 2, 0)
        of_session = (size - unusual) / (count_between(history.quotes, *session) - unusual + 2)
        posts = history.posts[self.leader]
        # Quick answerers are spread from the post's appearance on, so few fit one late, short stretch.
        new = sum(
            min(2 * (self.end - self.start) / max(self.end - posts[claim][0].time, 1), 1)
            for claim, count in self._claims.items()
            if 4 * count >= len(self._group)
        )
        # Posts that nobody quoted are not seen. There are about as many as were quoted once.
        offered = len(posts) + sum(len(quotes) == 1 for quotes in posts.values())
        crowd = 2 * len(self.accounts) / len(history.by_follower)
        return of_leader, of_all, of_session, new / max(offered - 1, 1), crowd
