"""A period's tiles: the stored series or, for a word, one made afresh from the stored quotes."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from stance_services.results.audiences import labels_at
from stance_services.results.period import Period
from stance_services.results.snapshot import Snapshot
from stance_services.results.tiles import WIDTHS, Tile, cut, tile_of
from stream_stance.observations import JudgedQuote
from stream_stance.signals.buckets import score_bucket
from stream_stance.signals.series import Structure
from stream_stance.store.quotes import read_claims
from stream_stance.store.recent import affordable_start, quotes_in_parts
from stream_stance.times import DAY, HOUR

SEARCH_LIMIT = 100_000  # quotes that the word filter reads

_MOST_POINTS = {DAY: 200} | dict.fromkeys(WIDTHS[5:], 160)
_USUAL_POINTS = 60
_FEWEST_POINTS = 12
_NOISY = 0.2  # a gap's standard error
_WORD = re.compile(r"\w")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # Thai, Lao, Japanese, Chinese
_ACCENTS = re.compile("[\u0300-\u036f]")


class Series(NamedTuple):
    """`period` starts later than was asked if a search reached its limit. `recent` is its last day."""

    period: Period
    width: int
    tiles: list[Tile]
    recent: list[Tile]
    cut_short: bool = False


def read_period(snapshot: Snapshot, period: Period) -> Series:
    if period.word:
        return snapshot.scan(period, lambda: _search(snapshot, period))
    analysed, day = snapshot.progress.until or 0, period.tail(DAY)
    width, tiles = _readable(
        period, lambda width: snapshot.tiles.between(period.start, period.end, width, analysed)
    )
    return Series(period, width, tiles, snapshot.tiles.between(day.start, day.end, period.step, analysed))


def mentions(text: str, word: str) -> bool:
    """Whether `text` has the word or phrase, whatever its case and accents. A word also finds its hashtag.

    >>> mentions("La #Sanità", "sanita"), mentions("La sanità", "#sanità"), mentions("tassello", "tasse")
    (True, False, False)
    """
    text, word = _fold(text), _fold(word)
    if word not in text:
        return False
    if _UNSPACED.search(word) or not _WORD.search(word):
        return True
    return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text))


def _fold(text: str) -> str:
    return " ".join(_ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())).split())


def _readable(period: Period, make: Callable[[int], list[Tile]]) -> tuple[int, list[Tile]]:
    """The finest tiles that fit on a chart; coarser ones where many hold too few quotes to mean much."""
    usable = sorted({period.step, *(width for width in WIDTHS if width % period.step == 0)})
    length = period.end - period.start
    fitting = [width for width in usable if length <= width * _MOST_POINTS.get(width, _USUAL_POINTS)]
    width, *coarser = fitting or usable[-1:]
    tiles = make(width)
    for wider in coarser:
        gaps = [tile.bucket.measures.gap for tile in tiles if tile.bucket.measures.matrix]
        noisy = sum(gap is None or gap.error > _NOISY for gap in gaps)
        fewest = _FEWEST_POINTS if 2 * noisy < len(gaps) else _FEWEST_POINTS // 3
        if noisy <= len(gaps) / 8 or length < fewest * wider:
            break
        width, tiles = wider, make(wider)
    return width, tiles


def _search(snapshot: Snapshot, asked: Period) -> tuple[Series, int]:
    store = snapshot.store
    period = asked._replace(start=affordable_start(store, asked.start, asked.end, SEARCH_LIMIT))
    matching: dict[int, bool] = {}
    found: list[JudgedQuote] = []
    read = 0
    for quotes in quotes_in_parts(store, period.start, period.end):
        new = {quote.claim for quote in quotes} - matching.keys()
        texts = read_claims(store, new)
        matching |= {claim: mentions(texts.get(claim, ""), period.word) for claim in new}
        found += (quote for quote in quotes if matching[quote.claim])
        read += len(quotes)
    labels = labels_at(snapshot, period.end, found)

    def score(part: Period, width: int) -> list[Tile]:
        tiles = []
        for start, end in cut(part.start, part.end, width):
            first, last = (bisect_left(found, time, key=attrgetter("time")) for time in (start, end))
            if first < last:
                tiles.append(tile_of([score_bucket(start, end, found[first:last], labels, Structure())]))
        return tiles

    width, tiles = _readable(period, partial(score, period))
    work = min(read + (period.end - period.start) // HOUR, SEARCH_LIMIT)  # visiting an hour costs too
    return Series(period, width, tiles, score(period.tail(DAY), DAY), period.start > asked.start), work
