"""Nothing lost and nothing doubled, whatever breaks."""

import json
import signal
import time
from collections import Counter
from unittest.mock import ANY

import msgspec
import pytest
from kafka import KafkaConsumer, TopicPartition

from stance_services.cluster.connection import Message
from stance_services.cluster.parcels import HEADER
from stream_stance.errors import Unavailable
from stream_stance.events import Repost
from stream_stance.formats.fields import MAX_RECORD_BYTES
from stream_stance.store.status import read_counts
from tests.builders import quote, repost
from tests.cluster.rig import Rig, until
from tests.cluster.traffic import assert_counted_once, send, traffic

pytestmark = pytest.mark.cluster

ROSTER = "--leaders", "roster.csv"


def with_a_stop(rig, switch):
    """Sends events among which is the quote at which the model waits or breaks."""
    (rig.folder / switch).touch()
    events = traffic(6_000)
    events.insert(3_000, quote("stop", "f1", "ada", "yes wait"))
    send(rig, events)
    return events


def under_way(rig):
    """A worker that has counted some events."""
    worker, events = rig.worker(*ROSTER), traffic(3_000)
    send(rig, events)
    rig.settle()
    return worker, events


def test_kill_in_mid_batch(rig):
    events, worker = with_a_stop(rig, "hold"), rig.worker(*ROSTER)
    until((rig.folder / "reached").exists)
    worker.kill()
    assert rig.lag()
    (rig.folder / "hold").unlink()
    rig.worker()
    assert_counted_once(rig, events)


def test_a_worker_frozen_in_mid_batch_and_resumed(rig):
    events, frozen = with_a_stop(rig, "hold"), rig.worker(*ROSTER)
    until((rig.folder / "reached").exists)
    frozen.send_signal(signal.SIGSTOP)
    (rig.folder / "hold").unlink()
    other = rig.worker()
    send(rig, more := traffic(2_000, seed=1))
    assert_counted_once(rig, events + more)
    frozen.send_signal(signal.SIGCONT)
    until(lambda: 0 < other.partitions < 6)
    other.stop()
    send(rig, last := traffic(2_000, seed=2))
    assert_counted_once(rig, events + more + last)


def test_workers_of_different_roles_join_and_leave(rig):
    events, seeds = [], iter(range(100_000))

    def flowing(condition):
        def check():
            send(rig, more := traffic(100, next(seeds)), size=30)  # some for each partition
            events.extend(more)
            return condition()

        until(check, pause=0.2)

    first = rig.worker(*ROSTER)
    flowing(lambda: first.partitions == 6)
    joined = [rig.worker(roles=role) for role in ("events", "quotes")]
    flowing(lambda: all(sum(worker.samples("stance_consumer_records_total")) for worker in joined))
    first.terminate()
    flowing(lambda: [worker.partitions for worker in joined] == [3, 3])
    assert first.wait(60) == 0
    assert_counted_once(rig, events)


def test_a_worker_with_no_partition_stays_healthy_and_takes_over(kafka, tmp_path):
    with Rig(kafka.address, "test-standby", tmp_path, partitions=1).running() as rig:
        workers = [rig.worker(*ROSTER, "--stall", "15s", roles="events") for _ in range(2)]
        until(lambda: any(worker.partitions for worker in workers))
        time.sleep(17)
        assert [worker.get("/healthz")[0] for worker in workers] == [200, 200]
        (active,) = (worker for worker in workers if worker.partitions)
        active.stop()
        send(rig, events := [repost(f"r{number}", "f1", "ada") for number in range(100)])
        assert_counted_once(rig, events)


def test_broker_restart(rig, kafka):
    (rig.folder / "hold").touch()
    worker, events = under_way(rig)
    send(rig, more := [quote("stop", "f1", "ada", "yes wait"), *traffic(3_000, seed=1)])
    until((rig.folder / "reached").exists)
    kafka.stop()
    (rig.folder / "hold").unlink()
    with pytest.raises(Unavailable, match="cannot be reached"):
        rig.lag()
    kafka.start()
    rig.lag()  # though its client is still backing off
    rig.ingest(last := traffic(3_000, seed=2))
    assert_counted_once(rig, events + more + last)
    assert worker.poll() is None


def test_redis_down_for_20_seconds(rig):
    worker, events = under_way(rig)
    rig.store.redis.save()
    rig.kill_redis()
    send(rig, more := traffic(3_000, seed=1))
    time.sleep(20)
    rig.start_redis()
    assert_counted_once(rig, events + more)
    assert "cannot be reached" in worker.said


def test_redis_restored_from_an_older_snapshot(rig):
    worker, events = under_way(rig)
    rig.store.redis.save()
    send(rig, more := traffic(3_000, seed=1))
    rig.settle()
    worker.send_signal(signal.SIGSTOP)  # so that it sees no error, and no new record, to tell it
    rig.kill_redis()
    rig.start_redis()
    assert read_counts(rig.store).applied == len(events)
    worker.send_signal(signal.SIGCONT)
    assert_counted_once(rig, events + more)

    rig.store.redis.flushall()
    assert worker.wait(60) == 1
    assert "emptied or replaced" in worker.said


def test_redis_out_of_memory(rig):
    worker, events = under_way(rig)
    rig.store.redis.config_set("maxmemory", rig.store.redis.info("memory")["used_memory"] + 200_000)
    send(rig, more := traffic(20_000, seed=1))
    until(lambda: "out of memory" in worker.said)
    assert rig.lag()
    rig.store.redis.config_set("maxmemory", 0)
    assert_counted_once(rig, events + more)


def test_an_exception_in_the_classifier(rig):
    events, worker = with_a_stop(rig, "break"), rig.worker(*ROSTER)
    assert worker.wait(120) == 1
    assert "the model broke" in worker.said
    (rig.folder / "break").unlink()
    rig.worker()
    assert_counted_once(rig, events)


def test_a_stuck_model_holds_up_no_repost_and_fails_the_health_check(rig):
    with_a_stop(rig, "hold")
    worker = rig.worker(*ROSTER, "--stall", "15s")
    until((rig.folder / "reached").exists)
    send(rig, [repost(f"later-{number}", "f1", "ada") for number in range(5_000)])
    until(lambda: not rig.lag(rig.topics.events))
    until(lambda: worker.get("/healthz")[0] == 503)
    assert "quotes role" in worker.get("/healthz")[1]
    until(lambda: sum(worker.samples("stance_consumer_lag_records")) == rig.lag() > 0)
    assert worker.samples("stance_worker_healthy") == [0]
    assert worker.wait(60) == 1


def test_a_group_that_refuses_the_worker_is_reported(rig):
    worker = rig.worker(*ROSTER, "--session-timeout", "1h")
    assert worker.wait(60) == 1
    assert "InvalidSessionTimeout" in worker.said


def test_a_producer_that_sends_everything_twice(rig):
    rig.worker(*ROSTER)
    events = traffic(3_000)
    send(rig, events)
    send(rig, events, size=170)
    assert_counted_once(rig, events, duplicates=len(events))


def test_garbage_and_oversized_records_become_dead_letters(rig):
    topic = f"{rig.topics.events}.own"
    rig.kafka.admin.create_topics({topic: {"num_partitions": 1}}, wait_for_metadata=True)
    events = [event for event in traffic(40) if isinstance(event, Repost)]
    good = [msgspec.json.encode(event) for event in events]
    bad = [b"\xff\x00", b"{not json", b'{"type":"repost"}', b'{"what":1}', b"[" * 100_000]
    rig.produce(topic, [good[0], *bad, good[1]])
    big = rig.producer(compression_type="gzip", max_request_size=2 * MAX_RECORD_BYTES)
    big.send(topic, b'{"text":"' + b"a" * MAX_RECORD_BYTES + b'"}').get(60)
    big.send(topic, None, key=b"a tombstone").get(60)
    rig.produce(topic, good[3:])
    parcels = [b"nonsense", b'{"events":[{"type":"repost"},%s]}' % good[2]]
    rig.kafka.send(Message(rig.topics.events, value, 0, headers=[HEADER]) for value in parcels)

    worker = rig.worker(*ROSTER, "--topics", topic, roles="events")
    assert_counted_once(rig, events, topic, rig.topics.events)

    reader = KafkaConsumer(**rig.kafka.options, auto_offset_reset="earliest")
    reader.assign([TopicPartition(rig.topics.rejected, 0)])
    (records,) = until(lambda: reader.poll(1_000)).values()
    reader.close()
    letters = {(one["source"], one["line"]): one for one in (json.loads(record.value) for record in records)}
    assert len(records) == 8
    assert letters.keys() == {(f"{topic}[0]", offset) for offset in (1, 2, 3, 4, 5, 7)} | {
        (f"{rig.topics.events}[0]", offset) for offset in (0, 1)
    }
    assert [letters[f"{topic}[0]", offset]["reason"] for offset in (2, 7)] == ["not_json", "too_large"]
    assert letters[f"{topic}[0]", 2]["raw"] == "{not json"
    assert read_counts(rig.store).rejected_by_reason == Counter(one["reason"] for one in letters.values())
    assert sum(worker.samples("stance_dead_letters_total")) == 8


def test_expired_retention_is_reported(rig):
    worker, events = under_way(rig)
    worker.stop()
    send(rig, [repost("gone", "f1", "ada")])
    at = TopicPartition(rig.topics.events, 0)
    end = rig.kafka.survey([at.topic])[at].end
    rig.kafka.admin.delete_records({at: end})
    send(rig, more := traffic(1_000, seed=1))

    refusing = rig.worker()
    assert refusing.wait(120) == 1
    assert f"retention has removed offsets {end - 1} to {end - 1} of {at.topic}[0]" in refusing.said
    assert "Traceback" not in refusing.said

    rig.worker("--accept-loss")
    assert_counted_once(rig, events + more)
    assert read_counts(rig.store).rejected_by_reason == {"lost": 1}


def test_a_recreated_topic_is_reported(rig):
    events = traffic(1_000)
    rig.ingest(events)
    worker = rig.worker()
    rig.settle()
    worker.send_signal(signal.SIGSTOP)
    rig.kafka.admin.delete_topics([rig.topics.events])
    until(lambda: rig.topics.events not in rig.kafka.admin.list_topics())
    rig.kafka.create_topics()
    rig.ingest(more := traffic(30_000, seed=1))  # past the old offsets, so that they look valid
    worker.send_signal(signal.SIGCONT)
    assert worker.wait(120) == 1
    assert f"Topic {rig.topics.events} was deleted and created again" in worker.said

    rig.worker("--accept-loss")
    assert_counted_once(rig, events + more, duplicates=ANY)  # what the first read before it noticed
