"""The simulated debate as a function of time, so that it can be taken up anywhere and never grows."""

from bisect import bisect_left
from collections import Counter
from datetime import datetime
from functools import lru_cache
from itertools import count
from math import log
from operator import attrgetter
from random import Random
from typing import NamedTuple

from stance_services.demo import story
from stance_services.demo.cast import Cast, bloc
from stance_services.demo.texts import Composer, Lines, Side, Texts
from stream_stance.events import Post, Quote, Repost, Stance
from stream_stance.roster import Leader
from stream_stance.times import DAY, HOUR, moment

Simulated = Post | Repost | Quote

_TIME = attrgetter("time")


class Debate:
    """The same seed gives the same debate. `start`, a midnight in UTC, only moves it and names its ids.

    `meant` is the stance that each quote was written with. It is for checks, and is not in the events.
    """

    def __init__(self, seed: int, start: int) -> None:
        self.seed = seed
        self.start = start
        self.cast = Cast(seed)
        self.texts = Texts()
        self._day = lru_cache(maxsize=3)(lambda number: _Day(self, number))

        rng = Random(f"{seed} platforms")
        self.platforms: dict[str, list[Side]] = {name: [] for name in self.cast.blocs}
        for topic in self.texts.topics:
            for place, name in enumerate(rng.sample(self.cast.blocs, len(self.cast.blocs))):
                self.platforms[name].append(topic[place % 2])

    def between(self, after: int, before: int) -> list[Simulated]:
        """The events with `after <= time < before`, in order."""
        events: list[Simulated] = []
        for day in self._days(after, before):
            first, last = (bisect_left(day.events, moment(when), key=_TIME) for when in (after, before))
            events += day.events[first:last]
        return sorted(events, key=_TIME)

    def meant(self, quote: Quote) -> Stance:
        when = int(quote.time.timestamp())
        return next(day.meant[quote.id] for day in self._days(when, when + 1) if quote.id in day.meant)

    def milestones(self) -> list[tuple[int, str]]:
        """What was planted, and when. Whether it is found is up to the monitor."""
        cast = self.cast
        planted = [
            (0, f"{story.FOLLOWERS:,} followers begin to repost and quote {len(cast.leaders)} leaders."),
            (story.VIRAL.at, f"A post by {cast.viral.name} goes viral. That alone deserves no alert."),
            (story.PILE_ON.at, f"{cast.piled_on.name} gives offence, and a crowd piles on unprompted."),
            (
                story.STRIKES[0].at,
                f"{len(cast.campaigners)} accounts start a campaign on {cast.attacked.name}.",
            ),
            (story.POLARIZATION_AT, "The blocs close ranks and turn on each other."),
        ]
        return [(self.start + at, text) for at, text in planted]

    def _days(self, after: int, before: int) -> list["_Day"]:
        """The day before counts too, since its posts are still being answered."""
        first, last = (after - self.start) // DAY - 1, (before - 1 - self.start) // DAY
        return [self._day(number) for number in range(max(first, 0), last + 1)]


class _Thread(NamedTuple):
    post: Post
    leader: Leader
    side: Side
    at: int


class _Day:
    """One day's posts with all their answers, which come within 24 hours. Times count from the start."""

    def __init__(self, debate: Debate, number: int) -> None:
        self._debate = debate
        self._cast = debate.cast
        self._rng = Random(f"{debate.seed} day {number}")
        self._composer = Composer(debate.texts, self._rng)
        self._ids = (f"sim-{debate.seed}-{debate.start // DAY}-{number}-{serial}" for serial in count())
        self._claimed: set[tuple[str, Lines]] = set()
        self.events: list[Simulated] = []
        self.meant: dict[str, Stance] = {}

        if story.VIRAL.at // DAY == number:
            self._burst(self._post(self._cast.viral, story.VIRAL.at), story.VIRAL)
        if story.PILE_ON.at // DAY == number:
            self._burst(self._post(self._cast.piled_on, story.PILE_ON.at, debate.texts.gaffe), story.PILE_ON)
        strikes = [strike for strike in story.STRIKES if strike.at // DAY == number]
        if number > story.STRIKES[-1].at // DAY:
            strikes = [story.Strike(number * DAY + at, copied=at == story.ENCORE[0]) for at in story.ENCORE]
        struck = [self._strike(strike) for strike in strikes]
        self._ordinary(number, struck)
        self.events.sort(key=_TIME)

    def _ordinary(self, number: int, threads: list[_Thread]) -> None:
        rng, leaders = self._rng, self._cast.leaders
        for place, hour in enumerate(rng.choices(range(24), story.HOURLY_ACTIVITY, k=story.POSTS_A_DAY)):
            at = number * DAY + hour * HOUR + rng.randrange(HOUR)
            threads.append(self._post(leaders[place % len(leaders)], at))
        appeal = [
            self._cast.popularity[leaders.index(thread.leader)] * rng.lognormvariate(0, story.APPEAL_SPREAD)
            for thread in threads
        ]
        quotes, reposts = (
            Counter(rng.choices(range(len(threads)), appeal, k=total))
            for total in (story.QUOTES_A_DAY, story.REPOSTS_A_DAY)
        )
        for place, thread in enumerate(threads):
            self._burst(thread, story.Burst(thread.at, quotes[place], reposts[place], story.ANSWER_DELAY))

    def _post(self, leader: Leader, at: int, side: Side | None = None) -> _Thread:
        platform = self._debate.platforms[bloc(leader)]
        side = side or self._rng.choice(
            [one for one in platform if (leader.id, one.claims) not in self._claimed]
        )
        self._claimed.add((leader.id, side.claims))
        post = Post(
            id=next(self._ids), author=leader.id, time=self._time(at), text=self._rng.choice(side.claims)
        )
        self.events.append(post)
        return _Thread(post, leader, side, at)

    def _burst(self, thread: _Thread, burst: story.Burst) -> None:
        rng, (post, leader, side, _) = self._rng, thread
        for follower in self._cast.audience(rng, leader, story.REPOST_PULL, burst.reposts):
            time = self._time(self._answer_time(burst))
            self.events.append(
                Repost(id=next(self._ids), author=follower, time=time, ref_id=post.id, ref_author=leader.id)
            )
        for follower in self._cast.audience(rng, leader, story.QUOTE_PULL, burst.quotes):
            at = self._answer_time(burst)
            mood = burst.mood or _mood(at)
            favor = mood.own if self._cast.bloc_of(follower) == bloc(leader) else mood.other
            stance = Stance.FAVOR if rng.random() < favor else Stance.AGAINST
            self._quote(thread, follower, at, stance, self._composer.quote(leader.id, side, stance))

    def _strike(self, strike: story.Strike) -> _Thread:
        rng, texts, members = self._rng, self._debate.texts, self._cast.campaigners
        thread = self._post(self._cast.attacked, strike.at - story.STRIKE_WAIT)
        script = texts.scripts[strike.at // DAY % len(texts.scripts)]
        for member in rng.sample(members, round(story.STRIKE_TURNOUT * len(members))):
            if strike.copied:
                text = script + rng.choice(texts.endings)
            else:
                text = self._composer.quote(thread.leader.id, thread.side, Stance.AGAINST)
            self._quote(thread, member, strike.at + rng.randrange(story.STRIKE_LENGTH), Stance.AGAINST, text)
        return thread

    def _quote(self, thread: _Thread, follower: str, at: int, stance: Stance, text: str) -> None:
        quote = Quote(
            id=next(self._ids),
            author=follower,
            time=self._time(at),
            text=text,
            ref_id=thread.post.id,
            ref_author=thread.post.author,
            ref_text=thread.post.text,
        )
        self.events.append(quote)
        self.meant[quote.id] = stance

    def _answer_time(self, burst: story.Burst) -> int:
        """A log-normal delay, thinned by the daily cycle."""
        while True:
            at = burst.at + 1 + int(self._rng.lognormvariate(log(burst.delay), story.DELAY_SPREAD))
            awake = story.HOURLY_ACTIVITY[at % DAY // HOUR] / max(story.HOURLY_ACTIVITY)
            if at < burst.at + DAY and self._rng.random() < awake:
                return at

    def _time(self, at: int) -> datetime:
        return moment(self._debate.start + at)


def _mood(at: int) -> story.Mood:
    risen = min(max((at - story.POLARIZATION_AT) / story.POLARIZATION_RAMP, 0), 1)
    return story.Mood(
        *(low + risen * (high - low) for low, high in zip(story.CALM, story.POLARIZED, strict=True))
    )
