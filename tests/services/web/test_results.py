"""The arithmetic under the pages."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from msgspec.structs import replace

from stance_services.results.leaders import Share
from stance_services.results.polarization import Span
from stance_services.results.posts import link_to
from stance_services.results.series import mentions
from stance_services.results.shares import share_of
from stance_services.results.tiles import WEEK, Tiles, totals
from stance_services.web import charts
from stream_stance.signals.series import Bucket, Cell, Estimate, Measures
from stream_stance.store.series import queue_buckets
from stream_stance.times import DAY, HOUR

MONDAY = 1_772_409_600


def bucket(number, favor=1):
    cells = Cell(300, 0, None, favor, 2, 0), Cell(1, 0, 70_000, 0, 0, 1)
    start = MONDAY + number * 6 * HOUR
    return Bucket(time=start, end=start + 6 * HOUR, model="m", measures=Measures(cells=cells))


def test_tiles_add_up_and_follow_the_open_bucket(store):
    queue_buckets(store.redis, map(bucket, range(40)))
    tiles, end = Tiles(store), MONDAY + 10 * DAY - HOUR
    found = tiles.between(MONDAY + DAY, end, WEEK, end)
    assert [tile.bucket.time for tile in found] == [MONDAY + DAY, MONDAY + WEEK]
    assert totals([tile.cells for tile in found], 0) == {300: (36, 72, 0), 1: (0, 0, 36)}
    assert totals([tile.cells for tile in found], 1) == {-1: (36, 72, 0), 70_000: (0, 0, 36)}
    queue_buckets(store.redis, [replace(bucket(38), model="new"), replace(bucket(39, favor=5), model="")])
    again = tiles.between(MONDAY + DAY, end, WEEK, end)
    assert again[0] is found[0]
    assert [tile.bucket.model for tile in again] == ["m", "m", "new"]
    assert totals([again[2].cells], 0)[300] == (6, 4, 0)


def test_shares_are_wilsons_and_cover_when_stretches_differ():
    found = share_of([(8, 10), (0, 0)])
    assert (found.value, found.low, found.high) == pytest.approx((0.8, 0.4902, 0.9433), abs=1e-4)
    assert share_of([(0, 0)]) is None
    rng = np.random.default_rng(0)
    sizes = rng.integers(5, 60, (500, 12))
    hits = rng.binomial(sizes, rng.beta(3, 2, sizes.shape))
    shares = [share_of(list(zip(*row, strict=True))) for row in zip(hits, sizes, strict=True)]
    assert np.mean([share.low <= 0.6 <= share.high for share in shares]) >= 0.93


@pytest.mark.parametrize(
    ("text", "word", "found"),
    [
        ("Più #Sanità.", "sanita", True),
        ("la sanità", "#sanità", False),
        ("tassello", "tasse", False),
        ("green\ndeal now", "Green Deal", True),
        ("増税に反対", "増税", True),
        ("a+b", ".*", False),
    ],
)
def test_words_are_matched_whole(text, word, found):
    assert mentions(text, word) is found


def test_links_are_made_only_for_known_platforms():
    tweet, posted = "1212092628029698048", 1_577_820_376
    assert link_to("1212092627178287104", tweet, posted) == "https://x.com/i/status/1212092627178287104"
    assert link_to(tweet, tweet, posted + 30 * DAY) is None
    assert (
        link_to("at://did:plc:a/app.bsky.feed.post/3k", "", 0) == "https://bsky.app/profile/did:plc:a/post/3k"
    )
    assert link_to("javascript:alert(1)", "1", 0) is None


def test_a_line_breaks_where_nothing_was_measured():
    days = [datetime(2026, 3, 1, tzinfo=UTC) + timedelta(days=n) for n in range(5)]
    values = [0.25, 0.75, None, 1]
    points = [Share(days[n], days[n + 1], v and Estimate(v, 0, 1, 0)) for n, v in enumerate(values)]
    chart = charts.of_shares(Span(days[0], days[4]))
    assert chart.line(points, "share") == (
        "M0.0,75.0L12.5,75.0L37.5,25.0L50.0,25.0M75.0,0.0L87.5,0.0L100.0,0.0"
    )
    assert chart.ticks()[1] == (25, "2 Mar")
    years = charts.of_shares(Span(datetime(2018, 1, 1, tzinfo=UTC), datetime(2023, 1, 1, tzinfo=UTC)))
    assert [label for _, label in years.ticks()] == ["2019", "2020", "2021", "2022"]
