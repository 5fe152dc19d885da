"""Who takes part in the simulated debate, and who listens to whom."""

from importlib.resources import as_file, files
from itertools import accumulate
from random import Random

from stance_services.demo import story
from stream_stance.roster import Leader, read_roster

ROSTER = files(__package__).joinpath("data/roster.csv")


def demo_leaders() -> list[Leader]:
    """Four blocs of the same make-up. Their `bloc` column is the planted truth, which no analysis reads."""
    with as_file(ROSTER) as path:
        return read_roster(path)


def bloc(leader: Leader) -> str:
    return leader.extra["bloc"]


class Cast:
    """The seed alone decides who is popular, who is attacked and who attacks, so no side has a fixed part."""

    def __init__(self, seed: int) -> None:
        rng = Random(f"{seed} cast")
        self.leaders = demo_leaders()
        self.blocs = sorted({bloc(leader) for leader in self.leaders})
        self.popularity = [rng.lognormvariate(0, story.POPULARITY_SPREAD) for _ in self.leaders]

        numbers = rng.sample(range(100_000, 1_000_000), story.FOLLOWERS + story.CAMPAIGN_NEW_ACCOUNTS)
        self._favorite = {f"utente{number}.example": rng.choice(self.leaders) for number in numbers}
        accounts = list(self._favorite)
        self._followers, newcomers = accounts[: story.FOLLOWERS], accounts[story.FOLLOWERS :]
        self._activity = [rng.lognormvariate(0, story.ACTIVITY_SPREAD) for _ in self._followers]
        self._audiences: dict[tuple[str, story.Pull], list[float]] = {}

        *sides, attackers = rng.sample(self.blocs, 4)
        people = [one for one in self.leaders if one.kind == "political" and one.entity not in one.name]
        self.viral, self.piled_on, self.attacked = (
            rng.choice([person for person in people if bloc(person) == side]) for side in sides
        )
        recruits = [follower for follower in self._followers if self.bloc_of(follower) == attackers]
        self.campaigners = rng.sample(recruits, story.CAMPAIGN_OLD_ACCOUNTS) + newcomers

    def bloc_of(self, follower: str) -> str:
        return bloc(self._favorite[follower])

    def audience(self, rng: Random, leader: Leader, pull: story.Pull, size: int) -> list[str]:
        """Distinct followers, the active and the like-minded more often. `size` must be well below all."""
        if (key := (leader.entity, pull)) not in self._audiences:
            self._audiences[key] = list(
                accumulate(
                    activity * _pull_between(self._favorite[follower], leader, pull)
                    for follower, activity in zip(self._followers, self._activity, strict=True)
                )
            )
        chosen: dict[str, None] = {}
        while missing := size - len(chosen):
            chosen |= dict.fromkeys(rng.choices(self._followers, cum_weights=self._audiences[key], k=missing))
        return list(chosen)


def _pull_between(favorite: Leader, leader: Leader, pull: story.Pull) -> float:
    if favorite.entity == leader.entity:
        return pull.entity
    return pull.bloc if bloc(favorite) == bloc(leader) else pull.other
