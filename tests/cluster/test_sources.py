"""What goes in: `ingest`, other people's topics, and a secured broker."""

import json
import re

import msgspec
import pytest

from stream_stance.store.progress import read_progress
from stream_stance.store.status import read_counts
from stream_stance.times import HOUR, PANE
from tests.builders import START, post, quote, repost, weights, write_events
from tests.cluster.rig import COMMAND, PASSWORD, until
from tests.cluster.traffic import assert_counted_once, expected_weights, traffic

pytestmark = pytest.mark.cluster

encode = msgspec.json.encode


def test_ingest_resumes_after_a_kill_and_picks_the_roster(rig):
    events = traffic(100_000)
    write_events(rig.folder / "events", events)
    killed = rig.start(*COMMAND, "ingest", "events")
    until(lambda: rig.kafka.survey([rig.topics.state])[rig.topics.state, 1].end >= 5, pause=0.01)
    killed.kill()
    assert "Sent" in rig.run("ingest", "events")
    assert "1 of 1 files had been sent already" in rig.run("ingest", "events")
    rig.worker()
    rig.settle()
    assert weights(rig.store) == expected_weights(events)
    counts = read_counts(rig.store)
    assert counts.applied == len(events)
    assert counts.duplicate < 3_000  # one batch at most

    assert "never mixed with real data" in rig.run("ingest", "demo", "--once", status=1)


def test_a_live_source_stops_cleanly_and_resumes(rig):
    live = rig.start(*COMMAND, "ingest", "demo")
    until(lambda: rig.kafka.survey([rig.topics.state])[rig.topics.state, 1].end >= 5)
    live.stop()
    first, second, third = (
        int(re.findall(r"Sent ([\d,]+) events", said)[-1].replace(",", ""))
        for said in (live.said, rig.run("ingest", "demo", "--once"), rig.run("ingest", "demo", "--once"))
    )
    assert (first > 0, second > 0, third) == (True, True, 0)


def test_a_new_roster_reaches_running_workers_and_handles_are_bound_first(rig):
    rig.worker()
    before = [repost(f"r{number}", "f1", "77", at=number) for number in range(5_000)]
    named = msgspec.structs.replace(repost("named", "f2", "77", at=6_000), ref_handle="Di")
    first = msgspec.structs.replace(repost("first", "f3", "ada"), handle="three")
    write_events(rig.folder / "events", [first, *before, named])
    rig.run("ingest", "events", "--leaders", "roster.csv")
    rig.settle()
    assert weights(rig.store) == {("f3", "ada"): (1, 0, 0, 0)}
    (rig.folder / "more.csv").write_text("id\nada\n@di\n")
    rig.run("ingest", "events", "--leaders", "more.csv")
    rig.settle()
    assert {edge: n[0] for edge, n in weights(rig.store).items()} == {
        ("f3", "ada"): 1,
        ("f1", "77"): 5_000,
        ("f2", "77"): 1,
    }


def test_an_existing_topic_in_many_shapes_with_transactions_and_an_idle_partition(rig):
    topic = f"{rig.topics.events}.own"
    rig.kafka.admin.create_topics({topic: {"num_partitions": 3}}, wait_for_metadata=True)
    rig.produce(topic, [encode(idle := repost("idle", "f9", "bo"))], partition=1)
    events = [quote("q", "f1", "ada", "no way", ref_text=None), post("p", "ada")]
    events += [repost(f"r{number}", "f2", "cy", at=number * 10) for number in range(1_100)]
    shapes = [
        encode(events[0]),
        json.dumps(msgspec.to_builtins(events[1]), indent=2).encode(),
        encode(events[2:500]),
        msgspec.json.Encoder().encode_lines(events[500:]),
    ]
    producer = rig.producer(transactional_id=topic, compression_type="gzip")
    producer.init_transactions()
    for values, finish in (
        (shapes[:2], producer.commit_transaction),
        ([encode(repost("aborted", "f3", "ada"))], producer.abort_transaction),
        (shapes[2:], producer.commit_transaction),
    ):
        producer.begin_transaction()
        for value in values:
            producer.send(topic, value, partition=0).get(60)
        finish()

    options = "--leaders", "roster.csv", "--topics", topic, "--idle", "3s"
    rig.worker(*options, roles="events analysis")
    until(lambda: not rig.lag(topic) and read_progress(rig.store).revision > 0)
    assert weights(rig.store)["f1", "ada"] == (0, 0, 0, 1)
    assert read_progress(rig.store).until is None  # nobody has judged the quote yet

    rig.worker(*options, roles="quotes")
    assert_counted_once(rig, [idle, *events], topic)
    until(lambda: read_progress(rig.store).until == START + 3 * HOUR + PANE)
    group = rig.environment["STANCE_TOPIC_PREFIX"]

    def committed():
        offsets = rig.kafka.admin.list_group_offsets(group)[group]
        return {at.partition: one.offset for at, one in offsets.items() if at.topic == topic}

    until(lambda: committed() == {0: 8, 1: 1, 2: 0})


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
def test_sasl_over_tls_with_the_bundled_model(rig, kafka, mechanism):
    (rig.folder / "password").write_text(PASSWORD)
    rig.environment |= {
        "STANCE_KAFKA": kafka.secure_address,
        "STANCE_KAFKA_CA": str(kafka.ca),
        "STANCE_KAFKA_SASL": mechanism,
        "STANCE_KAFKA_USER": "ada",
        "STANCE_KAFKA_PASSWORD_FILE": "password",
    }
    worker = rig.worker(roles="events quotes analysis", command=COMMAND)
    said = rig.ingest(events := traffic(100))
    until(lambda: read_progress(rig.store).until)
    totals = [
        {edge: (n[0], sum(n[1:])) for edge, n in one.items()}
        for one in (weights(rig.store), expected_weights(events))
    ]
    assert totals[0] == totals[1]
    assert read_counts(rig.store).awaiting_claim == 0
    assert worker.get("/healthz") == (200, "ok\n")
    worker.stop()
    assert PASSWORD not in said + worker.said
    assert "Traceback" not in worker.said


def test_a_wrong_password_and_an_unknown_authority_are_named(rig, kafka):
    rig.environment |= {"STANCE_KAFKA": kafka.secure_address, "STANCE_KAFKA_PASSWORD": "not-the-password"}
    command = "ingest", "demo", "--kafka-sasl", "PLAIN", "--kafka-user", "ada"
    untrusting = rig.start(*COMMAND, *command, "--kafka-tls")
    said = rig.run(*command, "--kafka-ca", kafka.ca, status=1)
    assert "refused the user name, password" in said
    assert "not-the-password" not in said
    assert untrusting.wait(60) == 1
    assert "certificate verify failed" in untrusting.said
