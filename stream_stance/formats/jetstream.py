"""Frames of Bluesky's Jetstream, in both of its protocols. Time is the server's, never the client's."""

from collections.abc import Mapping

import msgspec
from msgspec import Raw, Struct, field

from stream_stance.events import Account, Delete, Event, Time
from stream_stance.formats.bluesky import POSTS, REPOSTS, Record, post_event, repost_event
from stream_stance.times import moment

_NOT_REMOVALS = ("desynchronized", "throttled")

_decode_record = msgspec.json.Decoder(Record).decode


class _Commit(Struct, gc=False):
    operation: str = ""
    collection: str = ""
    rkey: str = ""
    record: Raw = Raw()  # its shape depends on the collection


class _Standing(Struct, gc=False):
    active: bool
    status: str | None = None


class Frame(_Commit, gc=False):
    """Version 1 has `time_us` and nests the commit. Version 2 has `time`, and wraps all in `payload`."""

    kind: str = field(name="$type", default="")
    did: str = ""
    time: Time | None = None
    time_us: int | None = None
    commit: _Commit | None = None
    account: _Standing | None = None
    payload: "Frame | None" = None
    error: str = ""

    @property
    def seconds(self) -> float | None:
        """None for a notice, which is about the stream and not in it."""
        if self.time_us is not None:
            return self.time_us / 1e6
        return self.time.timestamp() if self.time else None

    def events(self) -> list[Event]:
        if self.seconds is None:
            return []
        time = moment(self.seconds)
        if not self.did:
            raise ValueError("the frame names no account")
        if self.account and self.account.status not in _NOT_REMOVALS:
            status = "active" if self.account.active else self.account.status or "deactivated"
            return [Account(author=self.did, time=time, status=status)]
        commit = self.commit or self
        if commit.collection not in (POSTS, REPOSTS):
            return []
        uri = f"at://{self.did}/{commit.collection}/{commit.rkey}"
        if commit.operation == "delete":
            return [Delete(id=uri, author=self.did, time=time)]
        record = self.content()
        if commit.collection == POSTS:
            return [post_event(uri, time, record)]
        return [repost_event(uri, time, target)] if (target := record.target) else []

    def content(self) -> Record:
        """The post or repost that this frame creates."""
        return _decode_record((self.commit or self).record)


_decode_frame = msgspec.json.Decoder(Frame).decode


def decode_frame(message: bytes | str) -> Frame:
    frame = _decode_frame(message)
    return frame.payload or frame


def recognises(fields: Mapping[str, Raw]) -> bool:
    if "$type" in fields:
        return "payload" in fields or "error" in fields or "seq" in fields
    return "did" in fields and "time_us" in fields


def decode(record: bytes) -> list[Event]:
    return decode_frame(record).events()
