"""Packs a batch's operations for `write.lua`. Each method here has its reader there."""

import re
import struct
from collections.abc import Iterable

import msgspec

from stream_stance.events import Position, Quote, Rejected, Stance
from stream_stance.observations import JudgedQuote
from stream_stance.store.connection import Store
from stream_stance.store.keys import Kind, id_hash, to_bytes
from stream_stance.store.quotes import encode_body

_COUNTED = struct.Struct("<8s8sHBI")
_REPOST = struct.Struct("<8s8sHBII")
_WORD = re.compile(r"did:[\w:.%-]+|(?<![\w.-])[\w.-]*\w")  # starting only at a word's start keeps it linear
_CELL = re.compile(r'[^",;\t|\r\n]+')


def words(text: str) -> set[str]:
    """Everything in a raw record that might be an account's id."""
    return {*_WORD.findall(text), *map(str.strip, _CELL.findall(text))}


class Writes:
    """What one call of the script will do. Times are Unix seconds."""

    def __init__(self, store: Store, positions: Iterable[Position] = ()) -> None:
        self._account = store.account_hash
        self._positions = list(positions)
        self._reposts: list[bytes] = []
        self._operations: list[bytes] = []

    def arguments(self) -> list[bytes | str]:
        places = [part for place in self._positions for part in (place.source, place.before, place.after)]
        return [b"".join(self._reposts), b"".join(self._operations), *places]

    def repost(self, event_id: str, author: str, leader: int, time: int) -> None:
        name = author.encode()
        head = _REPOST.pack(id_hash(event_id), self._account(author), leader, 0, time, len(name))
        self._reposts += (head, name)

    def post(self, event_id: str, author: str, leader: int, time: int) -> None:
        self._add("post", _COUNTED.pack(id_hash(event_id), self._account(author), leader, Kind.POST, time))

    def quote(
        self, quote: Quote, leader: int, stance: Stance, p_favor: float | None, model: str, *, waits: bool
    ) -> None:
        """Count a quote. One that `waits` is queued, to be judged once its claim is there."""
        time = int(quote.time.timestamp())
        self._add(
            "quote",
            _COUNTED.pack(id_hash(quote.id), self._account(quote.author), leader, Kind[stance.name], time),
            _sized(quote.author.encode()),
            id_hash(quote.ref_id),
            _sized(encode_body(quote.id, quote.ref_id, quote.text, p_favor, model)),
            bytes([waits]),
        )

    def judge(self, quote: JudgedQuote, stance: Stance, p_favor: float, model: str) -> None:
        """Give a waiting quote its stance. Does nothing if it waits no longer."""
        body = encode_body(quote.id, quote.ref_id, quote.text, p_favor, model)
        self._add(
            "judge", to_bytes(quote.key), to_bytes(quote.claim), bytes([Kind[stance.name]]), _sized(body)
        )

    def claim(self, post_id: str, author: str, time: int, text: str, *, own: bool) -> None:
        """Keep a leader's text: the post's `own`, or a copy that came with something else."""
        head = struct.pack("<8s8sI?", id_hash(post_id), self._account(author), time, own)
        self._add("claim", head, _sized(text.encode()))

    def delete(self, event_id: str, time: int, *, firehose: bool) -> None:
        self._add("delete", struct.pack("<8sI?", id_hash(event_id), time, firehose))

    def replace(self, new_id: str, old_id: str, author: str, time: int) -> None:
        self._add("replace", id_hash(new_id), id_hash(old_id), self._account(author), struct.pack("<I", time))

    def account(self, author: str, time: int, standing: bytes, *, must_be_known: bool) -> None:
        """`standing` is b"d" for deleted, b"h" for hidden or b"a" for active."""
        self._add("account", struct.pack("<8sIc?", self._account(author), time, standing, must_be_known))

    def gap(self, start: int, end: int) -> None:
        self._add("gap", struct.pack("<II", start, end))

    def reject(self, record: Rejected, now: int) -> None:
        """Keep a bad record, without its content if that names a forgotten account."""
        blanked = msgspec.structs.replace(record, detail="", raw="")
        self._add(
            "reject",
            _sized(record.reason.encode()),
            struct.pack("<I", now),
            _sized(msgspec.json.encode(record)),
            _sized(msgspec.json.encode(blanked)),
            _sized(b"".join(map(self._account, words(record.raw)))),
        )

    def tally(self, outcome: str, number: int) -> None:
        if number:
            self._add("tally", _sized(outcome.encode()), struct.pack("<I", number))

    def erase(self, hashed_id: bytes, *, only_unseen: bool = False) -> None:
        """Undo an id and forget it. With `only_unseen`, only a tombstone whose event never came."""
        self._add("erase", hashed_id, bytes([only_unseen]))

    def _add(self, operation: str, *parts: bytes) -> None:
        self._operations += (operation.encode(), b"\0", *parts)


def _sized(data: bytes) -> bytes:
    return len(data).to_bytes(4, "little") + data
