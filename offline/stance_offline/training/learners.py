"""A torch model with its tokenizer, in either of the two ways of reading a pair."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from random import Random

import msgspec
import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from transformers import PreTrainedModel, PreTrainedTokenizerFast

from stance_offline.training import batches
from stance_offline.training.network import ClaimFirstNetwork
from stream_stance.classifier.calibration import LABELS, NEVER, Logits
from stream_stance.classifier.layout import Segment, lay_out
from stream_stance.classifier.manifest import TOKENIZER, ClaimFirst, WholePair
from stream_stance.classifier.tokens import ClaimFirstTokens, WholePairTokens
from stream_stance.formats.pairs import Pair
from stream_stance.text import clean

_ROW_TOKENS = 144
_PREDICTION_BATCH = 32


class Learner(ABC):
    model: PreTrainedModel
    reading: ClaimFirst | WholePair
    tokenizer: Tokenizer

    @abstractmethod
    def batches(self, pairs: Sequence[Pair], size: int, random: Random) -> list[list[int]]:
        """Each pair's number once, in ceil(len(pairs) / size) batches."""

    @abstractmethod
    def logits(self, cleaned: Sequence[tuple[str, str]]) -> Tensor:
        """One row for each (claim, text), with columns in the order of `LABELS`."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write a Hugging Face checkpoint."""

    def predict(self, pairs: Sequence[Pair]) -> Logits:
        """Logits of pairs as posted, in fp32 unless the caller has entered autocast."""
        self.model.eval()
        logits = np.zeros((len(pairs), len(LABELS)), np.float32)
        with torch.no_grad():
            for batch in self.batches(pairs, _PREDICTION_BATCH, Random(0)):
                cleaned = [(clean(pairs[n].claim), clean(pairs[n].text)) for n in batch]
                logits[batch] = self.logits(cleaned).float().cpu().numpy()
        return logits


class ClaimFirstLearner(Learner):
    model: ClaimFirstNetwork
    reading: ClaimFirst

    def __init__(self, model: ClaimFirstNetwork, tokenizer: Tokenizer, reading: ClaimFirst) -> None:
        self.model, self.tokenizer, self.reading = model, tokenizer, reading
        self._tokens = ClaimFirstTokens(tokenizer, reading)

    def batches(self, pairs: Sequence[Pair], size: int, random: Random) -> list[list[int]]:
        return batches.by_claim(pairs, size, random)

    def logits(self, cleaned: Sequence[tuple[str, str]]) -> Tensor:
        quotes = defaultdict(list)
        for number, (claim, _) in enumerate(cleaned):
            quotes[claim].append(number)
        segments: list[Segment] = []
        for claim, numbers in quotes.items():
            place = len(segments)
            segments.append(Segment(self._tokens.claim(claim)))
            segments += [Segment(self._tokens.text(cleaned[n][1]), place) for n in numbers]
        layout = lay_out(segments, row_tokens=_ROW_TOKENS)
        logits: Tensor = self.model(*(torch.from_numpy(array).to(self.model.device) for array in layout))[0]
        return logits[np.argsort([n for numbers in quotes.values() for n in numbers])]

    def save(self, folder: Path) -> None:
        self.model.config.stance_reading = msgspec.to_builtins(self.reading)
        self.model.save_pretrained(folder)
        self.tokenizer.save(str(folder / TOKENIZER), pretty=False)


class WholePairLearner(Learner):
    reading: WholePair

    def __init__(
        self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerFast, reading: WholePair
    ) -> None:
        self.model, self.tokenizer, self.reading = model, tokenizer.backend_tokenizer, reading
        self._wrapper = tokenizer
        self._tokens = WholePairTokens(self.tokenizer, reading)

    def batches(self, pairs: Sequence[Pair], size: int, random: Random) -> list[list[int]]:
        return batches.by_length(pairs, size, random)

    def logits(self, cleaned: Sequence[tuple[str, str]]) -> Tensor:
        padded = self._tokens.pad([self._tokens.pair(claim, text) for claim, text in cleaned])
        inputs = {name: torch.from_numpy(array).to(self.model.device) for name, array in padded.items()}
        if getattr(self.model.config, "type_vocab_size", 0) < 2:
            del inputs["token_type_ids"]
        own = self.model(**inputs).logits.float()
        logits: Tensor = own.new_full((len(cleaned), len(LABELS)), NEVER)
        logits[:, [LABELS.index(label) for label in self.reading.labels]] = own
        return logits

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self._wrapper.save_pretrained(folder)
