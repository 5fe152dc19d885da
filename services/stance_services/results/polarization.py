"""Polarization over a period: its course, its totals, the favor matrix and who draws opposition."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from msgspec import Struct

from stance_services.results.period import Period
from stance_services.results.series import Series, read_period
from stance_services.results.snapshot import CommunityRef, LeaderRef, Snapshot
from stance_services.results.tiles import Cells, Tile, join, totals
from stream_stance.signals.correction import correct
from stream_stance.signals.series import Bucket, Estimate
from stream_stance.store.audit import tally
from stream_stance.store.log import read_gaps
from stream_stance.store.models import read_models
from stream_stance.times import DAY, moment

_OPPOSED = 8


class Span(Struct, frozen=True):
    start: datetime
    end: datetime


class Sides(Struct, frozen=True):
    """Quotes by stance."""

    favor: int = 0
    against: int = 0
    unclear: int = 0

    @property
    def total(self) -> int:
        return self.favor + self.against + self.unclear

    @property
    def share_against(self) -> float | None:
        """Of those that take a side."""
        return self.against / (self.favor + self.against) if self.favor or self.against else None


class Point(Span, frozen=True):
    """The measures of one stretch, each with its 95% interval, or null where there is too little data.

    `gap` is `own` less `other`: the shares in favor when quoting one's own community and another.
    `corrected` allows for the model's errors, which are `borrowed` from its test set until audited.
    """

    model: str
    quotes: Sides
    gap: Estimate | None
    corrected: Estimate | None
    borrowed: bool | None
    own: Estimate | None
    other: Estimate | None
    separation: Estimate | None
    repost_modularity: Estimate | None
    stance_modularity: Estimate | None
    agreement: Estimate | None


class Answer(Struct, frozen=True):
    """How the followers of community `source` answer the leaders of community `target`."""

    source: int
    target: int
    favor: int
    against: int
    share: Estimate

    @property
    def quotes(self) -> int:
        return self.favor + self.against


class Opposed(Struct, frozen=True):
    leader: LeaderRef
    quotes: Sides


class Polarization(Span, frozen=True):
    """`whole`, `recent` (the last day) and `matrix` count only the latest model's stances.

    With a `word`, `cut_short` says that the search stopped at its limit, at `start`.
    `opposed` covers the last day if the period reaches the present, and else all of it.
    `communities` are those in the matrix, the busiest first. `gaps` are stretches that were not collected.
    """

    word: str
    cut_short: bool
    step_seconds: int
    points: list[Point]
    whole: Point | None
    recent: Point | None
    communities: list[CommunityRef]
    matrix: list[Answer]
    opposed_since: datetime
    opposed: list[Opposed]
    model_changes: list[datetime]
    gaps: list[Span]


def read_polarization(snapshot: Snapshot, period: Period) -> Polarization:
    series = read_period(snapshot, period)
    period, describe = series.period, _Describer(snapshot, series)
    current, recent = _of_latest_model(series.tiles), _of_latest_model(series.recent)
    whole = join([tile.bucket for tile in current]) if current else None
    matrix = whole.measures.matrix if whole else ()
    volume: Counter[int] = Counter()
    for block in matrix:
        volume.update(dict.fromkeys((block.source, block.target), block.favor + block.against))
    is_now = not period.word and snapshot.now - period.end < DAY
    judged = [tile.bucket for tile in series.tiles if tile.bucket.model]
    return Polarization(
        start=moment(period.start),
        end=moment(period.end),
        word=period.word,
        cut_short=series.cut_short,
        step_seconds=series.width,
        points=[describe(tile.bucket, [tile]) for tile in series.tiles],
        whole=describe(whole, current) if whole else None,
        recent=describe(join([tile.bucket for tile in recent]), recent) if recent else None,
        communities=[snapshot.community(number) for number, _ in volume.most_common()],
        matrix=[Answer(one.source, one.target, one.favor, one.against, one.share) for one in matrix],
        opposed_since=moment(period.tail(DAY).start if is_now else period.start),
        opposed=most_opposed(snapshot, series.recent if is_now else series.tiles),
        model_changes=[moment(new.time) for old, new in pairwise(judged) if new.model != old.model],
        gaps=gaps_between(snapshot, period.start, period.end),
    )


def sides_of(parts: Sequence[Cells]) -> Sides:
    return Sides(*(sum(int(cells[:, column].sum()) for cells in parts) for column in (2, 3, 4)))


def most_opposed(snapshot: Snapshot, tiles: Sequence[Tile]) -> list[Opposed]:
    counts = totals([tile.cells for tile in tiles], 0)
    ranked = sorted((n for n in counts if counts[n][1] and n in snapshot.ids), key=lambda n: -counts[n][1])
    return [Opposed(snapshot.leader(number), Sides(*counts[number])) for number in ranked[:_OPPOSED]]


def gaps_between(snapshot: Snapshot, start: int, end: int) -> list[Span]:
    """The stretches that were not collected, cut to the range, with overlapping ones joined."""
    joined: list[list[int]] = []
    for first, last in read_gaps(snapshot.store, start, end):
        if joined and first <= joined[-1][1]:
            joined[-1][1] = max(joined[-1][1], last)
        else:
            joined.append([first, last])
    return [Span(moment(max(first, start)), moment(min(last, end))) for first, last in joined]


def _of_latest_model(tiles: Sequence[Tile]) -> list[Tile]:
    latest = next((tile.bucket.model for tile in reversed(tiles) if tile.bucket.model), "")
    return [tile for tile in tiles if tile.bucket.model in (latest, "")]


class _Describer:
    def __init__(self, snapshot: Snapshot, series: Series) -> None:
        self._end = series.period.end
        self._borrowed = read_models(snapshot.store)
        models = {tile.bucket.model for tile in (*series.tiles, *series.recent)}
        self._audited = {model: tally(snapshot.labelled, model) for model in models}

    def __call__(self, bucket: Bucket, tiles: Sequence[Tile]) -> Point:
        measures, structure = bucket.measures, bucket.structure
        corrected = correct(measures, self._borrowed.get(bucket.model), self._audited[bucket.model])
        return Point(
            start=moment(bucket.time),
            end=moment(min(bucket.end, self._end)),
            model=bucket.model,
            quotes=sides_of([tile.cells for tile in tiles]),
            gap=measures.gap,
            corrected=corrected.gap if corrected else None,
            borrowed=corrected.borrowed if corrected else None,
            own=measures.own,
            other=measures.other,
            separation=structure.separation,
            repost_modularity=structure.repost_modularity,
            stance_modularity=structure.stance_modularity,
            agreement=structure.agreement,
        )
