"""X API v1.1: statuses from search, timelines, lookups and streams."""

from collections.abc import Iterator, Mapping

import msgspec
from msgspec import Raw, Struct

from stream_stance.events import Event
from stream_stance.formats import x_posts
from stream_stance.formats.x_posts import Status, XId


class _User(Struct, gc=False):
    id_str: XId = None
    id: XId = None
    screen_name: str | None = None


class _Extended(Struct, gc=False):
    full_text: str | None = None
    entities: Raw = Raw()


class _History(Struct, gc=False):
    edit_tweet_ids: list[XId] | None = None


class _Tweet(Struct, gc=False):
    id_str: XId = None
    id: XId = None
    user: _User | None = None
    created_at: str | None = None
    text: str | None = None
    full_text: str | None = None
    extended_tweet: _Extended | None = None
    edit_history: _History | None = None
    retweeted_status: "_Tweet | None" = None
    quoted_status: "_Tweet | None" = None
    quoted_status_id_str: XId = None
    quoted_status_id: XId = None
    is_quote_status: bool | None = None
    quoted_status_permalink: Raw = Raw()
    entities: Raw = Raw()

    def status(self) -> Status:
        user, extended = self.user or _User(), self.extended_tweet or _Extended()
        return Status(
            self.id_str or self.id,
            user.id_str or user.id,
            user.screen_name or None,
            self.created_at,
            extended.full_text or self.full_text or self.text,
            self.edit_history.edit_tweet_ids if self.edit_history else None,
        )

    def links(self) -> Iterator[str]:
        extended = self.extended_tweet or _Extended()
        for part in (self.entities, extended.entities, self.quoted_status_permalink):
            yield bytes(part).decode(errors="replace")


_decode = msgspec.json.Decoder(_Tweet).decode


def recognises(fields: Mapping[str, Raw]) -> bool:
    return "user" in fields and ("id_str" in fields or ("id" in fields and "created_at" in fields))


def decode(record: bytes) -> list[Event]:
    tweet = _decode(record)
    if tweet.retweeted_status:  # first, as a repost of a quote repeats the quote's fields
        original = tweet.retweeted_status.status()
        return [*x_posts.claims([original]), x_posts.repost(tweet.status(), original)]
    quoted_id = tweet.quoted_status_id_str or tweet.quoted_status_id
    if tweet.quoted_status or quoted_id or tweet.is_quote_status:
        quoted = tweet.quoted_status.status() if tweet.quoted_status else Status(quoted_id)
        return [x_posts.quote(tweet.status(), quoted, tweet.links())]
    return [x_posts.post(tweet.status())]
