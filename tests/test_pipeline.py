"""The counting rules, on a real server."""

from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_stance.errors import Conflict
from stream_stance.events import Account, Batch, Claim, Delete, Gap, Position, Quote, Repost, Stance
from stream_stance.pipeline import Pipeline
from stream_stance.store import keys
from stream_stance.store.log import read_gaps
from stream_stance.store.quotes import read_claims, read_quotes
from stream_stance.store.status import read_counts
from stream_stance.store.weights import edges_between
from stream_stance.store.writer import read_position
from tests.builders import (
    START,
    KeywordJudge,
    delete,
    feed,
    moment,
    pipeline_for,
    post,
    quote,
    repost,
    weights,
)

FOREVER = 1 << 32


def claim_text(store, post_id):
    return read_claims(store, [number := keys.to_number(keys.id_hash(post_id))]).get(number)


def test_only_answers_to_another_account_that_leads_count(store):
    feed(
        pipeline_for(store),
        repost("1", "fan", "ada"),
        repost("2", "bo", "ada"),
        repost("3", "ada", "ada"),
        repost("4", "fan", "stranger"),
        quote("5", "fan", "ada", "yes"),
        quote("6", "fan", "bo", "no"),
        quote("7", "bo", "bo", "yes"),
        post("8", "ada"),
        post("9", "stranger"),
    )
    assert weights(store) == {
        ("fan", "ada"): (1, 1, 0, 0),
        ("bo", "ada"): (1, 0, 0, 0),
        ("fan", "bo"): (0, 0, 1, 0),
    }
    counts = read_counts(store)
    assert (counts.read, counts.applied, counts.not_about_leader) == (9, 5, 4)


def test_long_numeric_ids_stay_apart(store):
    feed(
        pipeline_for(store),
        *(repost(f"130753065451983257{n}", f"900719925474099{n}0", "ada") for n in range(10)),
    )
    assert weights(store) == {(f"900719925474099{n}0", "ada"): (1, 0, 0, 0) for n in range(10)}


def test_the_model_is_asked_once_and_never_about_a_given_stance(store):
    judge = KeywordJudge()
    pipeline = pipeline_for(store, judge=judge)
    events = quote("1", "fan", "ada", "yes"), quote("2", "fan", "ada", "yes", stance=Stance.AGAINST)
    feed(pipeline, *events, *events)
    feed(pipeline, *events)
    assert judge.asked == [("a claim", "yes")]
    assert weights(store) == {("fan", "ada"): (0, 1, 1, 0)}
    assert {q.id: q.model for q in read_quotes(store, 0, FOREVER)} == {"1": "keywords", "2": "given"}


@pytest.mark.parametrize(
    "bringer",
    [
        post("p", "ada"),
        Claim(id="p", author="ada", text="a claim"),
        quote("1", "fan", "ada", "no"),
        quote("p", "ada", "stranger", "a claim", ref_id="elsewhere"),
    ],
    ids=["post", "context", "duplicate", "the leader's own quote"],
)
def test_a_quote_is_unclear_until_its_claim_comes(store, bringer):
    pipeline = pipeline_for(store)
    feed(pipeline, quote("1", "fan", "ada", "no", ref_text=None))
    assert weights(store) == {("fan", "ada"): (0, 0, 0, 1)}
    assert read_counts(store).awaiting_claim == 1
    feed(pipeline, bringer)
    assert weights(store) == {("fan", "ada"): (0, 0, 1, 0)}
    assert read_counts(store).awaiting_claim == 0


def test_a_claim_that_lands_while_the_model_is_busy_is_not_missed(store):
    other = pipeline_for(store)

    class Interrupted(KeywordJudge):
        def judge(self, pairs):
            feed(other, post("p", "ada"))
            return super().judge(pairs)

    feed(pipeline_for(store, judge=Interrupted()), quote("1", "fan", "ada", "no", ref_text=None))
    assert weights(store) == {("fan", "ada"): (0, 0, 1, 0)}


def test_the_queue_of_late_quotes_outlives_its_process(store):
    pipeline = pipeline_for(store)
    feed(Pipeline(store, pipeline.roster, None), quote("1", "fan", "ada", "no"))
    assert weights(store) == {("fan", "ada"): (0, 0, 0, 1)}
    pipeline.judge_late_quotes()
    assert weights(store) == {("fan", "ada"): (0, 0, 1, 0)}


def test_a_wordless_quote_waits_for_nothing(store):
    feed(pipeline_for(store), quote("1", "fan", "ada", "@bo https://example.org/x", ref_text=None))
    assert weights(store) == {("fan", "ada"): (0, 0, 0, 1)}
    assert read_counts(store).awaiting_claim == 0


def test_deleting_a_claim_erases_its_text_and_keeps_the_stances(store):
    pipeline = pipeline_for(store)
    feed(pipeline, post("p", "ada"), quote("1", "fan", "ada", "no", ref_text=None), delete("p"))
    feed(
        pipeline,
        post("p", "ada"),
        quote("2", "fan", "ada", "no", ref_text=None),
        quote("3", "fan", "ada", "yes"),
    )
    assert claim_text(store, "p") is None
    assert weights(store) == {("fan", "ada"): (0, 1, 1, 1)}


def test_a_post_replaces_a_shortened_copy_of_itself(store):
    pipeline = pipeline_for(store)
    copy = quote("1", "fan", "ada", ref_text="a long…")
    feed(pipeline, copy, post("p", "ada", "a long claim"))
    feed(pipeline, copy)
    assert claim_text(store, "p") == "a long claim"


def test_deleting_an_edited_post_erases_every_version(store):
    feed(pipeline_for(store), post("1", "ada", "first"), post("2", "ada", "second", replaces="1"))
    assert (claim_text(store, "1"), read_counts(store).posts) == ("first", 1)
    feed(pipeline_for(store), delete("2"))
    assert (claim_text(store, "1"), claim_text(store, "2"), read_counts(store).posts) == (None, None, 0)


def test_adding_then_deleting_leaves_no_trace_of_the_follower(store):
    pipeline = pipeline_for(store)
    feed(pipeline, repost("1", "fan", "ada"), quote("2", "fan", "ada", "no way", ref_text=None))
    feed(pipeline, delete("1"), delete("2"))
    for pattern in (keys.WEIGHTS + "*", keys.QUOTES + "*", keys.WAITING + "*", keys.READY):
        assert store.redis.keys(pattern) == []
    counts = read_counts(store)
    assert (counts.reposts, sum(counts.quotes.values()), counts.awaiting_claim) == (0, 0, 0)


def test_a_position_moves_with_its_batch_and_only_from_where_it_was(store):
    pipeline = pipeline_for(store)
    batch = Batch(events=[repost("1", "fan", "ada")], positions=[Position("source", "", "1")])
    pipeline.process(batch)
    assert pipeline.process(batch) == {}
    with pytest.raises(Conflict):
        pipeline.process(Batch(events=[repost("2", "fan", "ada")], positions=[Position("source", "5", "6")]))
    assert (read_position(store, "source"), read_counts(store).read) == ("1", 1)


def test_a_suspended_accounts_words_are_hidden_until_it_is_back(store):
    pipeline = pipeline_for(store)
    feed(pipeline, quote("1", "fan", "ada", "no"), Account(author="fan", time=moment(10), status="suspended"))
    feed(pipeline, Account(author="fan", time=moment(5), status="active"))
    assert [q.text for q in read_quotes(store, 0, FOREVER)] == [""]
    feed(pipeline, Account(author="fan", time=moment(20), status="active"))
    assert [q.text for q in read_quotes(store, 0, FOREVER)] == ["no"]


def test_a_gap_is_recorded_once(store):
    gap = Gap(time=moment(0), until=moment(90))
    feed(pipeline_for(store), gap, gap)
    assert read_gaps(store) == [(START, START + 90)]
    assert read_gaps(store, START + 90) == []


@st.composite
def histories(draw):
    """Distinct events: reposts, quotes with and without their claim, chains of edits, and deletes."""
    accounts, leaders = (
        st.sampled_from(["ada", "bo", "fan", "foe"]),
        st.sampled_from(["ada", "bo", "stranger"]),
    )
    times = st.integers(0, 20_000)
    events = [post(f"p-{leader}", leader) for leader in draw(st.sets(leaders))]
    for number in range(draw(st.integers(1, 12))):
        author, leader = draw(accounts), draw(leaders)
        if draw(st.booleans()):
            events.append(repost(f"r{number}", author, leader, draw(times)))
            continue
        for version in range(draw(st.integers(1, 3))):
            text, claim = (
                draw(st.sampled_from(["yes", "no", "hm"])),
                draw(st.sampled_from([None, None, "a claim"])),
            )
            earlier = f"q{number}.{version - 1}" if version else None
            events.append(
                quote(
                    f"q{number}.{version}",
                    author,
                    leader,
                    text,
                    draw(times),
                    f"p-{leader}",
                    claim,
                    replaces=earlier,
                )
            )
    answers = [event.id for event in events if not event.id.startswith("p-")]
    return events + [
        delete(id) for id in draw(st.sets(st.sampled_from([*answers, "never-seen"]), max_size=4))
    ]


def count_by_hand(events):
    deleted = {event.id.split(".")[0] for event in events if isinstance(event, Delete)}
    quotes = [event for event in events if isinstance(event, Quote)]
    replaced = {event.replaces for event in quotes}
    claims = {event.id for event in events} | {event.ref_id for event in quotes if event.ref_text}
    counts = defaultdict(lambda: [0, 0, 0, 0])
    for event in events:
        if not isinstance(event, Repost | Quote) or event.ref_author in ("stranger", event.author):
            continue
        if event.id.split(".")[0] in deleted or event.id in replaced:
            continue
        if isinstance(event, Repost):
            column = 0
        else:
            column = {"yes": 1, "no": 2, "hm": 3}[event.text] if event.ref_id in claims else 3
        counts[event.author, event.ref_author][column] += 1
    return {pair: tuple(row) for pair, row in counts.items()}


@given(histories(), st.randoms(use_true_random=False))
def test_weights_ignore_order_repeats_and_batching(new_store, events, random):
    store = new_store()
    pipeline = pipeline_for(store)
    stream = events + random.choices(events, k=random.randrange(len(events) + 1))
    random.shuffle(stream)
    size = random.randint(1, len(stream))
    for start in range(0, len(stream), size):
        feed(pipeline, *stream[start : start + size])

    expected = count_by_hand(events)
    assert weights(store) == expected
    from_log = edges_between(store, 0, FOREVER, identify=True)
    assert {(e.follower, e.leader): (e.reposts, e.favor, e.against, e.unclear) for e in from_log} == expected
    counts = read_counts(store)
    assert counts.read == len(stream)
    totals = [sum(row[column] for row in expected.values()) for column in range(4)]
    assert [counts.reposts, *counts.quotes.values()] == totals
    assert len(read_quotes(store, 0, FOREVER)) == sum(totals[1:])


def test_a_self_repost_is_known_when_it_names_its_target_by_handle(store):
    own = post("p", "11", handle="Ada")
    feed(pipeline_for(store), own, repost("1", "11", "@Ada"), repost("2", "22", "@Ada"))
    assert weights(store) == {("22", "11"): (1, 0, 0, 0)}
