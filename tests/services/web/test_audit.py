import pytest

from stance_services.results.audit import give_label, read_audit
from stance_services.results.snapshot import Results
from stream_stance.classifier import HeldOut
from stream_stance.events import Stance
from stream_stance.formats.pairs import read_pairs
from stream_stance.store.audit import audit_counts, drop_orphans, read_labels
from stream_stance.store.erasure import erase_marked, mark_forgotten
from stream_stance.store.keys import PREFIX, id_hash, to_bytes, to_number
from stream_stance.store.models import record_model
from stream_stance.store.retention import age_out
from stream_stance.times import HOUR
from tests.builders import delete, feed, pipeline_for
from tests.services.web.week import quotes, world


def label_truly(store, count):
    """Labels what the audit offers with the stance that was meant. Returns each (quote, label)."""
    by_key = {to_number(id_hash(quote.id)): quote for quote in quotes()}
    results, given = Results(store), []
    for number in range(count):
        reference = read_audit(snapshot := results.now()).question.quote
        quote = by_key[int(reference.partition("-")[2], 16)]
        meant = world().said[int(quote.id.rpartition("/q")[2])].meant
        give_label(snapshot, reference, meant, number)
        given.append((quote, meant))
    return given


def test_an_audit_measures_the_errors_and_replaces_the_borrowed_ones(week, serve, tmp_path):
    record_model(week, "given", HeldOut("a flawless test", 100, 100, 100, 100))
    site = serve(week)
    before = site.get("/api/polarization").json()["whole"]
    assert before["borrowed"]
    assert before["corrected"]["value"] == pytest.approx(before["gap"]["value"])
    assert site.get("/api/audit").json()["question"].keys() == {"quote", "claim", "text"}

    given = label_truly(week, 100)
    assert len({quote.id for quote, _ in given}) == 100
    decided = [(quote.stance, meant) for quote, meant in given if Stance.UNCLEAR not in (quote.stance, meant)]
    tallies = audit_counts(week, "given").values()
    assert [tally.labelled for tally in tallies] == [50, 50]
    assert sum(t.favor_right for t in tallies) == decided.count((Stance.FAVOR, Stance.FAVOR))
    assert sum(t.against_decided - t.against_right for t in tallies) == decided.count(
        (Stance.FAVOR, Stance.AGAINST)
    )
    assert not audit_counts(week, "another model")
    for community in site.get("/api/audit").json()["communities"]:
        assert community["enough"]
        assert community["error"]["low"] < world().scenario.noise < community["error"]["high"]

    after = site.get("/api/polarization").json()["whole"]
    assert not after["borrowed"]
    assert after["corrected"]["value"] > 1.15 * after["gap"]["value"]
    (tmp_path / "labels.jsonl").write_bytes(site.get("/api/audit/labels.jsonl").content)
    assert [(pair.claim, pair.text, pair.label) for pair in read_pairs(tmp_path / "labels.jsonl")] == [
        (quote.ref_text, quote.text, meant) for quote, meant in given
    ]


def test_labels_go_with_their_quotes(week):
    deleted = label_truly(week, 12)[0][0]
    feed(pipeline_for(week, [f"leader{n}" for n in range(10)]), delete(deleted.id, deleted.author))
    assert len(read_labels(week)) == 11
    drop_orphans(week)
    assert week.redis.hlen(PREFIX + "audit") == 11

    forgotten = read_labels(week)[0][0].follower
    kept = [quote for quote, _ in read_labels(week) if quote.follower != forgotten]
    mark_forgotten(week, [to_bytes(forgotten)])
    erase_marked(week)
    assert week.redis.hlen(PREFIX + "audit") == len(kept)

    cutoff = (min(quote.time for quote in kept) // HOUR + 1) * HOUR
    age_out(week, cutoff)
    assert week.redis.hlen(PREFIX + "audit") == sum(quote.time >= cutoff for quote in kept)
