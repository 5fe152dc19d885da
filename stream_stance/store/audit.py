"""The labels that analysts give to sampled quotes, and the error rates that follow from them.

A label holds no text and no follower: it points at its quote, and goes when the quote goes.
"""

import struct
from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec import Struct, msgpack

from stream_stance.errors import StanceError
from stream_stance.events import Stance
from stream_stance.observations import JudgedQuote
from stream_stance.store.connection import Store
from stream_stance.store.keys import PREFIX
from stream_stance.store.quotes import find_quotes

_LABELS = PREFIX + "audit"  # hash: _PLACE -> Label
_EDITION = PREFIX + "audit:edition"  # counts the changes to the labels

_PLACE = struct.Struct("<IQ")  # the quote's time and key


class Label(Struct, frozen=True, array_like=True):
    """`community` is the follower's when the quote was sampled. `time` is the wall clock's."""

    stance: Stance
    community: int
    time: float


class Tally(Struct, frozen=True):
    """Labels against the model's answers.

    `favor_decided` counts the quotes labelled favor on which the model took a side, and `favor_right` those
    of them on which it agreed; likewise for against. `unclear` counts those that the model left unclear.
    """

    labelled: int = 0
    unclear: int = 0
    favor_right: int = 0
    favor_decided: int = 0
    against_right: int = 0
    against_decided: int = 0


def set_label(store: Store, time: int, key: int, label: Label) -> None:
    with store.redis.pipeline() as transaction:
        transaction.hset(_LABELS, _PLACE.pack(time, key), msgpack.encode(label)).incr(_EDITION).execute()
    if not find_quotes(store, [(time, key)]):  # checked afterwards, so that it cannot race an erasure
        remove_label(store, time, key)
        raise StanceError("That quote has been deleted meanwhile.")


def remove_label(store: Store, time: int, key: int) -> bool:
    with store.redis.pipeline() as transaction:
        return bool(transaction.hdel(_LABELS, _PLACE.pack(time, key)).incr(_EDITION).execute()[0])


def audit_edition(store: Store) -> int:
    return int(store.redis.get(_EDITION) or 0)


def read_labels(store: Store) -> list[tuple[JudgedQuote, Label]]:
    """Each label whose quote still counts, in the order in which they were given."""
    labels = {
        _PLACE.unpack(place): msgpack.decode(stored, type=Label)
        for place, stored in store.redis.hgetall(_LABELS).items()
    }
    found = [(quote, labels[quote.time, quote.key]) for quote in find_quotes(store, list(labels))]
    return sorted(found, key=lambda pair: (pair[1].time, pair[0].key))


def drop_orphans(store: Store) -> None:
    """Remove the labels of quotes that were deleted, erased or aged out."""
    places = [_PLACE.unpack(place) for place in store.redis.hkeys(_LABELS)]
    for time, key in set(places) - {(quote.time, quote.key) for quote in find_quotes(store, places)}:
        remove_label(store, time, key)


def audit_counts(store: Store, model: str) -> dict[int, Tally]:
    """How this model did on the labelled quotes, by the followers' community."""
    return tally(read_labels(store), model)


def tally(labelled: Iterable[tuple[JudgedQuote, Label]], model: str) -> dict[int, Tally]:
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for quote, label in labelled:
        if quote.model != model:
            continue
        count = counts[label.community]
        count["labelled"] += 1
        if quote.stance is Stance.UNCLEAR:
            count["unclear"] += 1
        elif label.stance is not Stance.UNCLEAR:
            count[f"{label.stance}_decided"] += 1
            count[f"{label.stance}_right"] += quote.stance is label.stance
    return {community: Tally(**count) for community, count in counts.items()}
