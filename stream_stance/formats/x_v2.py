"""X API v2: responses as twarc2 and the streams save them, and flattened posts. Old and new field names."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Generic, TypeVar

import msgspec
from msgspec import Raw, Struct

from stream_stance.errors import BadRecord
from stream_stance.events import Event
from stream_stance.formats import x_posts
from stream_stance.formats.fields import Parts, attempt
from stream_stance.formats.x_posts import Status, XId

P = TypeVar("P")
U = TypeVar("U")


class _User(Struct, gc=False):
    id: XId = None
    username: str | None = None


class _Note(Struct, gc=False):
    text: str | None = None


class _Post(Struct, gc=False):
    """Also a reference, which has a `type` and, once flattened, the fields of the post referred to."""

    id: XId = None
    type: str | None = None
    author_id: XId = None
    author: _User | None = None
    username: str | None = None
    created_at: str | None = None
    text: str | None = None
    note_tweet: _Note | None = None
    note_post: _Note | None = None
    referenced_tweets: "list[_Post] | None" = None
    referenced_posts: "list[_Post] | None" = None
    edit_history_tweet_ids: list[XId] | None = None
    edit_history_post_ids: list[XId] | None = None
    entities: Raw = Raw()

    def status(self, handles: Mapping[XId, str | None]) -> Status:
        user, note = self.author or _User(), self.note_tweet or self.note_post or _Note()
        author = self.author_id or user.id
        return Status(
            self.id,
            author,
            user.username or self.username or handles.get(author) or None,
            self.created_at,
            note.text or self.text,
            self.edit_history_tweet_ids or self.edit_history_post_ids,
        )

    def links(self) -> Iterator[str]:
        yield bytes(self.entities).decode(errors="replace")


class _Includes(Struct, Generic[P, U]):
    tweets: list[P] | None = None
    posts: list[P] | None = None
    users: list[U] | None = None


class _Response(Struct):
    data: list[_Post] | _Post | None = None
    includes: _Includes[_Post, _User] | None = None


class _UndecodedResponse(Struct):
    data: Raw = Raw(b"[]")
    includes: _Includes[Raw, Raw] | None = None


class _Context:
    """The posts and accounts that came with a response."""

    def __init__(self, posts: list[_Post], users: list[_User]) -> None:
        self._handles = {user.id: user.username for user in users}
        self.statuses = {post.id: post.status(self._handles) for post in posts}

    def events(self, post: _Post) -> list[Event]:
        own = post.status(self._handles)
        references = {one.type: one for one in post.referenced_tweets or post.referenced_posts or ()}
        inlined = [one.status({}) for kind, one in references.items() if kind != "quoted" and one.text]
        event: Event
        if original := references.get("retweeted") or references.get("reposted"):
            event = x_posts.repost(own, self.statuses.get(original.id) or original.status(self._handles))
        elif quoted := references.get("quoted"):
            event = x_posts.quote(own, self.statuses.get(quoted.id) or quoted.status({}), post.links())
        else:
            event = x_posts.post(own)
        return [*x_posts.claims(inlined), event]


_decode_post = msgspec.json.Decoder(_Post).decode
_decode_response = msgspec.json.Decoder(_Response).decode


class Flattened:
    """One post a record, with its author and the posts it refers to inside it."""

    @staticmethod
    def recognises(fields: Mapping[str, Raw]) -> bool:
        return "id" in fields and not fields.keys().isdisjoint(
            ("author_id", "conversation_id", "__twarc", "edit_history_tweet_ids", "edit_history_post_ids")
        )

    @staticmethod
    def decode(record: bytes) -> list[Event]:
        return _Context([], []).events(_decode_post(record))


def recognises(fields: Mapping[str, Raw]) -> bool:
    return "id" not in fields and not fields.keys().isdisjoint(("data", "errors", "meta"))


def decode(record: bytes) -> Parts:
    parts: list[Event | BadRecord] = []
    try:
        response = _decode_response(record)
    except msgspec.ValidationError:
        response = _salvage(record, parts)
    posts = [response.data] if isinstance(response.data, _Post) else response.data or []
    includes = response.includes or _Includes()
    included = [*(includes.tweets or ()), *(includes.posts or ())]
    context = _Context(posts + included, includes.users or [])
    own = {post.id for post in posts}
    parts += x_posts.claims(status for id, status in context.statuses.items() if id not in own)
    for post in posts:
        parts += attempt(context.events, post)
    return parts


def _salvage(record: bytes, problems: list[Event | BadRecord]) -> _Response:
    """The response without the posts and accounts that are malformed."""
    response = msgspec.json.decode(record, type=_UndecodedResponse)
    includes = response.includes or _Includes()
    listed = bytes(response.data).startswith(b"[")
    posts = []
    for number, raw in enumerate(
        msgspec.json.decode(response.data, type=list[Raw]) if listed else [response.data]
    ):
        try:
            posts.append(_decode_post(raw))
        except msgspec.ValidationError as error:
            problems.append(BadRecord("invalid", f"post {number + 1} of the response: {error}"))
    included = _sound([*(includes.tweets or ()), *(includes.posts or ())], _Post)
    return _Response(posts, _Includes(included, None, _sound(includes.users or [], _User)))


def _sound(items: list[Raw], kind: type[P]) -> list[P]:
    sound = []
    for item in items:
        with suppress(msgspec.ValidationError):
            sound.append(msgspec.json.decode(item, type=kind))
    return sound
