"""The arrays that tell the claim-first network which token is where, and which may see which."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_stance.classifier.tokens import Ids

HIDDEN = -1e4
"""Added to the attention score of a key that must not be seen."""

_VECTOR = 16  # keys come in whole vectors, so that softmax has no scalar tail to sum in another order
_Numbers = NDArray[np.int64]


class Segment(NamedTuple):
    """A claim, or a quote with the number of its claim. Cached claims are numbered first, then segments."""

    ids: Ids
    claim: int | None = None


class Layout(NamedTuple):
    """With T new tokens in N segments, of which M are quotes, and attention in R rows of Q by K."""

    tokens: NDArray[np.int64]  # [3, T]: id, position, and 0 for a claim's token or 1 for a quote's
    queries: NDArray[np.int64]  # [R, Q] into the new tokens
    own_keys: NDArray[np.int64]  # [R, K] into the new tokens, for the layers that read each text alone
    own_mask: NDArray[np.float32]  # [R, 1, 1 or Q, K]: 0 or HIDDEN
    keys: NDArray[np.int64]  # into the cached tokens followed by the new ones, for the other layers
    mask: NDArray[np.float32]
    places: NDArray[np.int64]  # [T] into R * Q: where each token's result lies
    members: NDArray[np.float32]  # [N, T]: 1 where the token is the segment's
    pairs: NDArray[np.int64]  # [2, M]: the numbers of each quote's claim and of the quote


def lay_out(segments: Sequence[Segment], cached: Sequence[int] = (), row_tokens: int = 0) -> Layout:
    """Lay out `segments`, after cached claims of the lengths in `cached`.

    By default each segment has a row of attention to itself: its claim's keys, its own, and only then
    padding. Sums then run in the same order whatever else is in the batch, which matters because int8
    rounding would blow a difference in the last bit up to the second decimal of a probability.

    With `row_tokens`, for training, a claim shares a row with the quotes that follow it, and with further
    claims while they fit in so many tokens. No key is then copied twice.
    """
    first = len(cached)
    lengths = np.array([*cached, *(len(segment.ids) for segment in segments)])
    starts = np.cumsum(lengths) - lengths
    past = sum(cached)
    claim_of = np.arange(len(lengths))
    claim_of[first:] = [n if s.claim is None else s.claim for n, s in enumerate(segments, first)]
    is_quote = claim_of != np.arange(len(lengths))
    owner = np.repeat(np.arange(len(lengths)), lengths)
    positions = np.arange(len(owner)) - starts[owner]
    ids = np.concatenate([segment.ids for segment in segments])

    row_starts = (
        _shared_rows(starts[~is_quote].tolist(), len(owner), row_tokens) if row_tokens else starts[first:]
    )
    row_lengths = np.diff(row_starts, append=len(owner))
    steps = np.arange(row_lengths.max())
    real = steps < row_lengths[:, None]
    queries = row_starts[:, None] + steps * real
    own_keys, own_visible = _keys(row_starts, row_lengths, row_starts, np.zeros_like(row_lengths))
    if row_tokens:
        seer, seen = owner[queries][:, :, None], owner[own_keys][:, None, :]
        keys, visible = own_keys, own_visible & ((seen == seer) | (seen == claim_of[seer]))
        own_visible = own_visible & (seen == seer)
    else:
        keys, visible = _keys(
            row_starts, row_lengths, starts[claim_of][first:], (lengths[claim_of] * is_quote)[first:]
        )
    return Layout(
        tokens=np.stack([ids, positions[past:], is_quote[owner[past:]]]),
        queries=queries - past,
        own_keys=own_keys - past,
        own_mask=_mask(own_visible),
        keys=keys,
        mask=_mask(visible),
        places=np.flatnonzero(real),
        members=(owner[past:] == np.arange(first, len(lengths))[:, None]).astype(np.float32),
        pairs=np.stack([claim_of[is_quote], np.flatnonzero(is_quote)]),
    )


def _keys(
    starts: _Numbers, lengths: _Numbers, claim_starts: _Numbers, claim_lengths: _Numbers
) -> tuple[_Numbers, NDArray[np.bool_]]:
    """For each row its claim's tokens, then its own, then padding; and which of them are not padding."""
    totals = claim_lengths + lengths
    steps = np.arange(-(-totals.max() // _VECTOR) * _VECTOR)
    real = steps < totals[:, None]
    offsets = np.where(
        steps < claim_lengths[:, None], claim_starts[:, None], (starts - claim_lengths)[:, None]
    )
    return np.where(real, offsets + steps, starts[:, None]), real[:, None, :]


def _mask(visible: NDArray[np.bool_]) -> NDArray[np.float32]:
    return np.where(visible, np.float32(0), np.float32(HIDDEN))[:, None]


def _shared_rows(claim_starts: list[int], total: int, row_tokens: int) -> _Numbers:
    """The token at which each row starts. A row breaks only before a claim."""
    row_tokens = max(row_tokens, np.diff(claim_starts, append=total).max())  # all rows are padded to this
    row_starts = [0]
    for start, end in zip(claim_starts[1:], [*claim_starts[2:], total], strict=False):
        if end - row_starts[-1] > row_tokens:
            row_starts.append(start)
    return np.array(row_starts)
