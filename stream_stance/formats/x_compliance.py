"""X's notices of removal: v1.1 stream messages, v2 compliance streams and batch compliance results."""

from collections.abc import Mapping
from datetime import datetime

import msgspec
from msgspec import Raw, Struct

from stream_stance.errors import BadRecord
from stream_stance.events import UNKNOWN, Account, Delete, Event
from stream_stance.formats.fields import identifier
from stream_stance.formats.x_posts import XId, time_of
from stream_stance.times import parse_time

# `user_delete` can be undone for 30 days, after which X sends a delete for each post.
_STATUSES = {"user_delete": "deactivated", "user_protect": "protected", "user_suspend": "suspended"}
_STATUSES |= dict.fromkeys(("user_undelete", "user_unprotect", "user_unsuspend"), "active")
# An edit's new version names the ones it replaces, so the notice of it adds nothing.
_WITHOUT_EFFECT = {
    *("tweet_edit", "post_edit", "withheld", "status_withheld", "user_withheld", "drop", "undrop"),
    *("scrub_geo", "user_profile_modification", "limit", "warning", "disconnect"),
}
_KINDS = {"delete", *_STATUSES, *_WITHOUT_EFFECT}
_LONGEST_NOTICE = 4_096


class _Subject(Struct):
    id: XId = None
    id_str: XId = None
    author_id: XId = None
    user_id_str: XId = None
    user_id: XId = None


class _Notice(_Subject):
    tweet: _Subject | None = None
    post: _Subject | None = None
    status: _Subject | None = None
    user: _Subject | None = None
    event_at: str | None = None
    timestamp_ms: str | int | None = None

    def time(self) -> datetime | None:
        given = self.event_at or self.timestamp_ms
        return parse_time(str(given)) if given else None


class _BatchResult(Struct):
    id: XId
    action: str
    reason: str = ""
    created_at: str | None = None
    redacted_at: str | None = None


_fields = msgspec.json.Decoder(dict[str, Raw]).decode


def recognises(fields: Mapping[str, Raw]) -> bool:
    if "id" in fields:
        return "action" in fields and "text" not in fields
    return not _KINDS.isdisjoint(_unwrapped(fields))


def decode(record: bytes) -> list[Event]:
    fields = _fields(record)
    if "id" in fields:
        result = msgspec.json.decode(record, type=_BatchResult)
        given = result.redacted_at or result.created_at
        time = parse_time(given) if given else None
        deleted = result.action == "delete" and result.reason != "scrub_geo"
        return [_delete(result.id, None, time)] if deleted else []
    kind, body = next(item for item in _unwrapped(fields).items() if item[0] in _KINDS)
    if kind in _WITHOUT_EFFECT:
        return []
    notice = msgspec.json.decode(body, type=_Notice)
    if kind == "delete":
        if not (post := notice.tweet or notice.post or notice.status):
            return []  # of a like
        author = post.author_id or post.user_id_str or post.user_id
        return [_delete(post.id_str or post.id, author, notice.time())]
    user = notice.user or notice
    if not (time := notice.time()):
        raise BadRecord("invalid", f"`{kind}` has no time")
    return [Account(author=identifier(user.id_str or user.id, "user id"), time=time, status=_STATUSES[kind])]


def _unwrapped(fields: Mapping[str, Raw]) -> Mapping[str, Raw]:
    data = fields.get("data", Raw())
    small_object = len(data) < _LONGEST_NOTICE and bytes(data).startswith(b"{")
    inner = _fields(data) if small_object else fields
    return {} if "id" in inner else inner  # a post can have a field `withheld`


def _delete(id: XId, author: XId, time: datetime | None) -> Delete:
    """A delete is honoured even if it does not say when or by whom."""
    post = identifier(id, "id")
    return Delete(id=post, author=str(author or UNKNOWN), time=time or time_of(post))
