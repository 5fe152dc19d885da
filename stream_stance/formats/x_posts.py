"""What X's formats share. Each reader describes a post as a `Status`, and the rules here make its events."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime

from msgspec import Struct

from stream_stance.errors import BadRecord
from stream_stance.events import UNKNOWN, Claim, Event, Post, Quote, Repost
from stream_stance.formats.fields import identifier
from stream_stance.times import parse_time

XId = str | int | float | None  # a float is let through so that `identifier` can explain it

_SNOWFLAKE_EPOCH_MS = 1_288_834_974_657
_FIRST_SNOWFLAKE = 29_700_859_247
_RETWEET = re.compile(r"RT @(\w{1,50}):")
_PERMALINK = re.compile(r"(?:twitter|x)\.com\\?/(\w{1,50})\\?/status(?:es)?\\?/(\d{1,20})")


class Status(Struct, gc=False):
    """A post as far as it is known. `history` lists its versions, oldest first."""

    id: XId
    author: XId = None
    handle: str | None = None
    time: str | None = None
    text: str | None = None
    history: Sequence[XId] | None = None


def post(own: Status) -> Post:
    id, author, time = _head(own)
    return Post(id=id, author=author, time=time, text=_text(own), replaces=_earlier(own), handle=own.handle)


def repost(own: Status, original: Status) -> Repost:
    """The original's author is credited, also when the original is a quote."""
    id, author, time = _head(own)
    named = _RETWEET.match(own.text or "")
    ref_handle = original.handle or (named[1] if named else None)
    return Repost(
        id=id,
        author=author,
        time=time,
        ref_id=identifier(original.id, "reposted id"),
        ref_author=_target(own, original.author, ref_handle),
        handle=own.handle,
        ref_handle=ref_handle,
    )


def quote(own: Status, quoted: Status, links: Iterable[str] = ()) -> Quote:
    """If the quoted post is absent, `links` are searched for its address, which has its author's handle."""
    id, author, time = _head(own)
    ref_id, ref_handle = quoted.id and identifier(quoted.id, "quoted id"), quoted.handle
    if not quoted.author:
        for handle, linked in (found for text in links for found in _PERMALINK.findall(text)):
            if linked == (ref_id or linked) and handle != "i":
                ref_id, ref_handle = linked, handle
    return Quote(
        id=id,
        author=author,
        time=time,
        text=_text(own),
        ref_id=str(ref_id or f"{UNKNOWN}{id}"),
        ref_author=_target(own, quoted.author, ref_handle),
        ref_text=_unescape(quoted.text) if quoted.text else None,
        replaces=_earlier(own),
        handle=own.handle,
        ref_handle=ref_handle,
    )


def claims(context: Iterable[Status]) -> list[Event]:
    """The posts that came only as context. One that is incomplete is no loss, and is left out."""
    found: list[Event] = []
    for status in context:
        if status.text and not _RETWEET.match(status.text):
            with suppress(BadRecord, ValueError):
                id, author = identifier(status.id, "id"), identifier(status.author, "author id")
                time = parse_time(status.time) if status.time else _snowflake_time(id)
                found.append(Claim(id=id, author=author, text=_text(status), time=time, handle=status.handle))
    return found


def time_of(id: str) -> datetime:
    """When a post was made, which every id since November 2010 tells."""
    if time := _snowflake_time(id):
        return time
    raise BadRecord("invalid", f"post {id:.40} has no time")


def _snowflake_time(id: str) -> datetime | None:
    if not id.isdecimal() or len(id) > 20 or int(id) < _FIRST_SNOWFLAKE:
        return None
    return parse_time(str((int(id) >> 22) + _SNOWFLAKE_EPOCH_MS))


def _head(status: Status) -> tuple[str, str, datetime]:
    id = identifier(status.id, "id")
    if not status.author:
        raise BadRecord("invalid", f"post {id:.40} has no author id. Collect it with the author_id field")
    return id, identifier(status.author, "author id"), parse_time(status.time) if status.time else time_of(id)


def _target(own: Status, author: XId, handle: str | None) -> str:
    if author:
        return identifier(author, "answered author's id")
    if handle and own.handle and handle.lower() == own.handle.lower():
        return str(own.author)
    return f"@{handle}" if handle else UNKNOWN


def _text(status: Status) -> str:
    if status.text is None:
        raise BadRecord("invalid", f"post {status.id!s:.40} has no text")
    return _unescape(status.text)


def _unescape(text: str) -> str:
    """X escapes these three and no others."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&") if "&" in text else text


def _earlier(status: Status) -> str | tuple[str, ...] | None:
    versions = [identifier(version, "edit history") for version in status.history or ()]
    earlier = versions[: versions.index(str(status.id))] if str(status.id) in versions else []
    return earlier[0] if len(earlier) == 1 else tuple(earlier) or None
