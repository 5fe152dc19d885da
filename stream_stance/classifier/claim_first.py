"""Serving a claim-first model: a claim is encoded once, and each quote pays only for its own tokens."""

from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from stream_stance.classifier.calibration import LABELS, Logits
from stream_stance.classifier.layout import Layout, Segment, lay_out
from stream_stance.classifier.manifest import ClaimFirst
from stream_stance.classifier.runtime import Runtime
from stream_stance.classifier.tokens import ClaimFirstTokens, Ids

_CLAIMS_A_THREAD = 16  # in hand at one time, whatever the cache may keep


class _Encoded(NamedTuple):
    states: NDArray[np.float32]  # [keys and values of each top layer, tokens, width]
    summary: NDArray[np.float32]  # [1, width]


class ClaimFirstReader:
    """Keeps the most recently used claims, up to `cache_bytes`."""

    def __init__(self, runtime: Runtime, tokenizer: Tokenizer, reading: ClaimFirst, cache_bytes: int) -> None:
        self._runtime = runtime
        self._tokens = ClaimFirstTokens(tokenizer, reading)
        self._past_names = [name for name in runtime.inputs if name not in Layout._fields]
        self._nothing = np.zeros((0, runtime.inputs[self._past_names[0]][-1]), np.float32)
        self._cache: OrderedDict[tuple[int, ...], _Encoded] = OrderedDict()
        self._room = cache_bytes

    def read(self, cleaned: Sequence[tuple[str, str]]) -> Logits:
        """Logits of each pair, or zeros if it is in a script that the vocabulary lacks."""
        claim_ids = {claim: self._tokens.claim(claim) for claim in {claim for claim, _ in cleaned}}
        quotes: defaultdict[tuple[int, ...], list[tuple[int, Ids]]] = defaultdict(list)
        for number, (claim, text) in enumerate(cleaned):
            ids = self._tokens.text(text)
            if self._tokens.legible(ids) and self._tokens.legible(claim_ids[claim]):
                quotes[tuple(claim_ids[claim])].append((number, ids))

        logits = np.zeros((len(cleaned), len(LABELS)), np.float32)
        # Cached claims go first, before new ones can push them out. Like lengths together pad least.
        claims = sorted(quotes, key=lambda claim: (claim not in self._cache, len(claim)))
        step = _CLAIMS_A_THREAD * self._runtime.threads
        for start in range(0, len(claims), step):
            encoded = self._recall(claims[start : start + step])
            work = [(state, ids) for claim, state in encoded.items() for _, ids in quotes[claim]]
            numbers = [number for claim in encoded for number, _ in quotes[claim]]
            logits[numbers] = self._runtime.in_batches(self._read_quotes, work, lambda quote: len(quote[1]))
        return logits

    def _recall(self, claims: list[tuple[int, ...]]) -> dict[tuple[int, ...], _Encoded]:
        missing = [claim for claim in claims if claim not in self._cache]
        for claim, new in zip(missing, self._runtime.in_batches(self._encode, missing, len), strict=True):
            self._cache[claim] = new
            self._room -= new.states.nbytes
        for claim in claims:
            self._cache.move_to_end(claim)
        encoded = {claim: self._cache[claim] for claim in claims}
        while self._room < 0:
            self._room += self._cache.popitem(last=False)[1].states.nbytes
        return encoded

    def _encode(self, claims: list[tuple[int, ...]]) -> list[_Encoded]:
        layout = lay_out([Segment(list(claim)) for claim in claims])
        feed = layout._asdict() | dict.fromkeys(self._past_names, self._nothing)
        _, *states, summaries = self._runtime.run(feed)
        ends = np.cumsum([len(claim) for claim in claims])
        return [
            _Encoded(np.stack([state[end - len(claim) : end] for state in states]), summaries[[n]])
            for n, (claim, end) in enumerate(zip(claims, ends, strict=True))
        ]

    def _read_quotes(self, quotes: list[tuple[_Encoded, Ids]]) -> Logits:
        claims = {id(claim): claim for claim, _ in quotes}
        numbers = {key: number for number, key in enumerate(claims)}
        layout = lay_out(
            [Segment(ids, numbers[id(claim)]) for claim, ids in quotes],
            cached=[claim.states.shape[1] for claim in claims.values()],
        )
        states = np.concatenate([claim.states for claim in claims.values()], axis=1)
        summaries = np.concatenate([claim.summary for claim in claims.values()])
        past = dict(zip(self._past_names, [*states, summaries], strict=True))
        return self._runtime.run(layout._asdict() | past, ["logits"])[0]
