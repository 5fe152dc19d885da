"""A few posts on X, which each sample tells in its own format."""

from stream_stance.events import Claim, Post, Quote, Repost
from tests.builders import moment

LONG = "Tax & spend <now> " + "and so on " * 30 + "the end"
ESCAPED = LONG.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
CUT = ESCAPED[:130] + "…"
ISO, WORDY = "2020-09-13T13:00:00.000Z", "Sun Sep 13 13:00:00 +0000 2020"
HANDLES = {"1": "Ada", "2": "Bo", "3": "fan"}
LINK = "https://twitter.com/Ada/status/99"


def _by(author):
    return {"author": author, "handle": HANDLES[author], "time": moment()}


POST = Post(id="10", text=LONG, **_by("1"))
QUOTE = Quote(id="11", text="No.", ref_id="10", ref_author="1", ref_handle="Ada", ref_text=LONG, **_by("2"))
QUOTE_AS_CONTEXT = Claim(id="11", text="No.", **_by("2"))
REPOST_OF_QUOTE = Repost(id="12", ref_id="11", ref_author="2", ref_handle="Bo", **_by("3"))
QUOTE_OF_DELETED = Quote(id="13", text="Gone", ref_id="99", ref_author="@Ada", ref_handle="Ada", **_by("3"))
EDIT = Post(id="16", text="Third try", replaces=("14", "15"), **_by("1"))
ALL = [POST, QUOTE, QUOTE_AS_CONTEXT, REPOST_OF_QUOTE, QUOTE_OF_DELETED, EDIT]
