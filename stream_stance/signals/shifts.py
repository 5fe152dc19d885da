"""Finds shifts in the raw affective gap, and says who drove them.

After each bucket, every stretch of up to two days that ends there is compared with the week before it.
The gap tested is a damped one, in which no single post or follower can dominate, and its variance is
widened by as much scatter and persistence as the baseline shows. Only buckets that can be compared are
used: those of one model and much the same partition, fully collected, and since the last shift.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from math import log10

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

from stream_stance.settings.signals import SignalSettings
from stream_stance.signals.alerts import AlertKind, Case, Driver, Evidence, Shift
from stream_stance.signals.cases import Cases
from stream_stance.signals.history import FORTNIGHT
from stream_stance.signals.pooling import arm_sizes, pool
from stream_stance.signals.series import Bucket, Measures
from stream_stance.times import DAY, HOUR

_SHORTEST, _LONGEST, _BASELINE = 9 * HOUR, 2 * DAY, 7 * DAY
REACH = _LONGEST + _BASELINE
_LOOKS = 1.5  # the overlapping stretches tried after each bucket are worth about this many independent tests
_MIN_QUOTES = 30  # in each arm, before and after
_MIN_COLLECTED = 0.9
_MOVED = 0.1  # the share of quotes whose leader has changed community, beyond which buckets are not compared
_DRIVERS = 5

_Rows = NDArray[np.float64]  # bucket, arm, (favor, total, squares)


class Shifts:
    def __init__(self, cases: Cases, settings: SignalSettings, stored: Iterable[Bucket] = ()) -> None:
        self._cases = cases
        self._settings = settings
        self._buckets = deque(filter(_is_usable, stored))
        self._needed = max(settings.warm_up - DAY, DAY)

    def readiness(self) -> float:
        buckets = _same_partition(self._comparable())
        span = buckets[-1].end - buckets[0].time if buckets else 0
        return min(span / (self._needed + _SHORTEST), 1.0)

    def test(self, bucket: Bucket) -> None:
        """Take the next closed bucket."""
        if not _is_usable(bucket):
            return
        self._buckets.append(bucket)
        while self._buckets[0].time < bucket.end - REACH:
            self._buckets.popleft()
        # Comparing partitions is the dear part, and seldom changes the answer.
        if self._scan(buckets := self._comparable()) and (
            found := self._scan(buckets := _same_partition(buckets))
        ):
            split, chance = found
            self._record(buckets[:split], buckets[split:], chance)

    def _latest(self) -> Case | None:
        return next(reversed(self._cases.of_kind(AlertKind.SHIFT)), None)

    def _comparable(self) -> Sequence[Bucket]:
        latest = self._latest()
        since = latest.alert.start if latest else 0
        model = self._buckets[-1].model if self._buckets else ""
        return [bucket for bucket in self._buckets if bucket.time >= since and bucket.model == model]

    def _scan(self, buckets: Sequence[Bucket]) -> tuple[int, float] | None:
        """Where the gap most clearly changed, and the chance of that, if it is within the budget."""
        if not buckets:
            return None
        now, width = buckets[-1].end, self._settings.bucket
        splits = np.array(
            [
                index
                for index, bucket in enumerate(buckets[:-2])
                if _SHORTEST <= now - bucket.time <= _LONGEST
                and index >= 6
                and buckets[index - 1].end - buckets[0].time >= self._needed
            ],
            dtype=int,
        )
        if not len(splits):
            return None
        rows = np.array([_sums(bucket) for bucket in buckets])
        sums = rows.cumsum(axis=0)
        before, after = sums[splits - 1], sums[-1] - sums[splits - 1]
        change, variance = _compare(before, after)
        enough = np.minimum(before[..., 1], after[..., 1]).min(axis=1) >= _MIN_QUOTES / 2
        scores = np.where(
            enough & (abs(change) >= self._settings.min_shift), abs(change) / np.sqrt(variance), 0
        )
        best = int(scores.argmax())
        if scores[best] < 2:
            return None
        split = int(splits[best])
        inflation = _inflation(rows[:split])
        # A shift lasts: it must still show with any one bucket left out.
        without, spread = _compare(before[best], after[best] - rows[split:])
        if (np.sign(change[best]) * without / np.sqrt(spread * inflation)).min() < 2.5:
            return None
        chance = 2 * float(stdtr(2 * split, -scores[best] / np.sqrt(inflation)))
        tries = _LOOKS * FORTNIGHT / max(width, 3 * HOUR)
        return (split, chance) if chance * tries <= self._settings.false_shifts else None

    def _record(self, earlier: Sequence[Bucket], later: Sequence[Bucket], chance: float) -> None:
        before, after = pool(earlier).measures, pool(later).measures
        if (
            before.gap is None
            or after.gap is None
            or min(*arm_sizes(before), *arm_sizes(after)) < _MIN_QUOTES
        ):
            return
        change = after.gap.value - before.gap.value
        tested, _ = _compare(
            *(np.array([_sums(bucket) for bucket in part]).sum(axis=0) for part in (earlier, later))
        )
        if change * np.sign(tested) < self._settings.min_shift / 2:
            return  # one huge post hides it in the published figure, which the alert would contradict
        communities, leaders = drivers(before, after)
        shift = Shift(
            earlier[0].time, before.gap, after.gap, communities, leaders, log10(max(chance, 1e-300))
        )
        now, start = later[-1].end, later[0].time
        self._cases.record(None, shift, Evidence(), now=now, start=start, last=now, model=later[-1].model)


def drivers(before: Measures, after: Measures) -> tuple[tuple[Driver, ...], tuple[Driver, ...]]:
    """The communities of followers, and the leaders, that moved the gap the way it went.

    Each later quote contributes its departure from the earlier share of its arm, less what its leader or
    community contributed before. So the parts of either kind add up to the whole change.
    """
    assert before.own and before.other and before.gap and after.gap
    parts: tuple[dict[int, float], dict[int, float]] = (defaultdict(float), defaultdict(float))
    for sign, measures in ((-1, before), (1, after)):
        within, across = arm_sizes(measures)
        for cell in measures.cells:
            if cell.community is None or cell.leader_community is None:
                continue
            own = cell.community == cell.leader_community
            usual, each = (before.own.value, 1 / within) if own else (before.other.value, -1 / across)
            part = sign * each * (cell.favor - usual * (cell.favor + cell.against))
            parts[0][cell.community] += part
            parts[1][cell.leader] += part
    change = after.gap.value - before.gap.value

    def largest(found: dict[int, float]) -> tuple[Driver, ...]:
        ranked = sorted(found.items(), key=lambda item: (-item[1] / change, item[0]))[:_DRIVERS]
        return tuple(Driver(number, part) for number, part in ranked if part / change > 0.02)

    return largest(parts[0]), largest(parts[1])


def _is_usable(bucket: Bucket) -> bool:
    return bucket.collected >= _MIN_COLLECTED and bucket.own.total + bucket.other.total > 0


def _sums(bucket: Bucket) -> list[tuple[float, float, float]]:
    return [(arm.favor, arm.total, arm.squares) for arm in (bucket.own, bucket.other)]


def _same_partition(buckets: Sequence[Bucket]) -> Sequence[Bucket]:
    """The latest buckets, back to where the communities were drawn differently."""
    known: dict[int, int] = {}
    for index in reversed(range(len(buckets))):
        moved = total = 0
        for cell in buckets[index].measures.cells:
            if cell.leader_community is not None:
                total += (count := cell.favor + cell.against)
                moved += count * (
                    known.setdefault(cell.leader, cell.leader_community) != cell.leader_community
                )
        if moved > _MOVED * total + 2:
            return buckets[index + 1 :]
    return buckets


def _compare(before: _Rows, after: _Rows) -> tuple[_Rows, _Rows]:
    """The change in the gap, and its variance if quotes were independent and nothing had changed."""
    share = (before[..., 0] + after[..., 0] + 1) / (before[..., 1] + after[..., 1] + 2)
    totals = np.maximum(before[..., 1], 1e-9), np.maximum(after[..., 1], 1e-9)
    moved = after[..., 0] / totals[1] - before[..., 0] / totals[0]
    sizes = (before[..., 2] + 1e-9) / totals[0] ** 2 + (abs(after[..., 2]) + 1e-9) / totals[1] ** 2
    return moved[..., 0] - moved[..., 1], (share * (1 - share) * sizes).sum(axis=-1)


def _inflation(rows: _Rows) -> float:
    """How much more a run of buckets varies than independent quotes would: scatter times persistence."""
    favor, total, squares = rows[..., 0], rows[..., 1], rows[..., 2]
    arms = total.sum(axis=0)
    share = (favor.sum(axis=0) + 0.5) / (arms + 1)
    residuals = ((favor - share * total) / arms) @ np.array([1.0, -1.0])
    expected = (share * (1 - share) * squares / arms**2).sum()
    scatter = residuals @ residuals
    persistence = np.clip(residuals[1:] @ residuals[:-1] / max(scatter, 1e-12), 0, 0.5)
    return float(max(scatter / expected * (1 + 2 * persistence), 1))
