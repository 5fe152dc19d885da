import re
from collections import Counter, defaultdict
from itertools import chain, combinations, pairwise
from pathlib import Path

import pytest

from stance_services.demo import story
from stance_services.demo.cast import Cast, bloc
from stance_services.demo.debate import Debate
from stance_services.demo.texts import Texts
from stream_stance.events import Post, Quote, Repost, Stance
from stream_stance.times import DAY, HOUR

START = 20_000 * DAY
CORPUS = Path(__file__).parents[2] / "offline" / "corpus"


@pytest.fixture(scope="module")
def debate():
    return Debate(0, START)


@pytest.fixture(scope="module")
def events(debate):
    return debate.between(START, START + story.DAYS * DAY)


@pytest.fixture(scope="module")
def quotes(events):
    return [event for event in events if isinstance(event, Quote)]


def at(event):
    return int(event.time.timestamp()) - START


def words(text):
    return tuple(re.findall(r"\w+", text.lower()))


def alike(one, other):
    one, other = set(words(one.text)), set(words(other.text))
    return min(len(one), len(other)) >= 8 and len(one & other) >= 0.7 * len(one | other)


def favor_share(debate, quotes):
    return sum(debate.meant(quote) == Stance.FAVOR for quote in quotes) / len(quotes)


def sentences(texts):
    """The claims, and the responses that can make up a quote alone."""
    sides = [*chain(*texts.topics), texts.gaffe]
    claims = {claim for side in sides for claim in side.claims}
    responses = {line for side in sides for line in chain(*side.arguments.values())}
    return claims, responses.union(texts.scripts, *(part.remarks for part in texts.reactions.values()))


def test_the_seed_fixes_the_debate_however_it_is_cut(events):
    again = Debate(0, START)
    cuts = [0, 1_234, DAY, DAY + 7, 2 * DAY]
    pieces = [again.between(START + after, START + before) for after, before in pairwise(cuts)]
    assert list(chain(*pieces)) == [event for event in events if at(event) < 2 * DAY]
    other = Debate(1, START).between(START, START + DAY)
    assert [event.author for event in other[:50]] != [event.author for event in events[:50]]


def test_events_are_ordered_distinct_and_answer_earlier_posts(events, quotes):
    assert len({event.id for event in events}) == len(events)
    assert [at(event) for event in events] == sorted(map(at, events))
    posts = {}
    for event in events:
        if isinstance(event, Post):
            posts[event.id] = event.author
        else:
            assert posts[event.ref_id] == event.ref_author
    assert all(quote.stance is None for quote in quotes)
    assert 7_000 < len(quotes) < 10_000


def test_activity_is_heavy_tailed_and_follows_the_day(events):
    reposts = [event for event in events if isinstance(event, Repost)]
    counts = sorted(Counter(repost.author for repost in reposts).values(), reverse=True)
    assert sum(counts[: len(counts) // 10]) > 0.3 * len(reposts)
    hours = Counter(at(repost) % DAY // HOUR for repost in reposts)
    assert hours[19] > 4 * hours[2]


def test_the_viral_post_is_well_received_and_the_pile_on_is_hostile(debate, events, quotes):
    def answers(leader, burst):
        post = next(event for event in events if (event.author, at(event)) == (leader.id, burst.at))
        return [quote for quote in quotes if quote.ref_id == post.id]

    usual = favor_share(debate, [quote for quote in quotes if at(quote) < story.VIRAL.at])
    assert favor_share(debate, answers(debate.cast.viral, story.VIRAL)) > usual
    assert favor_share(debate, answers(debate.cast.piled_on, story.PILE_ON)) < 0.2


def test_the_gap_between_blocs_widens(debate, quotes):
    blocs = {leader.id: bloc(leader) for leader in debate.cast.leaders}

    def gap(day):
        groups = defaultdict(list)
        for quote in quotes:
            if at(quote) // DAY == day:
                groups[debate.cast.bloc_of(quote.author) == blocs[quote.ref_author]].append(quote)
        return favor_share(debate, groups[True]) - favor_share(debate, groups[False])

    assert gap(story.DAYS - 1) > gap(2) + 0.3


def test_only_the_campaign_copies_text(debate, quotes):
    by_leader = defaultdict(list)
    for quote in quotes:
        by_leader[quote.ref_author, at(quote) // (6 * HOUR)].append(quote)
    copies = Counter()
    for group in by_leader.values():
        copies.update(chain(*(pair for pair in combinations(group, 2) if alike(*pair))))
    in_families = {quote.author for quote, others in copies.items() if others >= 2}
    assert in_families <= set(debate.cast.campaigners)
    assert len(in_families) >= 0.9 * len(debate.cast.campaigners)
    assert sum(others == 1 for others in copies.values()) < 0.01 * len(quotes)


def test_the_campaign_strikes_together_again_and_again(debate, quotes):
    for strike in story.STRIKES:
        during = [quote for quote in quotes if 0 <= at(quote) - strike.at < story.STRIKE_LENGTH]
        authors = {quote.author for quote in during if quote.ref_author == debate.cast.attacked.id}
        assert len(authors & set(debate.cast.campaigners)) >= 0.8 * len(debate.cast.campaigners)


def test_no_bloc_has_a_fixed_part():
    casts = [Cast(seed) for seed in range(16)]
    assert {bloc(cast.attacked) for cast in casts} == set(casts[0].blocs)
    assert {cast.bloc_of(cast.campaigners[0]) for cast in casts} == set(casts[0].blocs)
    make_up = Counter((bloc(leader), leader.kind, leader.reliability) for leader in casts[0].leaders)
    assert len({(kind, reliability, count) for (_, kind, reliability), count in make_up.items()}) == 3


def test_both_sides_have_as_many_texts():
    texts = Texts()
    for one, other in texts.topics:
        assert len(one.claims) == len(other.claims) > 0
        assert len(one.arguments[Stance.FAVOR]) == len(one.arguments[Stance.AGAINST]) > 0
    favor, against = texts.reactions.values()
    assert list(map(len, favor)) == list(map(len, against))
    claims, responses = sentences(texts)
    assert len(claims) >= 200
    assert len(responses.union(*favor, *against)) >= 1_000


def test_no_text_is_in_the_training_data(quotes):
    trained = set()
    for path in CORPUS.rglob("*.txt"):
        for line in path.read_text(encoding="utf-8").splitlines():
            trained.update(map(words, [line, *re.split(r"(?<=[.!?]) ", line)]))
    assert len(trained) > 1_000
    claims, responses = sentences(Texts())
    ours = claims | responses | {quote.text for quote in quotes if len(words(quote.text)) > 4}
    assert sorted(text for text in ours if words(text) in trained) == []
