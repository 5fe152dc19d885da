"""Both of Jetstream's protocols."""

from datetime import UTC, datetime

from stream_stance.events import Account, Delete, Post, Quote, Repost
from tests.bluesky.network import POSTS, REPOSTS, commit, frame, posted, reposted, standing

NOW, ADA, FAN = 1_780_000_000, "did:plc:ada", "did:plc:fan"
TIME, CLAIM = datetime.fromtimestamp(NOW, UTC), f"at://{ADA}/{POSTS}/1"
_WITH_MEDIA = {"media": {"images": []}, "record": {"record": {"uri": CLAIM, "cid": "bafy"}}}
_HAPPENINGS = [
    posted(NOW, ADA, "1", "Meno tasse", created=1),
    reposted(NOW, FAN, "2", CLAIM),
    commit(NOW, FAN, POSTS, "3", {"text": "No", "embed": _WITH_MEDIA}),
    posted(NOW, FAN, "4", "A feed", quoting=f"at://{ADA}/app.bsky.feed.generator/1"),
    commit(NOW, FAN, "app.bsky.graph.follow", "5", {"subject": ADA}),
    commit(NOW, FAN, REPOSTS, "2"),
    standing(NOW, FAN, "throttled"),
    standing(NOW, FAN, "takendown"),
    (NOW, FAN, "identity", {"did": FAN}),
]

RECORDS = [frame(one, version) for version in (1, 2) for one in _HAPPENINGS]
EVENTS = [
    Post(id=CLAIM, author=ADA, time=TIME, text="Meno tasse"),
    Repost(id=f"at://{FAN}/{REPOSTS}/2", author=FAN, time=TIME, ref_id=CLAIM, ref_author=ADA),
    Quote(id=f"at://{FAN}/{POSTS}/3", author=FAN, time=TIME, text="No", ref_id=CLAIM, ref_author=ADA),
    Post(id=f"at://{FAN}/{POSTS}/4", author=FAN, time=TIME, text="A feed"),
    Delete(id=f"at://{FAN}/{REPOSTS}/2", author=FAN, time=TIME),
    Account(author=FAN, time=TIME, status="takendown"),
] * 2
