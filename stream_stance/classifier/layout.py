"""The arrays that tell the claim-first network which token is where, and which may see which."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_stance.classifier.tokens import Ids

HIDDEN = -1e4
"""Added to the attention score of a key that must not be seen."""


class Segment(NamedTuple):
    """A claim, or a quote with the number of its claim. Cached claims are numbered first, then segments."""

    ids: Ids
    claim: int | None = None


class Layout(NamedTuple):
    """With T new tokens in N segments, of which M are quotes, and attention in R rows of Q by K."""

    tokens: NDArray[np.int64]  # [3, T]: id, position, and 0 for a claim's token or 1 for a quote's
    queries: NDArray[np.int64]  # [R, Q] into the new tokens
    keys: NDArray[np.int64]  # [R, K] into the cached tokens followed by the new ones
    mask: NDArray[np.float32]  # [R, 1, 1 or Q, K]: 0 or HIDDEN
    places: NDArray[np.int64]  # [T] into R * Q: where each token's result lies
    pooling: NDArray[np.float32]  # [N, T]: averages each segment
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
    past = int(lengths[:first].sum())
    claim_of = np.arange(len(lengths))
    claim_of[first:] = [n if s.claim is None else s.claim for n, s in enumerate(segments, first)]
    is_quote = claim_of != np.arange(len(lengths))

    owner = np.repeat(np.arange(len(lengths)), lengths)
    positions = np.arange(len(owner)) - starts[owner] + (lengths[claim_of] * is_quote)[owner]
    ids = np.concatenate([segment.ids for segment in segments])
    tokens = np.stack([ids, positions[past:], is_quote[owner[past:]]])

    if row_tokens:
        row_starts = _shared_rows(starts[~is_quote].tolist(), len(owner), row_tokens)
        own = np.diff(row_starts, append=len(owner))
        context = context_starts = np.zeros_like(own)
    else:
        row_starts, own = starts[first:], lengths[first:]
        context, context_starts = (lengths[claim_of] * is_quote)[first:], starts[claim_of][first:]

    query_steps = np.arange(own.max())
    real_query = query_steps < own[:, None]
    queries = row_starts[:, None] + query_steps * real_query
    key_steps = np.arange(-(-(context + own).max() // 16) * 16)  # whole vectors: no scalar tail in softmax
    real_key = key_steps < (context + own)[:, None]
    offsets = np.where(key_steps < context[:, None], context_starts[:, None], (row_starts - context)[:, None])
    keys = (offsets + key_steps) * real_key

    visible = real_key[:, None, :]
    if row_tokens:
        seer, seen = owner[queries][:, :, None], owner[keys][:, None, :]
        visible = visible & ((seen == seer) | (seen == claim_of[seer]))
    members = owner[past:] == np.arange(first, len(lengths))[:, None]
    return Layout(
        tokens=tokens,
        queries=queries - past,
        keys=keys,
        mask=np.where(visible, np.float32(0), np.float32(HIDDEN))[:, None],
        places=np.flatnonzero(real_query),
        pooling=(members / lengths[first:, None]).astype(np.float32),
        pairs=np.stack([claim_of[is_quote], np.flatnonzero(is_quote)]),
    )


def _shared_rows(claim_starts: list[int], total: int, row_tokens: int) -> NDArray[np.int64]:
    """The token at which each row starts. A row breaks only before a claim."""
    row_tokens = max(row_tokens, np.diff(claim_starts, append=total).max())  # all rows are padded to this
    row_starts = [0]
    for start, end in zip(claim_starts[1:], [*claim_starts[2:], total], strict=False):
        if end - row_starts[-1] > row_tokens:
            row_starts.append(start)
    return np.array(row_starts)
