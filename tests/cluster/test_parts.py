"""The parts that need no broker."""

from contextlib import ExitStack
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from stance_services.cluster.connection import Extent, Kafka, Partition, Topics
from stance_services.cluster.counting import Counting, Run
from stance_services.cluster.health import Health, serving_health
from stance_services.cluster.parcels import Packer, unpack
from stance_services.cluster.places import Place, move
from stance_services.cluster.watermark import ClusterWatermark, holding_back
from stream_stance.errors import Conflict, StanceError
from stream_stance.events import Batch, Rejected
from stream_stance.roster import Leader, Roster
from stream_stance.settings.kafka import KafkaSettings, WorkerSettings
from stream_stance.store.log import read_gaps
from tests.builders import START, delete, pipeline_for, post, quote, repost

EVENTS = [Partition("events", number) for number in range(2)]
QUOTES = [Partition("quotes", number) for number in range(5)]
A, B = EVENTS


def pack(batch):
    return list(Packer(EVENTS, QUOTES, Roster({0: Leader("ada")}), 7).pack(batch))


def test_a_batch_survives_the_trip_in_messages_that_kafka_accepts():
    events = [repost(f"r{n}", "f", "ada") for n in range(4_500)]
    events += [quote(f"q{n}", "f", "ada", "é" * 90_000) for n in range(40)]
    rejected = [Rejected("file", n, "not_json", "", "x" * 16_000) for n in range(300)]
    messages = pack(Batch(events=events, rejected=rejected, ignored=3, firehose=True))
    parcels = [unpack(message.value, "topic", 0) for message in messages]
    assert max(len(message.value) for message in messages) <= 2 << 20
    assert [event for parcel in parcels for event in parcel.events] == events
    assert [record for parcel in parcels for record in parcel.rejected] == rejected
    assert sum(parcel.ignored for parcel in parcels) == 3
    assert {(parcel.firehose, parcel.edition) for parcel in parcels} == {(True, 7)}


def test_an_event_too_large_for_kafka_is_rejected():
    huge = post("p", "bo", replaces=tuple(f"{n:01000}" for n in range(3_000)))
    (message,) = pack(Batch(events=[huge]))
    parcel = unpack(message.value, "topic", 0)
    assert (parcel.events, [record.reason for record in parcel.rejected]) == ([], ["too_large"])


def test_a_claim_its_quotes_and_its_deletion_keep_their_order():
    events = [post("p", "ada"), quote("q", "f", "ada", ref_text=None), delete("p", "ada")]
    (message,) = pack(Batch(events=events))
    assert (message.topic, unpack(message.value, "topic", 0).events) == ("quotes", events)


@pytest.mark.parametrize(
    ("place", "end", "holds_at"),
    [
        (None, 0, None),
        (None, 5, 0),
        (Place("id", 5, 600, "sending"), 5, 600),
        (Place("id", 5, None, "sending"), 5, 0),
        (Place("id", 5, 600, "finished"), 5, None),
        (Place("id", 5, None, "finished"), 6, 0),
        (Place("id", 5, 600, heard=101), 5, 600),
        (Place("id", 5, 600, heard=99), 5, None),
        (Place("id", 5, 600, heard=99), 6, 600),
        (Place("an earlier id", 5, 600, "finished"), 0, 0),
    ],
)
def test_analysis_waits_for_lagging_partitions_and_not_for_idle_ones(place, end, holds_at):
    assert holding_back({A: place}, {A: Extent("id", 0, end)}, silent_since=100).get(A) == holds_at


class Extents:
    topics = Topics("test")

    def __init__(self, extents):
        self.extents, self.sent = extents, []

    def survey(self, topics):
        return self.extents

    def send(self, messages):
        self.sent += messages


def test_the_watermark_is_the_least_and_is_withdrawn_when_redis_goes_back(store):
    pipeline, places = (
        pipeline_for(store),
        {A: Place("id", 5, 900, "sending"), B: Place("id", 5, 600, "sending")},
    )
    pipeline.process(Batch(positions=[move(at, None, place) for at, place in places.items()]))
    watermark = ClusterWatermark(
        store, Extents(dict.fromkeys(EVENTS, Extent("id", 0, 5))), [], idle=1, lateness=1
    )
    assert watermark.read(lambda: 9_000) == 600
    pipeline.process(Batch(positions=[move(A, places[A], Place("id", 2, 300, "sending"))]))
    with pytest.raises(Conflict):
        watermark.check()
    assert watermark.read(lambda: 9_000) == 300


def test_an_accepted_loss_in_a_live_stream_becomes_a_gap(store):
    pipeline_for(store).process(Batch(positions=[move(A, None, Place("id", 5, START, "sending"))]))
    kafka, roster = (
        Extents({A: Extent("id", 8, 9)}),
        SimpleNamespace(refresh=lambda: None, at_least=lambda _: None),
    )
    counting = Counting(store, kafka, roster, None, lateness=0, accept_loss=True)
    assert counting.resume([A]) == {A: 8}
    assert b"offsets 5 to 7" in kafka.sent[0].value
    (message,) = pack(Batch(events=[repost("r", "f", "ada", at=7_200)]))
    counting.count(
        run := Run(A, 8, 9, [SimpleNamespace(offset=8, value=message.value, headers=message.headers)])
    )
    assert read_gaps(store, 0, 2**32) == [(START, START + 7_200)]
    with pytest.raises(Conflict):
        counting.count(run)


def test_health_is_open_and_metrics_need_the_token():
    def status(path, **headers):
        try:
            return urlopen(Request(address + path, headers=headers)).status
        except HTTPError as error:
            return error.code

    now = [0]
    health = Health(10, clock=lambda: now[0])
    health.in_order("events")
    with serving_health(health, "127.0.0.1", 0, "sesame") as address:
        assert [status("/healthz"), status("/metrics"), status("/other")] == [200, 401, 404]
        assert [status("/metrics", Authorization=f"Bearer {one}") for one in ("sesame", "é")] == [200, 401]
        now[0] = 11
        assert status("/healthz") == 503
    with pytest.raises(StanceError, match="needs a token"), serving_health(health, "0.0.0.0", 0, None):
        pass


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kafka": ()}, "Say where Kafka is"),
        ({"kafka": ("ada:secret@127.0.0.1:1",)}, "must look like HOST:PORT"),
        ({"kafka_user": "ada"}, "SASL needs all of"),
        ({"kafka_user": "ada", "kafka_password": "secret", "kafka_sasl": "PLAIN"}, "without TLS"),
        ({"kafka_ca": __file__}, "must be PEM"),
    ],
)
def test_bad_settings_are_refused_before_connecting(settings, message):
    with pytest.raises(StanceError, match=message) as refusal:
        Kafka(KafkaSettings(**{"kafka": ("127.0.0.1:1",)} | settings), ExitStack())
    assert "secret" not in str(refusal.value)


def test_a_topic_cannot_serve_twice():
    with pytest.raises(StanceError, match="in use already"):
        Topics("stance").by_role(WorkerSettings(topics=("stance.rejected",)))
