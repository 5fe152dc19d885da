"""The geometry of charts over time. `templates/parts/charts.html` draws it.

Positions are percentages of the plot, so a chart fits any width while its text keeps its size.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from math import ceil, floor, log10

from stance_services.results.alerts import Notice
from stance_services.results.leaders import Volume
from stance_services.results.polarization import Span
from stream_stance.signals.series import Estimate
from stream_stance.times import DAY, HOUR

_MOST_TICKS = 8
_MARKER_SPACING = 1.5  # percent
_SECOND = timedelta(seconds=1)
_Run = list[tuple[float, Estimate]]


@dataclass(frozen=True)
class Chart:
    start: datetime
    end: datetime
    low: float
    high: float
    step: float  # between the lines of the grid

    def x(self, time: datetime) -> float:
        return _percent((time - self.start) / (self.end - self.start or _SECOND))

    def y(self, value: float) -> float:
        return _percent((self.high - value) / (self.high - self.low))

    def width(self, span: Span) -> float:
        return round(self.x(span.end) - self.x(span.start), 2)

    def levels(self) -> list[float]:
        return [n * self.step for n in range(round(self.low / self.step), round(self.high / self.step) + 1)]

    def ticks(self) -> list[tuple[float, str]]:
        placed = ((self.x(time), label) for time, label in _round_times(self.start, self.end))
        return [(x, label) for x, label in placed if 0 < x < 97]

    def line(self, points: Sequence[Span], measure: str) -> str:
        """A path, in a box of 100 by 100."""
        return "".join(
            "M" + "L".join(f"{x},{self.y(found.value)}" for x, found in run)
            for run in self._runs(points, measure)
        )

    def band(self, points: Sequence[Span], measure: str) -> str:
        outlines = (
            [(x, found.high) for x, found in run] + [(x, found.low) for x, found in reversed(run)]
            for run in self._runs(points, measure)
        )
        return "".join("M" + "L".join(f"{x},{self.y(y)}" for x, y in outline) + "Z" for outline in outlines)

    def bars(self, points: Iterable[Volume], field: str, stance: str) -> str:
        """Against rises from the axis and favor hangs from it."""
        outlines = []
        for point in points:
            if count := getattr(getattr(point, field), stance):
                left, width = self.x(point.start), self.width(point)
                top = self.y(count if stance == "against" else -count)
                outlines.append(f"M{left + width * 0.1:.2f},{self.y(0)}V{top}h{width * 0.8:.2f}V{self.y(0)}Z")
        return "".join(outlines)

    def markers(self, notices: Iterable[Notice]) -> list[tuple[float, Notice]]:
        """Of alerts of one kind that would cover each other, the latest."""
        shown: dict[tuple[str, int], tuple[float, Notice]] = {}
        for notice in notices:
            x = self.x(notice.time)
            shown.setdefault((notice.kind, int(x / _MARKER_SPACING)), (x, notice))
        return list(shown.values())

    def end_labels(self, values: dict[str, float], apart: float) -> list[tuple[str, float]]:
        """Heights for the labels at the ends of lines, moved up so as not to collide."""
        labels, floor_y = [], 100.0
        for name in sorted(values, key=values.__getitem__):
            labels.append((name, y := min(self.y(values[name]), floor_y)))
            floor_y = y - apart
        drop = max(-min((y for _, y in labels), default=0), 0)
        return [(name, round(y + drop, 2)) for name, y in labels]

    def _runs(self, points: Sequence[Span], measure: str) -> list[_Run]:
        """A line breaks at a missing value, a long silence or a change of model."""
        groups: list[list[Span]] = [[]]
        for point in points:
            if getattr(point, measure) is None:
                groups.append([])
                continue
            if groups[-1] and not _continues(groups[-1][-1], point):
                groups.append([])
            groups[-1].append(point)
        runs = []
        for group in filter(None, groups):
            run = [(self.x(one.start + (one.end - one.start) / 2), getattr(one, measure)) for one in group]
            runs.append([(self.x(group[0].start), run[0][1]), *run, (self.x(group[-1].end), run[-1][1])])
        return runs


def of_measures(span: Span, points: Sequence[Span], *measures: str, lines: int = 4) -> Chart:
    """The scale takes in zero, every value and most intervals: one sparse point must not flatten the rest."""
    found = [one for point in points for name in measures if (one := getattr(point, name))]
    spared = len(found) // 8
    lows = [0, *(one.value for one in found), *sorted(one.low for one in found)[spared:]]
    highs = [0.2, *(one.value for one in found), *sorted((one.high for one in found), reverse=True)[spared:]]
    low, high = min(lows), max(highs)
    return _scaled(span, low, high, _round_step((high - low) / lines))


def of_shares(span: Span) -> Chart:
    return Chart(span.start, span.end, 0, 1, 0.5)


def of_volumes(span: Span, points: Sequence[Volume]) -> Chart:
    low, high = (
        max([1, *(getattr(point.quotes, side) for point in points)]) for side in ("favor", "against")
    )
    return _scaled(span, -low, high, ceil(_round_step(max((high + low) / 6, 1))))


def latest(points: Sequence[Span], measure: str) -> Estimate | None:
    return next((found for point in reversed(points) if (found := getattr(point, measure))), None)


def _percent(share: float) -> float:
    """Kept within the plot, to two decimals."""
    return 0 if share < 0 else 100 if share > 1 else round(10_000 * share) / 100


def _scaled(span: Span, low: float, high: float, step: float) -> Chart:
    return Chart(span.start, span.end, floor(low / step) * step, ceil(high / step - 1e-9) * step, step)


def _round_step(least: float) -> float:
    unit = 10.0 ** floor(log10(least))
    return next(size * unit for size in (1, 2, 2.5, 5, 10) if size * unit >= least - 1e-9)


def _continues(before: Span, after: Span) -> bool:
    same_model = getattr(before, "model", "") == getattr(after, "model", "")
    return same_model and after.start - before.end <= 2 * (before.end - before.start)


def _round_times(start: datetime, end: datetime) -> list[tuple[datetime, str]]:
    first, last = int(start.timestamp()), int(end.timestamp())
    for step in (HOUR // 4, *(n * HOUR for n in (1, 2, 3, 6, 12)), *(n * DAY for n in (1, 2, 4, 7, 14))):
        if last - first <= step * _MOST_TICKS:
            times = (datetime.fromtimestamp(time, UTC) for time in range(first + -first % step, last, step))
            return [
                (one, f"{one:%H:%M}" if one.hour or one.minute else f"{one.day} {one:%b}") for one in times
            ]
    months = range(start.year * 12 + start.month, end.year * 12 + end.month)
    every = next(n for n in (1, 2, 3, 6, 12, 24, 60, 120, 1_200) if len(months) <= n * _MOST_TICKS)
    firsts = (datetime(month // 12, month % 12 + 1, 1, tzinfo=UTC) for month in months if month % every == 0)
    return [(one, f"{one:%b}" if one.month > 1 else str(one.year)) for one in firsts]
