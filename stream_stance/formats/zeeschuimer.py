"""X's web objects, as Zeeschuimer captures them and as 4CAT stores them."""

from collections.abc import Mapping

import msgspec
from msgspec import Raw, Struct

from stream_stance.errors import BadRecord
from stream_stance.events import Event
from stream_stance.formats import x_posts
from stream_stance.formats.x_posts import Status, XId


class _Account(Struct, gc=False):
    """Any level on the way to a post's author."""

    user_results: "_Account | None" = None
    result: "_Account | None" = None
    core: "_Account | None" = None
    legacy: "_Account | None" = None
    rest_id: XId = None
    screen_name: str | None = None


class _Note(Struct, gc=False):
    note_tweet_results: "_Note | None" = None
    result: "_Note | None" = None
    text: str | None = None


class _Edits(Struct, gc=False):
    edit_tweet_ids: list[XId] | None = None
    edit_control_initial: "_Edits | None" = None


class _Node(Struct, gc=False):
    """A post, a wrapper around one, or its `legacy` part: X moves fields between them.

    `id` is left out, since the browser has rounded it.
    """

    result: "_Node | None" = None
    tweet: "_Node | None" = None
    legacy: "_Node | None" = None
    rest_id: XId = None
    id_str: XId = None
    user_id_str: XId = None
    core: _Account | None = None
    user: _Account | None = None
    created_at: str | None = None
    full_text: str | None = None
    note_tweet: _Note | None = None
    edit_control: _Edits | None = None
    retweeted_status_result: "_Node | None" = None
    retweeted_status_id_str: XId = None
    quoted_status_result: "_Node | None" = None
    quoted_status_id_str: XId = None
    quoted_status_permalink: Raw = Raw()

    def post(self) -> "_Node":
        inner = self.result or self.tweet
        return inner.post() if inner else self

    def status(self, known_id: XId = None) -> Status:
        legacy, edits = self.legacy or self, self.edit_control or _Edits()
        user, note = self.core or self.user or _Account(), self.note_tweet or _Note()
        while inner_user := user.user_results or user.result:
            user = inner_user
        while inner_note := note.note_tweet_results or note.result:
            note = inner_note
        names = (part.screen_name for part in (user.core, user.legacy, user) if part)
        return Status(
            self.rest_id or legacy.id_str or known_id,
            legacy.user_id_str or user.rest_id,
            next(filter(None, names), None),
            legacy.created_at,
            note.text or legacy.full_text,
            (edits.edit_control_initial or edits).edit_tweet_ids,
        )


class _Item(Struct):
    data: Raw = Raw()
    source_platform: str | None = None


_decode_item = msgspec.json.Decoder(_Item).decode
_decode_node = msgspec.json.Decoder(_Node).decode


def recognises(fields: Mapping[str, Raw]) -> bool:
    return not fields.keys().isdisjoint(("source_platform", "item_id", "__import_meta", "rest_id", "legacy"))


def decode(record: bytes) -> list[Event]:
    item = _decode_item(record)
    if item.source_platform not in (None, "twitter.com", "x.com"):
        raise BadRecord("unknown_format", f"captured from {item.source_platform:.40}, and only X is read")
    post = _decode_node(item.data or record).post()
    legacy = post.legacy or post
    shared = legacy.retweeted_status_result or post.retweeted_status_result
    if shared or legacy.retweeted_status_id_str:
        original = (shared or _Node()).post().status(legacy.retweeted_status_id_str)
        return [*x_posts.claims([original]), x_posts.repost(post.status(), original)]
    shared = post.quoted_status_result or legacy.quoted_status_result
    if shared or legacy.quoted_status_id_str:
        quoted = (shared or _Node()).post().status(legacy.quoted_status_id_str)
        permalink = bytes(legacy.quoted_status_permalink).decode(errors="replace")
        return [x_posts.quote(post.status(), quoted, [permalink])]
    return [x_posts.post(post.status())]
