"""Every size, rate and time of the simulated debate. Times are seconds from its start, a midnight in UTC."""

from typing import NamedTuple

from stream_stance.times import DAY, HOUR

MINUTE = 60

DAYS = 8
PLAY_SECONDS = 40  # the story takes this long to watch, if the machine keeps up

FOLLOWERS = 3_000
ACTIVITY_SPREAD = 1.1  # the sigma of a log-normal, as are the other spreads
POPULARITY_SPREAD = 0.45  # between leaders
APPEAL_SPREAD = 0.6  # between the posts of one leader

POSTS_A_DAY = 64
REPOSTS_A_DAY = 4_000
QUOTES_A_DAY = 1_000
# By UTC hour.
HOURLY_ACTIVITY = (2, 1, 1, 1, 2, 4, 7, 9, 9, 9, 9, 10, 10, 9, 8, 8, 9, 10, 10, 11, 11, 10, 7, 4)
ANSWER_DELAY = 70 * MINUTE  # the median
DELAY_SPREAD = 1.2


class Pull(NamedTuple):
    """How likely a follower is to answer a leader of its own entity, of its own bloc, or of another."""

    entity: float
    bloc: float
    other: float


REPOST_PULL = Pull(entity=3.0, bloc=1.0, other=0.03)
QUOTE_PULL = Pull(entity=1.5, bloc=1.0, other=0.35)


class Mood(NamedTuple):
    """The share of quotes in favor, from the leader's own bloc and from the others."""

    own: float
    other: float


CALM = Mood(own=0.78, other=0.42)
POLARIZED = Mood(own=0.96, other=0.06)
POLARIZATION_AT = 6 * DAY + 11 * HOUR
POLARIZATION_RAMP = 3 * HOUR


class Burst(NamedTuple):
    """One post that draws a crowd. Without a `mood`, the crowd feels as it does about any other post."""

    at: int
    quotes: int
    reposts: int
    delay: int  # the median
    mood: Mood | None = None


VIRAL = Burst(at=4 * DAY + 8 * HOUR, quotes=160, reposts=900, delay=45 * MINUTE, mood=Mood(0.9, 0.55))
PILE_ON = Burst(at=4 * DAY + 17 * HOUR, quotes=180, reposts=15, delay=35 * MINUTE, mood=Mood(0.15, 0.03))


class Strike(NamedTuple):
    """The campaign's accounts quote one post together, with its script or in their own words."""

    at: int
    copied: bool


STRIKES = (
    Strike(5 * DAY + 8 * HOUR, copied=True),
    Strike(5 * DAY + 13 * HOUR, copied=False),
    Strike(5 * DAY + 19 * HOUR, copied=False),
    Strike(6 * DAY + 7 * HOUR, copied=True),
)
ENCORE = (9 * HOUR, 18 * HOUR)  # on each later day, so that the campaign is still going on at the present
CAMPAIGN_OLD_ACCOUNTS = 10
CAMPAIGN_NEW_ACCOUNTS = 12
STRIKE_TURNOUT = 0.9
STRIKE_WAIT = 25 * MINUTE  # from the post to the strike
STRIKE_LENGTH = 8 * MINUTE
