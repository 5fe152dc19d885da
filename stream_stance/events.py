"""The events that every reader produces and the pipeline consumes."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct

MAX_ID_LENGTH = 1_000
MAX_TEXT_LENGTH = 100_000
UNKNOWN = "?"  # in place of an account that a record does not name

Id = Annotated[str, Meta(min_length=1, max_length=MAX_ID_LENGTH)]
Text = Annotated[str, Meta(max_length=MAX_TEXT_LENGTH)]
Time = Annotated[datetime, Meta(tz=True)]

_EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)
_LATEST = datetime(2106, 1, 1, tzinfo=UTC)  # times are stored in 32 bits


class Stance(StrEnum):
    """What a quote makes of its claim."""

    FAVOR = "favor"
    AGAINST = "against"
    UNCLEAR = "unclear"


class _Event(Struct, frozen=True, gc=False, omit_defaults=True, tag_field="type", tag=str.lower):
    def __post_init__(self) -> None:
        time = self.time  # type: ignore[attr-defined]
        if time is not None and not _EARLIEST <= time < _LATEST:
            raise ValueError("`time` is outside the years 1970 to 2105")


class Post(_Event, frozen=True, kw_only=True):
    """An account's own post. `replaces` names the earlier version, or versions, of an edited one."""

    id: Id
    author: Id
    time: Time
    text: Text
    replaces: Id | tuple[Id, ...] | None = None
    handle: Text | None = None


class Repost(_Event, frozen=True, kw_only=True):
    """`author` passes on the post `ref_id` by `ref_author`, adding nothing.

    Here and in a quote, a `ref_author` whose id is not known is `@handle`, or else `UNKNOWN`.
    """

    id: Id
    author: Id
    time: Time
    ref_id: Id
    ref_author: Id
    handle: Text | None = None
    ref_handle: Text | None = None


class Quote(_Event, frozen=True, kw_only=True):
    """`author` comments on the post `ref_id`, whose text is the claim. A given `stance` is taken as is."""

    id: Id
    author: Id
    time: Time
    text: Text
    ref_id: Id
    ref_author: Id
    ref_text: Text | None = None
    stance: Stance | None = None
    replaces: Id | tuple[Id, ...] | None = None
    handle: Text | None = None
    ref_handle: Text | None = None


class Delete(_Event, frozen=True, kw_only=True):
    """The post, repost or quote `id` is withdrawn, whether or not it has been seen yet."""

    id: Id
    author: Id
    time: Time


class Claim(_Event, frozen=True, kw_only=True):
    """A post seen only as context. It supplies text and counts nothing."""

    id: Id
    author: Id
    text: Text
    time: Time | None = None
    handle: Text | None = None


class Account(_Event, frozen=True, kw_only=True):
    """An account's standing changed: `active`, `deleted`, `suspended` and so on."""

    author: Id
    time: Time
    status: Id


class Gap(_Event, frozen=True, kw_only=True):
    """Nothing was collected from `time` to `until`."""

    time: Time
    until: Time


Event = Post | Repost | Quote | Delete | Claim | Account | Gap


class Rejected(Struct, frozen=True):
    """A record that could not be read, kept for inspection. `raw` may be only its beginning."""

    source: str
    line: int
    reason: str
    detail: str
    raw: str


class Position(Struct, frozen=True):
    """A source moves from `before` to `after`. The empty string is its start."""

    source: str
    before: str
    after: str


class Batch(Struct, kw_only=True):
    """What a source hands over at once. It is stored whole or not at all, together with its positions."""

    events: list[Event] = []
    rejected: list[Rejected] = []
    ignored: int = 0  # sound records that hold no event, such as likes
    positions: list[Position] = []
    watermark: int | None = None  # a live source's promise that everything before this time has come
    firehose: bool = False  # from a whole network's feed, where most deletes will never match anything
