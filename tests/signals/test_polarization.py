import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from scipy.sparse import csr_array

from benchmarks.fortnight import START, Fortnight
from benchmarks.polarization import PLAIN, coverage, series, shifts
from stream_stance.classifier import HeldOut
from stream_stance.events import Stance
from stream_stance.observations import JudgedQuote
from stream_stance.signals.buckets import score_bucket
from stream_stance.signals.correction import correct
from stream_stance.signals.polarization import Labels, measure_with_sums
from stream_stance.signals.pooling import coarsen, pool
from stream_stance.signals.series import Cell, Structure
from stream_stance.signals.shifts import drivers
from stream_stance.signals.structure import agreement_with_error, separation
from stream_stance.times import DAY

LABELS = Labels({0: 0, 1: 1}, {follower: follower % 2 for follower in range(100_000)})
RISE = (5, 0.89, 0.245)


def measure(quotes, labels):
    return measure_with_sums(quotes, labels)[0]


def quotes_of(*blocks, posts=None, model="given"):
    """Each block is (followers' community, leader, favor, against). Every quote has its own follower."""
    sides = [
        (community, leader, stance)
        for community, leader, favor, against in blocks
        for stance in [Stance.FAVOR] * favor + [Stance.AGAINST] * against
    ]
    return [
        JudgedQuote(n, 0, 2 * n + community, leader, n // (posts or 1), stance, None, model, "", "", "")
        for n, (community, leader, stance) in enumerate(sides)
    ]


def test_known_answer():
    quotes = quotes_of((0, 0, 80, 20), (0, 1, 30, 70))
    extra = [structs.replace(quotes[0], stance=Stance.UNCLEAR), structs.replace(quotes[0], follower=10**9)]
    found = measure(quotes + extra, LABELS)
    assert found.gap.value == pytest.approx(0.5)
    assert found.gap.error == pytest.approx((0.16 / 100 + 0.21 / 100) ** 0.5, rel=0.03)
    assert [(block.source, block.target, block.share.value) for block in found.matrix] == [
        (0, 0, 0.8),
        (0, 1, 0.3),
    ]
    assert found.cells == (Cell(0, 0, None, 1, 0, 0), Cell(0, 0, 0, 80, 20, 1), Cell(1, 1, 0, 30, 70, 0))


def test_quotes_of_few_posts_say_less():
    blocks = (0, 0, 80, 20), (0, 1, 30, 70)
    assert (
        measure(quotes_of(*blocks, posts=10), LABELS).gap.error
        > 3 * measure(quotes_of(*blocks), LABELS).gap.error
    )


def test_too_little_gives_no_gap_and_unanimity_no_certainty():
    assert measure([], LABELS).gap is None
    assert measure(quotes_of((0, 0, 50, 50), (0, 1, 2, 2)), LABELS).gap is None
    share = measure(quotes_of((0, 0, 10, 0)), LABELS).own
    assert share.low < 0.75 < share.value == share.high == 1


def test_intervals_cover_the_truth():
    worlds = (Fortnight(PLAIN, seed) for seed in range(500, 504))
    tally = sum((coverage(world, series(world)) for world in worlds), Counter())
    for name in ("raw gap", "corrected gap", "favor matrix"):
        assert tally[name, True] >= 0.93 * (tally[name, True] + tally[name, False]) > 400


def test_pooling_is_exact_and_keeps_models_apart():
    first, second = quotes_of((0, 0, 80, 20), (0, 1, 30, 70)), quotes_of((1, 1, 10, 30), (0, 1, 3, 9))
    buckets = [
        score_bucket(n, n + 1, quotes, LABELS, Structure()) for n, quotes in enumerate((first, second))
    ]
    together = measure(first + second, LABELS)
    assert pool(buckets).measures.gap.value == pytest.approx(together.gap.value)
    assert pool(buckets).measures.cells == together.cells
    assert len(coarsen(buckets, DAY)) == 1
    assert len(coarsen([buckets[0], structs.replace(buckets[1], model="new")], DAY)) == 2


def test_a_bucket_counts_one_model_and_notes_gaps():
    quotes = quotes_of((0, 0, 30, 0), model="old") + quotes_of((0, 0, 0, 10), model="new")
    bucket = score_bucket(100, 200, quotes, LABELS, Structure(), [(0, 120), (110, 130), (190, 900)])
    assert (bucket.model, bucket.set_aside, bucket.measures.own.value, bucket.collected) == (
        "old",
        10,
        1,
        0.6,
    )


def test_correction_undoes_even_errors():
    measures = measure(quotes_of((0, 0, 780, 220), (0, 1, 290, 710)), LABELS)  # 0.9 and 0.2, at 15% error
    large, small = (correct(measures, HeldOut("", 17 * n, 20 * n, 17 * n, 20 * n)) for n in (100, 1))
    assert large.gap.value == pytest.approx(0.7)
    assert large.borrowed
    assert small.gap.error > 3 * large.gap.error
    assert correct(measures, None) is None
    assert correct(measures, HeldOut("", 50, 100, 52, 100)) is None


def test_an_audit_removes_a_gap_that_the_model_made():
    # Everyone is half in favor, but the model misreads four in ten of community 1's favorable quotes.
    measures = measure(quotes_of((0, 0, 500, 500), (1, 0, 300, 700)), LABELS)
    perfect, biased = HeldOut("", 100, 100, 100, 100), HeldOut("", 60, 100, 100, 100)
    assert correct(measures, perfect).gap.value == pytest.approx(0.2)
    audited = correct(measures, perfect, {0: perfect, 1: biased})
    assert (audited.gap.value, audited.borrowed) == (pytest.approx(0), False)
    assert correct(measures, perfect, {0: perfect, 1: HeldOut("", 3, 5, 5, 5)}).borrowed


@pytest.mark.parametrize(("loyal", "expected"), [(0, 0), (0.5, 0.5), (1, 1)])
def test_separation_is_the_share_of_followers_who_never_cross(loyal, expected):
    chance, links = random.Random(0), np.zeros((3_000, 21))
    for row in links:
        side = chance.randrange(2)
        row[
            chance.sample(range(side, 20, 2) if chance.random() < loyal else range(21), chance.randint(1, 5))
        ] = 3
    found = separation(csr_array(links), np.array([0, 1] * 10 + [-1]))
    assert found.low <= expected <= found.high
    assert found.error < 0.02
    assert separation(csr_array(links), np.zeros(21, int)) is None


def test_agreement_is_less_certain_with_few_leaders():
    first, second = np.array([0] * 5 + [1] * 5), np.array([0] * 4 + [1] * 6)
    few, many = agreement_with_error(first, second), agreement_with_error(first.repeat(20), second.repeat(20))
    assert few.error > 3 * many.error
    assert agreement_with_error(first, first).value == 1


def test_drivers_name_who_changed():
    before = measure(quotes_of((0, 0, 80, 20), (1, 1, 80, 20), (0, 1, 50, 50), (1, 0, 50, 50)), LABELS)
    after = measure(quotes_of((0, 0, 80, 20), (1, 1, 80, 20), (0, 1, 10, 90), (1, 0, 50, 50)), LABELS)
    communities, leaders = drivers(before, after)
    assert [(part.number, part.change) for part in communities] == [(0, pytest.approx(0.2))]
    assert [(part.number, part.change) for part in leaders] == [(1, pytest.approx(0.2))]


@pytest.fixture(scope="module")
def risen():
    return series(Fortnight(replace(PLAIN, days=10, shift=RISE), 501))


def test_a_shift_is_reported_once_within_a_day(risen):
    (alert,) = shifts(risen)
    assert 0 < alert.time - (START + RISE[0] * DAY) <= DAY
    assert (alert.leader, alert.finding.rising, alert.firing) == (None, True, False)
    assert alert.finding.after.value - alert.finding.before.value == pytest.approx(0.2, abs=0.08)


def after_the_rise(buckets, change):
    return [change(bucket) if bucket.time >= START + RISE[0] * DAY else bucket for bucket in buckets]


def test_a_new_model_is_no_shift(risen):
    assert shifts(after_the_rise(risen, lambda bucket: structs.replace(bucket, model="new"))) == []


def test_partly_collected_buckets_are_no_shift(risen):
    assert shifts(after_the_rise(risen, lambda bucket: structs.replace(bucket, collected=0.5))) == []


def test_redrawn_communities_are_no_shift(risen):
    def redrawn(bucket):
        cells = tuple(
            structs.replace(cell, leader_community=cell.leader % 2) for cell in bucket.measures.cells
        )
        return structs.replace(bucket, measures=structs.replace(bucket.measures, cells=cells))

    assert shifts(after_the_rise(risen, redrawn)) == []


def test_a_steady_fortnight_with_pile_ons():
    assert len(shifts(series(Fortnight(replace(PLAIN, traps=True, pile_ons=4), 502)))) <= 1
