"""Real captures, against a count made straight from their JSON."""

import json
import re
from collections import Counter

import pytest

from stream_stance.archive import Archive
from stream_stance.events import Post, Quote, Repost


def post_or_quote(author, record):
    embed = record.get("embed", {})
    quoted = re.search(r'"uri": "(at://[^"]+/app\.bsky\.feed\.post/[^"]+)"', json.dumps(embed.get("record")))
    return ("quote", author, quoted[1]) if quoted else ("post", author, None)


def by_hand(item):
    if "did" not in item:
        view = item.get("post", item)
        yield post_or_quote(view["author"]["did"], view["record"])
        if "reason" in item:
            yield "repost", item["reason"]["by"]["did"], view["uri"]
    elif record := item.get("commit", {}).get("record"):
        if record["$type"] == "app.bsky.feed.post":
            yield post_or_quote(item["did"], record)
        elif record["$type"] == "app.bsky.feed.repost":
            yield "repost", item["did"], record["subject"]["uri"]


@pytest.mark.parametrize("name", ["jetstream_v1.jsonl", "bluesky-firehose-posts.json", "bluesky-posts.json"])
def test_posts_reposts_quotes_and_targets(shared_data, name):
    path = shared_data / "wire/bluesky" / name
    content = path.read_bytes()
    items = json.loads(content) if path.suffix == ".json" else map(json.loads, content.splitlines())
    batches = list(Archive([path]).batches())
    found = Counter(
        (type(event).__name__.lower(), event.author, getattr(event, "ref_id", None))
        for batch in batches
        for event in batch.events
        if isinstance(event, Post | Repost | Quote)
    )
    assert found == Counter(one for item in items for one in by_hand(item))
    assert found.total() >= 9
    assert not any(batch.rejected for batch in batches)
