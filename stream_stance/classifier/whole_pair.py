"""Serving an ordinary sequence classifier, which reads the claim again with every quote."""

from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from stream_stance.classifier.calibration import LABELS, NEVER, Logits
from stream_stance.classifier.manifest import WholePair
from stream_stance.classifier.runtime import Runtime
from stream_stance.classifier.tokens import Ids, WholePairTokens


class WholePairReader:
    def __init__(self, runtime: Runtime, tokenizer: Tokenizer, reading: WholePair) -> None:
        self._runtime = runtime
        self._tokens = WholePairTokens(tokenizer, reading)
        self._columns = [LABELS.index(label) for label in reading.labels]

    def read(self, cleaned: Sequence[tuple[str, str]]) -> Logits:
        logits = np.full((len(cleaned), len(LABELS)), NEVER, np.float32)
        if cleaned:
            encoded = [self._tokens.pair(claim, text) for claim, text in cleaned]
            logits[:, self._columns] = self._runtime.in_batches(self._run, encoded, lambda pair: len(pair[0]))
        return logits

    def _run(self, batch: list[tuple[Ids, Ids]]) -> Logits:
        return self._runtime.run(self._tokens.pad(batch))[0]
