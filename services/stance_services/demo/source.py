"""The simulated debate as a live source: the story at speed, then the present as it passes."""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from stance_services.demo import story
from stance_services.demo.debate import Debate
from stream_stance.errors import StanceError
from stream_stance.events import Batch, Gap, Position
from stream_stance.roster import Roster
from stream_stance.times import DAY, HOUR, moment, rfc3339

log = logging.getLogger(__name__)

SOURCE = "demo"

_STORY = story.DAYS * DAY
_TICK_SECONDS = 2
_LONGEST_CATCH_UP = 2 * DAY


@dataclass(frozen=True)
class DemoSource:
    """Needs the roster `demo_leaders()`. No event or watermark is later than `clock`.

    `start` is a midnight in UTC; by default the story ends at the last one. A stored position supplies the
    seed and start that are not given. With `once` it never waits, and ends with the story. After the story,
    more than two missed days are not made up for: they become a gap.
    """

    seed: int | None = None
    start: int | None = None
    once: bool = False
    narrate: Callable[[str], None] = log.info
    clock: Callable[[], float] = time.time
    sleep: Callable[[float], None] = time.sleep

    def __post_init__(self) -> None:
        if self.start is not None and not 0 <= self.start <= self.clock() - _STORY:
            raise StanceError(
                f"The story lasts {story.DAYS} days and cannot pass the present. "
                f"Choose a start from 1970-01-01 to {_date(self.clock() - _STORY)}."
            )

    def batches(self, roster: Roster, position: Callable[[str], str]) -> Iterator[Batch]:
        place = position(SOURCE)
        debate, reached = self._resume(place)
        for batch in self._play(debate, reached):
            after = f"{debate.seed} {debate.start} {batch.watermark}"
            batch.positions = [Position(SOURCE, place, after)]
            yield batch
            place = after

    def _resume(self, place: str) -> tuple[Debate, int]:
        if not place:
            start = int(self.clock()) // DAY * DAY - _STORY if self.start is None else self.start
            return Debate(self.seed or 0, start), start
        seed, start, reached = map(int, place.split())
        if self.seed not in (None, seed) or self.start not in (None, start):
            raise StanceError(
                f"This state holds the demo with --seed {seed} --start {_date(start)}. "
                "Leave both out to carry on with it, or use a new state."
            )
        return Debate(seed, start), reached

    def _play(self, debate: Debate, reached: int) -> Iterator[Batch]:
        end, due = debate.start + _STORY, self.clock()
        for hour in range(reached, end, HOUR):
            for when, text in debate.milestones():
                if hour <= when < hour + HOUR:
                    self.narrate(f"Simulated day {(when - debate.start) // DAY + 1}: {text}")
            yield _batch(debate, hour, hour + HOUR)
            if not self.once:
                due += story.PLAY_SECONDS * HOUR / _STORY
                self.sleep(max(due - self.clock(), 0))
        if not self.once:
            self.narrate("The story is told. The simulated debate goes on in real time.")
            yield from self._keep_up(debate, max(reached, end))

    def _keep_up(self, debate: Debate, reached: int) -> Iterator[Batch]:
        while True:
            now = int(self.clock())
            if now - reached > _LONGEST_CATCH_UP:
                gap = Gap(time=moment(reached), until=moment(now))
                yield Batch(events=[gap], watermark=now)
                reached = now
            elif now > reached:
                until = min(reached + HOUR, now)
                yield _batch(debate, reached, until)
                reached = until
            if reached >= now:
                self.sleep(_TICK_SECONDS)


def _batch(debate: Debate, after: int, before: int) -> Batch:
    return Batch(events=[*debate.between(after, before)], watermark=before)


def _date(seconds: float) -> str:
    return rfc3339(seconds).partition("T")[0]
