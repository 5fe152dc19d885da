"""Cleaned text to token ids, the same way in training and in serving."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from stream_stance.classifier.manifest import ClaimFirst, WholePair

Ids = list[int]

_CHARACTERS_A_TOKEN = 16  # no vocabulary averages more, so text beyond this would be cut anyway

_HASHTAG = re.compile(r"#(\w+)")
_WORD_BREAK = re.compile(r"(?<=[a-zà-ÿ])(?=[A-Z0-9])|(?<=[A-Z0-9])(?=[A-Z][a-z])|_")
_SHOUTING = re.compile(r"\b[A-ZÀ-Þ]{2,}(?:[ ',.!]{1,3}[A-ZÀ-Þ]+)+\b|\b[A-ZÀ-Þ]{4,}\b")
_REPEATS = re.compile(r"(\D\D??)\1{3,}")
_TYPOGRAPHY = str.maketrans("‘’“”«»", '\'\'""""', "\ufe0f\u200d🏻🏼🏽🏾🏿")


def spell_out(text: str) -> str:
    """Rewrite what pretrained vocabularies shatter: hashtags, capitals, curly quotes and long repeats.

    >>> spell_out("VERGOGNA!!!!!! #IoVotoNo")
    'vergogna!!! Io Voto No'
    """
    text = _HASHTAG.sub(lambda tag: " " + _WORD_BREAK.sub(" ", tag[1]), text.translate(_TYPOGRAPHY))
    text = _SHOUTING.sub(lambda words: words[0].lower(), text)
    return " ".join(_REPEATS.sub(r"\1\1\1", text).split())


class ClaimFirstTokens:
    """`<s> claim </s>` and `<s> text </s>`, each cut without regard to the other."""

    def __init__(self, tokenizer: Tokenizer, reading: ClaimFirst) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self._tokenizer = tokenizer
        self._reading = reading

    def claim(self, claim: str) -> Ids:
        return self._encode(claim, self._reading.claim_tokens)

    def text(self, text: str) -> Ids:
        return self._encode(text, self._reading.text_tokens)

    def legible(self, ids: Ids) -> bool:
        """False for a script that the vocabulary lacks, where every word is a space and an unknown token."""
        return self._reading.unknown_id is None or 3 * ids.count(self._reading.unknown_id) < len(ids) - 2

    def _encode(self, text: str, limit: int) -> Ids:
        spelt = spell_out(text[: limit * _CHARACTERS_A_TOKEN])
        ids = self._tokenizer.encode(spelt, add_special_tokens=False).ids
        return [self._reading.start_id, *ids[: limit - 2], self._reading.end_id]


class WholePairTokens:
    """The tokenizer's own pair template, with the longer of the two texts cut first."""

    def __init__(self, tokenizer: Tokenizer, reading: WholePair) -> None:
        tokenizer.no_padding()
        tokenizer.enable_truncation(reading.max_tokens, strategy="longest_first")
        self._tokenizer = tokenizer
        self._reading = reading

    def pair(self, claim: str, text: str) -> tuple[Ids, Ids]:
        """Token ids and token types."""
        limit = self._reading.max_tokens * _CHARACTERS_A_TOKEN
        encoding = self._tokenizer.encode(claim[:limit], text[:limit])
        return encoding.ids, encoding.type_ids

    def pad(self, pairs: Sequence[tuple[Ids, Ids]]) -> dict[str, NDArray[np.int64]]:
        shape = len(pairs), max(len(ids) for ids, _ in pairs)
        input_ids = np.full(shape, self._reading.pad_id, np.int64)
        mask, types = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
        for row, (ids, type_ids) in enumerate(pairs):
            input_ids[row, : len(ids)], mask[row, : len(ids)], types[row, : len(ids)] = ids, 1, type_ids
        return {"input_ids": input_ids, "attention_mask": mask, "token_type_ids": types}
