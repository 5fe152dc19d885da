"""The names and binary layouts of what `write.lua` keeps. Changing one means a new format version.

An `id` is 8 bytes of an event id's hash; an `account` is 8 bytes of an account id's keyed hash; an `hour`
is Unix seconds divided by 3,600. Numbers are little-endian.
"""

import struct
from enum import IntEnum
from hashlib import blake2b

import numpy as np

FORMAT = 1
PREFIX = "stance:"

# hash: format, key, version (counts writes), epoch (counts rewrites of the log), cutoff (earlier events are
# refused), aged (earlier events are gone)
META = PREFIX + "meta"
COUNTS = PREFIX + "counts"  # hash: records by outcome, events by kind
POSITIONS = PREFIX + "positions"  # hash: source -> place
REJECTED = PREFIX + "rejected"  # sorted set: JSON, by arrival
LEADERS = PREFIX + "leaders"  # hash: leader's id -> number
ROSTER = PREFIX + "roster"  # JSON: number -> leader
MODELS = PREFIX + "models"  # hash: model's id -> JSON

LEDGER = PREFIX + "l:"  # + 18 bits of id. Hash: rest of id -> ENTRY, or a tombstone's letter
WEIGHTS = PREFIX + "w:"  # + account. Hash: leader and kind -> count, and "id" -> the account's id
LOG = PREFIX + "log:"  # + hour. List: runs of LOG_RECORD, only ever appended to (erasure apart)
HOURS = PREFIX + "hours"  # sorted set: hour, by its latest event's time
CHANGES = PREFIX + "changes"  # sorted set: hour, by the version that last touched it
QUOTES = PREFIX + "quotes:"  # + hour. Hash: id -> ENTRY, the claim's id, a MessagePack body

CLAIMS = PREFIX + "claims"  # hash: id -> CLAIM_HEAD, text
WAITING = PREFIX + "waiting:"  # + claim's id. Set: ids of the quotes that it keeps unjudged
READY = PREFIX + "ready"  # hash: claim's id -> text, until the quotes that waited are judged

VERSIONS = PREFIX + "versions"  # hash: id -> ids of the other versions of an edited post
TOMBSTONES = PREFIX + "tombstones"  # sorted set: runs of ids deleted unseen, by time
FLEETING = PREFIX + "fleeting"  # the same, from a whole network's feed: these expire
GAPS = PREFIX + "gaps"  # sorted set: "start end", by end
STANDING = PREFIX + "standing"  # hash: account -> STANDING_VALUE
FORGOTTEN = PREFIX + "forgotten"  # set: accounts, refused on every write
RETIRED = PREFIX + "retired"  # set: numbers of forgotten leaders
ERASING = PREFIX + "erasing"  # set: forgotten accounts whose data is still to be removed


class Kind(IntEnum):
    """What a ledger entry counts as."""

    REPOST = 0
    FAVOR = 1
    AGAINST = 2
    UNCLEAR = 3
    POST = 4


ENTRY = struct.Struct("<QHBI")  # follower, leader, kind, time
CLAIM_HEAD = struct.Struct("<QI")  # author, time
STANDING_VALUE = struct.Struct("<I?")  # time, hidden
LOG_RECORD = np.dtype([("id", "<u8"), ("follower", "<u8"), ("leader", "<u2"), ("kind", "u1"), ("sign", "i1")])

_ID_HASH = blake2b(digest_size=8)


def id_hash(event_id: str) -> bytes:
    digest = _ID_HASH.copy()
    digest.update(event_id.encode())
    return digest.digest()


def ledger_place(hashed_id: bytes) -> tuple[bytes, bytes]:
    """The key and field of an id's entry. 2^18 small hashes take a third of the room of one large one."""
    return LEDGER.encode() + hashed_id[:2] + bytes([hashed_id[2] % 4]), hashed_id[2:]


def to_number(hashed: bytes) -> int:
    return int.from_bytes(hashed, "little")


def to_bytes(number: int) -> bytes:
    return int(number).to_bytes(8, "little")
