"""Simulated fortnights of quotes, with planted campaigns and everything that is mistaken for one.

Always there: heavy-tailed activity, daily cycles, posts that differ in how they are received, label noise,
slogans, share buttons and echoes of the leader's words. With `traps`: viral posts, pile-ons, a debate night,
a hyperactive account, followers who always answer first, habitual critics, friendly copy-and-paste, a leader
who appears late, and an outage.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, logit

from stream_stance.events import Event, Gap, Quote, Repost, Stance
from stream_stance.observations import JudgedQuote
from stream_stance.signals.polarization import Labels
from stream_stance.store.keys import id_hash, to_number
from stream_stance.times import DAY, HOUR, moment

START = 1_772_409_600  # a Monday, midnight UTC
QUIET_DAYS = 4  # no campaign or pile-on is planted before this
STYLES = ("copies", "recurring", "roaming", "several texts", "recurring")


@dataclass(frozen=True)
class Scenario:
    days: int = 14
    quotes_a_day: int = 1_500
    leaders: int = 30
    followers: int = 5_000
    communities: int = 3
    posts_a_day: float = 4  # of each leader
    post_scatter: float = 0.4  # of the log odds of favor
    noise: float = 0.15
    campaigns: int = 10
    pile_ons: int = 4
    traps: bool = True
    words: bool = True  # without them, simulating is quicker
    favor: tuple[float, float] = (0.85, 0.25)  # true shares, in one's own community and across
    shift: tuple[float, float, float] | None = None  # from this day on, these shares


@dataclass
class Said:
    """One quote. `wording` is a campaign's text number and `meant` the stance before noise."""

    time: int
    follower: int
    post: int
    meant: Stance
    stance: Stance
    text: str
    wording: int | None = None


@dataclass
class Planted:
    """A campaign or a pile-on. Each strike is (leader, start, end)."""

    style: str
    strikes: list[tuple[int, int, int]]
    accounts: set[int] = field(default_factory=set)  # who took part at least once


class Fortnight:
    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.scenario = s = scenario
        self.rng = rng = np.random.default_rng(seed)
        self.end = START + s.days * DAY
        self.said: list[Said] = []
        self.campaigns: list[Planted] = []
        self.pile_ons: list[Planted] = []
        self.gaps: list[tuple[int, int]] = []
        self._vocabulary = [
            "".join(rng.choice(list("aeioulmnrstcdp"), 2 + min(n // 30, 6))) for n in range(4_000)
        ]
        self._frequency = np.cumsum(_normalised(1 / np.arange(2, 4_002)))
        self._slogans = [self._sentence(rng.integers(2, 6)) for _ in range(12)]
        self._share_button = self._sentence(14)
        self.activity = np.minimum(rng.pareto(1.3, s.followers) + 0.2, 150)
        self.community = rng.integers(s.communities, size=s.followers).tolist()
        self.popularity = _normalised(1 / np.arange(2, s.leaders + 2))
        self._accounts = s.followers
        self.post_time = np.sort(self._daytimes(int(s.days * s.leaders * s.posts_a_day)))
        self.post_leader = rng.choice(s.leaders, len(self.post_time), p=_normalised(self.popularity**0.4))
        self._mood = rng.normal(0, s.post_scatter, len(self.post_time))
        self.claims = [self._sentence(rng.integers(12, 30)) for _ in self.post_time]
        self._ordinary_traffic()
        if s.traps:
            self._traps()
        for _ in range(s.pile_ons):
            self._pile_on()
        for number in range(s.campaigns):
            self._campaign(STYLES[number % len(STYLES)], number)
        lost = self.gaps[0] if self.gaps else (0, 0)
        kept = (said for said in self.said if said.time < self.end and not lost[0] <= said.time < lost[1])
        self.said = sorted(kept, key=lambda said: said.time)

    def leader_of(self, said: Said) -> int:
        return int(self.post_leader[said.post])

    def labels(self) -> Labels:
        """The true communities."""
        s = self.scenario
        return Labels({n: n % s.communities for n in range(s.leaders)}, dict(enumerate(self.community)))

    def judged(self) -> list[JudgedQuote]:
        """As the store would return them, but with each follower's and post's number for its hash."""
        quotes = [
            JudgedQuote(
                to_number(id_hash(f"q{n}")), said.time, said.follower, self.leader_of(said), said.post,
                said.stance, None, "given", f"q{n}", f"p{said.post}", said.text,
            )
            for n, said in enumerate(self.said)
        ]  # fmt: skip
        return sorted(quotes, key=lambda quote: (quote.time, quote.key))

    def events(self, *, stances: bool = True, reposts_a_quote: float = 2) -> list[Event]:
        """The quotes, with reposts that reveal the communities, in order of time."""
        s, rng = self.scenario, np.random.default_rng(len(self.said))
        events: list = [
            Quote(
                id=f"q{n}",
                author=f"f{said.follower}",
                time=moment(said.time),
                text=said.text,
                ref_id=f"p{said.post}",
                ref_author=f"leader{self.leader_of(said)}",
                ref_text=self.claims[said.post],
                stance=said.stance if stances else None,
            )
            for n, said in enumerate(self.said)
        ]
        count = int(reposts_a_quote * s.quotes_a_day * s.days)
        followers = rng.choice(s.followers, count, p=_normalised(self.activity))
        leaders = rng.choice(s.leaders, (count, 12), p=self.popularity)
        own = leaders % s.communities == np.array(self.community)[followers, None]
        chosen = np.where(rng.random(count) < 0.93, own.argmax(axis=1), 0)
        for n, time in enumerate(self._daytimes(count, rng).tolist()):
            if not any(start <= time < end for start, end in self.gaps):
                leader = f"leader{leaders[n, chosen[n]]}"
                events.append(
                    Repost(
                        id=f"r{n}",
                        author=f"f{followers[n]}",
                        time=moment(time),
                        ref_id="r",
                        ref_author=leader,
                    )
                )
        events += [Gap(time=moment(start), until=moment(end)) for start, end in self.gaps]
        return sorted(events, key=lambda event: event.time)

    def _ordinary_traffic(self) -> None:
        s, rng = self.scenario, self.rng
        appeal = rng.lognormal(0, 0.9, len(self.post_time)) * self.popularity[self.post_leader] ** 0.6
        appeal *= rng.lognormal(0, 0.2, s.days)[(self.post_time - START) // DAY]
        counts = rng.poisson(_normalised(appeal) * s.quotes_a_day * s.days)
        self._audiences = [
            np.cumsum(_normalised(self.activity * np.where(np.array(self.community) == number, 3, 1)))
            for number in range(s.communities)
        ]
        for post, count in enumerate(counts):
            self.draw_answers(post, count)

    def draw_answers(self, post: int, count: int) -> None:
        audience = self._audiences[self.post_leader[post] % self.scenario.communities]
        followers = np.searchsorted(audience, self.rng.random(count) * audience[-1])
        for follower, wait in zip(
            followers.tolist(), self.rng.lognormal(np.log(HOUR), 1.1, count), strict=True
        ):
            self._say(post, follower, wait)

    def _traps(self) -> None:
        s, rng = self.scenario, self.rng
        scale = (s.quotes_a_day / 1_500) ** 0.5
        for post in rng.choice(len(self.post_time), 5):  # viral
            self.draw_answers(post, int(rng.integers(200, 900) * scale))
        night = START + int(rng.integers(QUIET_DAYS, s.days)) * DAY + 18 * HOUR
        debated = np.flatnonzero((self.post_time >= night) & (self.post_time < night + 4 * HOUR))
        viewers = rng.choice(s.followers, int(250 * scale), replace=False)
        for post in rng.choice(debated, int(1_000 * scale)) if len(debated) else ():
            self._say(post, int(rng.choice(viewers)), rng.exponential(600))
        loud = int(rng.integers(s.followers))
        for post in rng.choice(len(self.post_time), 60):
            text = self._sentence(12)
            for _ in range(rng.integers(1, 30)):
                self._say(post, loud, rng.exponential(900), Stance.AGAINST, text)
        for size, rate, delay in (
            (20, 0.7, 120),
            (12, 0.35, 180),
            (30, 0.25, 1_800),
        ):  # first answerers, critics
            leader, critics = rng.integers(min(s.leaders, 12)), rng.choice(s.followers, size, replace=False)
            for post in np.flatnonzero(self.post_leader == leader):
                for critic in critics[rng.random(size) < rate].tolist():
                    self._say(post, critic, rng.exponential(delay), Stance.AGAINST)
        post, text = self.post_after(START + 6 * DAY), self._sentence(15)  # fans
        for fan in rng.choice(s.followers, 30, replace=False).tolist():
            self._say(post, fan, rng.uniform(0, 1_200), Stance.FAVOR, text)
        if s.leaders > 8:  # nobody quotes this leader until late
            self.said = [
                said for said in self.said if self.leader_of(said) != 4 or said.time > START + 8 * DAY
            ]
        outage = START + int(rng.uniform(1, 3) * DAY)
        self.gaps.append((outage, outage + 5 * HOUR))

    def _pile_on(self) -> None:
        s, rng = self.scenario, self.rng
        post = self.post_after(START + rng.uniform(QUIET_DAYS, s.days - 0.5) * DAY)
        leader = int(self.post_leader[post])
        # A pile-on wakes people who seldom post, and is sized to stand out from this leader's traffic.
        crowd = self.activity**0.5 * np.where(np.array(self.community) == leader % s.communities, 0.1, 1)
        size = int(rng.integers(120, 500) + 0.6 * s.quotes_a_day * self.popularity[leader])
        wait = rng.uniform(0, HOUR)
        for follower in rng.choice(
            s.followers, min(size, s.followers // 3), False, _normalised(crowd)
        ).tolist():
            meant = Stance.AGAINST if rng.random() < 0.92 else Stance.FAVOR
            text = str(rng.choice(self._slogans[:3])) if rng.random() < 0.2 else None
            self._say(post, follower, wait + rng.exponential(0.7 * HOUR), meant, text)
        start = int(self.post_time[post] + wait)
        self.pile_ons.append(Planted("pile-on", [(leader, start, start + 4 * HOUR)]))

    def _campaign(self, style: str, number: int) -> None:
        s, rng = self.scenario, self.rng
        size = int(rng.integers(15, 41))
        old = int(size * rng.uniform(0, 1))
        members = rng.choice(s.followers, old, replace=False).tolist()
        members += range(self._accounts, self._accounts + size - old)
        self._accounts += size - old
        copying = style in ("copies", "several texts")
        texts = [self._sentence(rng.integers(12, 25)) for _ in range(3 if style == "several texts" else 1)]
        strikes, turnout = (1, 1.0) if copying else (int(rng.integers(3, 6)), rng.uniform(0.75, 0.95))
        pauses = rng.uniform(4 * HOUR, 30 * HOUR, strikes)
        time = (
            START
            + QUIET_DAYS * DAY
            + rng.uniform(0, max((s.days - QUIET_DAYS - 1.5) * DAY - pauses.sum(), 0))
        )
        campaign, leader = Planted(style, []), None
        for pause in pauses:
            post = self.post_after(time, leader)
            leader = None if style == "roaming" else int(self.post_leader[post])
            wait, length = rng.uniform(120, 2 * HOUR), rng.uniform(300, 1_800)
            if (start := int(self.post_time[post] + wait)) + length >= self.end or self.post_time[
                post
            ] < time:
                break
            for member in (member for member in members if rng.random() < turnout):
                which = int(rng.integers(len(texts)))
                text = self.varied(texts[which]) if copying else self._sentence(rng.integers(6, 25))
                self._say(post, member, wait + rng.uniform(0, length), Stance.AGAINST, text)
                self.said[-1].wording = 3 * number + which if copying else None
                campaign.accounts.add(member)
            campaign.strikes.append((int(self.post_leader[post]), start, int(start + length)))
            time = start + pause
        self.campaigns.append(campaign)

    def varied(self, text: str) -> str:
        """A copy with up to two words changed or dropped, and perhaps a hashtag or a link."""
        words = text.split()
        for _ in range(self.rng.integers(3)):
            words[self.rng.integers(len(words))] = self._sentence(self.rng.integers(2))
        return " ".join(words) + str(self.rng.choice(["", "!!", " #out", " https://example.org/a"]))

    def post_after(self, time: float, leader: int | None = None) -> int:
        allowed = self.post_leader != 4 if leader is None else self.post_leader == leader
        posts = np.flatnonzero(allowed)
        return int(posts[min(np.searchsorted(self.post_time[posts], time), len(posts) - 1)])

    def _say(
        self, post: int, follower: int, wait: float, meant: Stance | None = None, text: str | None = None
    ) -> None:
        s, rng = self.scenario, self.rng
        time = int(self.post_time[post] + wait)
        if meant is None:
            shares = s.shift[1:] if s.shift and time >= START + s.shift[0] * DAY else s.favor
            across = self.community[follower] != self.post_leader[post] % s.communities
            meant = (
                Stance.FAVOR
                if rng.random() < expit(logit(shares[int(across)]) + self._mood[post])
                else Stance.AGAINST
            )
        misread = Stance.AGAINST if meant is Stance.FAVOR else Stance.FAVOR
        stance = misread if rng.random() < s.noise else meant
        self.said.append(
            Said(
                time,
                follower,
                int(post),
                meant,
                stance,
                text or (self._organic_text(post) if s.words else ""),
            )
        )

    def _organic_text(self, post: int) -> str:
        kind = self.rng.random()
        if kind < 0.08:
            return self._slogans[int(kind * 150)]
        if kind < 0.10:
            return self._share_button
        if kind < 0.15:
            return f'"{" ".join(self.claims[post].split()[:14])}" {self._sentence(self.rng.integers(4))}'
        return self._sentence(self.rng.integers(3, 28))

    def _sentence(self, length: int) -> str:
        ranks = self._frequency.searchsorted(self.rng.random(length) * self._frequency[-1])
        return " ".join([self._vocabulary[rank] for rank in ranks.tolist()])

    def _daytimes(self, count: int, rng: np.random.Generator | None = None) -> np.ndarray:
        rng = rng or self.rng
        hours = np.arange(self.scenario.days * 24)
        busy = 1 + 0.8 * np.cos((hours - 17) / 24 * 2 * np.pi)
        return START + rng.choice(hours, count, p=_normalised(busy)) * HOUR + rng.integers(HOUR, size=count)


def _normalised(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum()
