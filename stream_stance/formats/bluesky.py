"""Bluesky's post and repost records, as Jetstream and the API carry them. Ids are at:// URIs."""

from datetime import datetime

from msgspec import Struct

from stream_stance.events import Post, Quote, Repost

POSTS = "app.bsky.feed.post"
REPOSTS = "app.bsky.feed.repost"


class Reference(Struct, frozen=True, gc=False):
    """A pointer to a record, or an embed that wraps one: once for a quote, twice for a quote with media."""

    uri: str = ""
    record: "Reference | None" = None


class Record(Struct, frozen=True, gc=False, rename="camel"):
    text: str = ""
    created_at: str = ""  # the client's own claim
    embed: Reference | None = None
    subject: Reference | None = None

    @property
    def target(self) -> str:
        """The URI of the post that this reposts or quotes; empty for none, or for a feed or a list."""
        reference = self.subject or self.embed
        while reference and not reference.uri:
            reference = reference.record
        return reference.uri if reference and reference.uri.split("/")[3:4] == [POSTS] else ""


def author_of(uri: str) -> str:
    return uri.removeprefix("at://").partition("/")[0]


def post_event(uri: str, time: datetime, record: Record) -> Post | Quote:
    if target := record.target:
        return Quote(
            id=uri,
            author=author_of(uri),
            time=time,
            text=record.text,
            ref_id=target,
            ref_author=author_of(target),
        )
    return Post(id=uri, author=author_of(uri), time=time, text=record.text)


def repost_event(uri: str, time: datetime, target: str) -> Repost:
    return Repost(id=uri, author=author_of(uri), time=time, ref_id=target, ref_author=author_of(target))


def stand_in_uri(author: str, target: str) -> str:
    """An id for a repost whose own is not known. An account can hold only one repost of a post."""
    return f"at://{author}/{REPOSTS}/of:{target.removeprefix('at://')}"
