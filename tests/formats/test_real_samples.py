"""Real captures, against a plain count made here with the standard library."""

import csv
import json

import pytest

from stream_stance.archive import Archive
from stream_stance.events import Delete, Post, Quote, Repost
from tests.formats.reading import gather


def edges(path):
    """(kind, id, author, the post answered, its author)"""
    events, rejected = gather(Archive([path]).batches())
    assert len(rejected) == ("with_error" in path.name)  # its last line is cut off
    return sorted(
        (type(e).__name__.lower(), e.id, e.author, getattr(e, "ref_id", ""), getattr(e, "ref_author", ""))
        for e in events
        if isinstance(e, Post | Repost | Quote)
    )


def records(path):
    text = path.read_text(encoding="utf-8")
    whole = [line for line in text.split("\n") if line.endswith("}")]
    return [json.loads(text)] if text.startswith("{\n") else list(map(json.loads, whole))


def v1(status):
    for kind, field in (("repost", "retweeted_status"), ("quote", "quoted_status")):
        if parent := status.get(field):
            return [
                (kind, status["id_str"], status["user"]["id_str"], parent["id_str"], parent["user"]["id_str"])
            ]
    return [("post", status["id_str"], status["user"]["id_str"], "", "")]


def v2(record):
    data = record.get("data", record)
    authors = {tweet["id"]: tweet["author_id"] for tweet in record.get("includes", {}).get("tweets", [])}
    for tweet in data if isinstance(data, list) else [data]:
        parents = {one["type"]: one for one in tweet.get("referenced_tweets", [])}
        if parent := parents.get("retweeted") or parents.get("quoted"):
            kind = "repost" if "retweeted" in parents else "quote"
            yield (
                kind,
                tweet["id"],
                tweet["author_id"],
                parent["id"],
                parent.get("author_id") or authors[parent["id"]],
            )
        else:
            yield "post", tweet["id"], tweet["author_id"], "", ""


def web(item):
    own = item["data"]["legacy"]
    if "quoted_status_id_str" not in own:
        return [("post", own["id_str"], own["user_id_str"], "", "")]
    parent = item["data"]["quoted_status_result"].get("result")
    handle = own["quoted_status_permalink"]["expanded"].split("/")[3]
    target = parent.get("tweet", parent)["legacy"]["user_id_str"] if parent else f"@{handle}"
    return [("quote", own["id_str"], own["user_id_str"], own["quoted_status_id_str"], target)]


@pytest.mark.parametrize(
    ("name", "count"),
    [
        *((f"x_v1/normalization-payload-{kind}.json", v1) for kind in ("search", "show", "stream")),
        ("x_v1/original_format_examples.json", v1),
        *((f"x_v2_twarc2/{name}.jsonl", v2) for name in ("brexit", "flat", "quoted_edit")),
        ("x_v2_twarc2/streaming_output_with_error.jsonl", v2),
        ("zeeschuimer/twitter-test.ndjson", web),
    ],
)
def test_posts_reposts_quotes_and_their_targets(shared_data, name, count):
    path = shared_data / "wire" / name
    assert edges(path) == sorted(edge for record in records(path) for edge in count(record))


def test_the_twarc2_file_and_its_csv_give_the_same_edges(shared_data):
    path = shared_data / "wire/twarc_csv/brexit.csv"
    with path.open(encoding="utf-8") as file:
        assert len(edges(path)) == len(list(csv.DictReader(file)))
    assert edges(path) == edges(shared_data / "wire/x_v2_twarc2/brexit.jsonl")


def test_compliance_results_are_deletes(shared_data):
    path = shared_data / "wire/x_v2_twarc2/tweets_compliance.jsonl"
    events, _ = gather(Archive([path]).batches())
    assert [(type(event), event.id) for event in events] == [(Delete, one["id"]) for one in records(path)]
