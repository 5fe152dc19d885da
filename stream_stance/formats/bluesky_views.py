"""Posts as Bluesky's API shows them: one view, one item of a feed, or a page of either."""

from collections.abc import Mapping

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from stream_stance.events import Event, Quote, Time
from stream_stance.formats.bluesky import Record, post_event, repost_event, stand_in_uri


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
    indexed_at: Time
    embed: _Embedded | None = None
    repost_count: int = 0
    quote_count: int = 0

    def event(self) -> Event:
        event = replace(post_event(self.uri, self.indexed_at, self.record), handle=self.author.valid_handle)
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
    posts: list[PostView] | None = None
    feed: list[FeedItem] | None = None


def recognises(fields: Mapping[str, Raw]) -> bool:
    if "uri" in fields and "indexedAt" in fields:
        return True
    return any(name in fields and b'"indexedAt"' in bytes(fields[name]) for name in ("post", "posts", "feed"))


def decode(record: bytes) -> list[Event]:
    page = msgspec.json.decode(record, type=_Page)
    if page.post:
        return msgspec.json.decode(record, type=FeedItem).events()
    if page.posts is None and page.feed is None:
        return [msgspec.json.decode(record, type=PostView).event()]
    return [view.event() for view in page.posts or ()] + [
        one for item in page.feed or () for one in item.events()
    ]
