"""Posts as Bluesky's API shows them: one view, one item of a feed, or a page of either."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from stream_stance.events import Event, Quote, Time
from stream_stance.formats.bluesky import Record, post_event, repost_event, stand_in_uri
from stream_stance.formats.fields import Parts, attempt
from stream_stance.times import moment

_YEARS = range(2022, 2106)  # from Bluesky's first to the last that can be stored
_CLOCK_KEY = re.compile("[2-7a-j][2-7a-z]{12}")
_BASE_32 = str.maketrans("234567abcdefghijklmnopqrstuvwxyz", "0123456789abcdefghijklmnopqrstuv")


class Profile(Struct, frozen=True, rename="camel"):
    did: str
    handle: str | None = None
    display_name: str | None = None

    @property
    def valid_handle(self) -> str | None:
        return None if self.handle == "handle.invalid" else self.handle


class _Author(Struct):
    handle: str | None = None


class _Embedded(Struct):
    """A quoted post has a `value`; one that is gone, blocked or detached has none."""

    record: "_Embedded | None" = None
    author: _Author | None = None
    value: Record | None = None


class PostView(Struct, rename="camel"):
    uri: str
    author: Profile
    record: Record
    indexed_at: str
    embed: _Embedded | None = None
    repost_count: int = 0
    quote_count: int = 0

    def __post_init__(self) -> None:
        self.time()

    def time(self) -> datetime:
        """The server repeats a backdated `createdAt`, even of the year 0. Then the post's key tells."""
        for given in (self.indexed_at, self.record.created_at):
            with suppress(msgspec.ValidationError):
                time: datetime = msgspec.convert(given, Time)
                if time.year in _YEARS:
                    return time
        if _CLOCK_KEY.fullmatch(key := self.uri.rpartition("/")[2]):
            time = moment((int(key.translate(_BASE_32), 32) >> 10) / 1e6)
            if time.year in _YEARS:
                return time
        raise ValueError("`indexedAt` is not a possible time")

    def event(self) -> Event:
        event = replace(post_event(self.uri, self.time(), self.record), handle=self.author.valid_handle)
        quoted = self.embed
        while quoted and not quoted.value:
            quoted = quoted.record
        if isinstance(event, Quote) and quoted and quoted.value:
            return replace(
                event, ref_text=quoted.value.text, ref_handle=quoted.author and quoted.author.handle
            )
        return event


class _Reason(Struct, rename="camel"):
    """Why a post is in a feed: a repost has `by`, a pin has nothing."""

    by: Profile | None = None
    indexed_at: Time | None = None
    uri: str | None = None


class FeedItem(Struct):
    post: PostView
    reason: _Reason | None = None

    def events(self) -> list[Event]:
        events = [self.post.event()]
        if self.reason and (by := self.reason.by) and self.reason.indexed_at:
            uri = self.reason.uri or stand_in_uri(by.did, self.post.uri)
            repost = repost_event(uri, self.reason.indexed_at, self.post.uri)
            events.append(replace(repost, handle=by.valid_handle, ref_handle=self.post.author.valid_handle))
        return events


class _Page(Struct):
    post: Raw = Raw()
    posts: list[Raw] | None = None
    feed: list[Raw] | None = None


def recognises(fields: Mapping[str, Raw]) -> bool:
    if "uri" in fields and "indexedAt" in fields:
        return True
    return any(name in fields and b'"indexedAt"' in bytes(fields[name]) for name in ("post", "posts", "feed"))


def decode(record: bytes) -> Parts:
    page = msgspec.json.decode(record, type=_Page)
    if page.post:
        return _item_events(record)
    if page.posts is None and page.feed is None:
        return _view_events(record)
    listed = ((_view_events, page.posts), (_item_events, page.feed))
    return [part for read, items in listed for item in items or () for part in attempt(read, bytes(item))]


def _view_events(view: bytes) -> list[Event]:
    return [msgspec.json.decode(view, type=PostView).event()]


def _item_events(item: bytes) -> list[Event]:
    return msgspec.json.decode(item, type=FeedItem).events()
