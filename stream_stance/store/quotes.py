"""Reads quotes, the claims that they answer, and the queue of quotes whose claim came late."""

from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import Any

import msgspec

from stream_stance.events import Stance
from stream_stance.observations import JudgedQuote
from stream_stance.store import keys
from stream_stance.store.connection import Store
from stream_stance.store.keys import ENTRY, Kind, ledger_place, to_bytes, to_number
from stream_stance.store.log import hours_between
from stream_stance.times import HOUR

_STANCES = {Kind[stance.name].value: stance for stance in Stance}
_BODY = msgspec.msgpack.Decoder(tuple[str, str, str, float | None, str])
_BODY_AT = ENTRY.size + 8


def encode_body(quote_id: str, ref_id: str, text: str, p_favor: float | None, model: str) -> bytes:
    return msgspec.msgpack.encode((quote_id, ref_id, text, p_favor, model))


def read_quotes(store: Store, start: int, end: int) -> list[JudgedQuote]:
    """The quotes with start <= time < end that count now, sorted by time and key."""
    with store.redis.pipeline(transaction=False) as pipe:
        for hour in hours_between(store, start, end):
            pipe.hgetall(f"{keys.QUOTES}{hour}")
        stored = [item for hour in pipe.execute() for item in hour.items()]
    quotes = _decode(store, (item for item in stored if start <= ENTRY.unpack_from(item[1])[3] < end))
    return sorted(quotes, key=lambda quote: (quote.time, quote.key))


def find_quotes(store: Store, wanted: Sequence[tuple[int, int]]) -> list[JudgedQuote]:
    """The quotes with these (time, key), in that order, less those deleted or erased since."""
    with store.redis.pipeline(transaction=False) as pipe:
        for time, key in wanted:
            pipe.hget(f"{keys.QUOTES}{time // HOUR}", to_bytes(key))
        values = pipe.execute()
    return _decode(
        store, ((to_bytes(key), value) for (_, key), value in zip(wanted, values, strict=True) if value)
    )


def read_claims(store: Store, claims: Collection[int], *, for_display: bool = True) -> dict[int, str]:
    """The texts that are known, by `JudgedQuote.claim`. A hidden account's are not for display."""
    values = store.redis.hmget(keys.CLAIMS, [to_bytes(claim) for claim in claims]) if claims else []
    found = {claim: value for claim, value in zip(claims, values, strict=True) if value}
    hidden = _hidden(store, {to_number(value[:8]) for value in found.values()}) if for_display else set()
    return {
        claim: value[keys.CLAIM_HEAD.size :].decode()
        for claim, value in found.items()
        if to_number(value[:8]) not in hidden
    }


def already_known(store: Store, hashed_ids: Sequence[bytes]) -> list[bool]:
    """Whether each id has been counted or deleted before."""
    return [entry is not None for entry in _entries(store, hashed_ids)]


def ready_quotes(store: Store, limit: int) -> list[tuple[str, JudgedQuote]]:
    """Up to `limit` (claim's text, quote) that waited for a claim which has now come."""
    claims = dict(islice(store.redis.hscan_iter(keys.READY, count=limit), limit))
    with store.redis.pipeline(transaction=False) as pipe:
        for claim in claims:
            pipe.srandmember(keys.WAITING.encode() + claim, max(limit // len(claims), 1))
        ids = [hashed_id for waiting in pipe.execute() for hashed_id in waiting]
        counted = {
            hashed_id: ENTRY.unpack(entry)[3]
            for hashed_id, entry in zip(ids, _entries(store, ids), strict=True)
            if entry and len(entry) == ENTRY.size
        }
        for hashed_id, time in counted.items():
            pipe.hget(f"{keys.QUOTES}{time // HOUR}", hashed_id)
        quotes = [_quote(key, value) for key, value in zip(counted, pipe.execute(), strict=True) if value]
    return [(claims[to_bytes(quote.claim)].decode(), quote) for quote in quotes]


def _entries(store: Store, hashed_ids: Sequence[bytes]) -> list[Any]:
    with store.redis.pipeline(transaction=False) as pipe:
        for hashed_id in hashed_ids:
            pipe.hget(*ledger_place(hashed_id))
        return list(pipe.execute())


def _quote(hashed_id: bytes, value: bytes) -> JudgedQuote:
    follower, leader, kind, time = ENTRY.unpack_from(value)
    quote_id, ref_id, text, p_favor, model = _BODY.decode(value[_BODY_AT:])
    claim = to_number(value[ENTRY.size : _BODY_AT])
    return JudgedQuote(
        to_number(hashed_id),
        time,
        follower,
        leader,
        claim,
        _STANCES[kind],
        p_favor,
        model,
        quote_id,
        ref_id,
        text,
    )


def _decode(store: Store, stored: Iterable[tuple[bytes, bytes]]) -> list[JudgedQuote]:
    """A suspended or deactivated account's quotes still count, but come without their words."""
    quotes = [_quote(hashed_id, value) for hashed_id, value in stored]
    if hidden := _hidden(store, {quote.follower for quote in quotes}):
        return [
            msgspec.structs.replace(quote, text="") if quote.follower in hidden else quote for quote in quotes
        ]
    return quotes


def _hidden(store: Store, accounts: set[int]) -> set[int]:
    if not accounts or not store.redis.exists(keys.STANDING):
        return set()
    standings = store.redis.hmget(keys.STANDING, [to_bytes(account) for account in accounts])
    return {
        account
        for account, standing in zip(accounts, standings, strict=True)
        if standing and keys.STANDING_VALUE.unpack(standing)[1]
    }
