"""Posts and feeds as Bluesky's API returns them."""

from stream_stance.events import Post, Quote, Repost
from tests.bluesky.network import POSTS, REPOSTS, posted, stamp, view
from tests.formats.samples.jetstream import ADA, CLAIM, FAN, NOW, TIME

_CLAIM = view(posted(NOW, ADA, "1", "Meno tasse"), "ada.test")
_QUOTE = view(posted(NOW, FAN, "2", "No", quoting=CLAIM), "handle.invalid")
_QUOTED = {"uri": CLAIM, "author": _CLAIM["author"], "value": _CLAIM["record"]}
_REASON = {"by": {"did": FAN, "handle": "fan.test"}, "indexedAt": stamp(NOW)}

RECORDS = [
    _QUOTE | {"embed": {"record": {"record": _QUOTED}, "media": {}}},
    {"posts": [_QUOTE | {"embed": {"record": {"uri": CLAIM, "detached": True}}}]},
    {"feed": [{"post": _CLAIM, "reason": _REASON | {"uri": f"at://{FAN}/{REPOSTS}/3"}}], "cursor": "x"},
    {"post": _CLAIM, "reason": _REASON},
]

_QUOTING = {"id": f"at://{FAN}/{POSTS}/2", "author": FAN, "time": TIME, "ref_id": CLAIM, "ref_author": ADA}
_REPOSTING = _QUOTING | {"handle": "fan.test", "ref_handle": "ada.test"}
_POST = Post(id=CLAIM, author=ADA, time=TIME, text="Meno tasse", handle="ada.test")
EVENTS = [
    Quote(**_QUOTING, text="No", ref_text="Meno tasse", ref_handle="ada.test"),
    Quote(**_QUOTING, text="No"),
    _POST,
    Repost(**_REPOSTING | {"id": f"at://{FAN}/{REPOSTS}/3"}),
    _POST,
    Repost(**_REPOSTING | {"id": f"at://{FAN}/{REPOSTS}/of:{ADA}/{POSTS}/1"}),
]
