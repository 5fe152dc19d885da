"""Short ways to write events, and a stand-in for the model whose answers tests can predict."""

from datetime import UTC, datetime

import msgspec

from stream_stance.classifier import Judgment
from stream_stance.events import Batch, Delete, Post, Quote, Repost, Stance
from stream_stance.pipeline import Pipeline
from stream_stance.roster import Leader
from stream_stance.store.leaders import save_roster
from stream_stance.store.weights import read_edges

START = 1_600_002_000  # a whole hour


def moment(seconds=0):
    return datetime.fromtimestamp(START + seconds, UTC)


def post(id, author, text="a claim", at=0, **fields):
    return Post(id=id, author=author, time=moment(at), text=text, **fields)


def repost(id, author, leader, at=0, ref_id="p"):
    return Repost(id=id, author=author, time=moment(at), ref_id=ref_id, ref_author=leader)


def quote(id, author, leader, text="yes", at=0, ref_id="p", ref_text="a claim", **fields):
    return Quote(
        id=id,
        author=author,
        time=moment(at),
        text=text,
        ref_id=ref_id,
        ref_author=leader,
        ref_text=ref_text,
        **fields,
    )


def delete(id, author="someone", at=0):
    return Delete(id=id, author=author, time=moment(at))


def write_events(path, events):
    path.write_bytes(msgspec.json.Encoder().encode_lines(events))
    return path


class KeywordJudge:
    """Says favor to a quote that starts with "yes", against to one that starts with "no"."""

    id = "keywords"
    held_out = None

    def __init__(self):
        self.asked = []

    def judge(self, pairs):
        self.asked += pairs
        answers = {"yes": Judgment(Stance.FAVOR, 0.9), "no": Judgment(Stance.AGAINST, 0.1)}
        return [answers.get(text.partition(" ")[0], Judgment(Stance.UNCLEAR, 0.5)) for _, text in pairs]


def pipeline_for(store, leaders=("ada", "bo"), judge=None, **options):
    roster = save_roster(store, [Leader(name) for name in leaders])
    return Pipeline(store, roster, judge or KeywordJudge(), **options)


def feed(pipeline, *events):
    return pipeline.process(Batch(events=list(events)))


def weights(store):
    """{(follower, leader): (reposts, favor, against, unclear)}"""
    return {
        (edge.follower, edge.leader): (edge.reposts, edge.favor, edge.against, edge.unclear)
        for edge in read_edges(store, identify=True)
    }
