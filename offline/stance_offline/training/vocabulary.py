"""Trimming a multilingual vocabulary, which is most of a small model's size."""

import json
import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from tokenizers import Tokenizer

from stream_stance.classifier.tokens import spell_out
from stream_stance.errors import StanceError

_LIKENESS_WEIGHT = 1.5


def trim(tokenizer: Tokenizer, texts: Iterable[str], size: int) -> tuple[Tokenizer, list[int]]:
    """A SentencePiece tokenizer with `size` pieces, and the old id of each. Special tokens keep their order.

    Kept first are the pieces that `texts` use, and every emoji and punctuation mark. The rest of the room
    goes to words that the texts happen to lack: pieces are ranked by their own score, which is their log
    frequency over all languages, plus how much their spelling is like that of the pieces in use.
    """
    spec = json.loads(tokenizer.to_str())
    if spec["model"]["type"] != "Unigram":
        raise StanceError("Only a SentencePiece vocabulary (CamemBERT, XLM-R) can be trimmed.")
    pieces: list[tuple[str, float]] = spec["model"]["vocab"]
    used = Counter(n for text in set(texts) for n in tokenizer.encode(spell_out(text)).ids if n < len(pieces))
    special = {token["id"] for token in spec["added_tokens"]}
    ours = _Spelling([pieces[n][0] for n in used])
    anyones = _Spelling([piece for piece, _ in pieces if ours.can_spell(piece)])

    def rank(n: int) -> tuple[int, float]:
        piece, score = pieces[n]
        if n in special or n in used:
            return 3 if n in special else 2, used[n]
        if len(piece) == 1 and (unicodedata.category(piece)[0] in "PS" or piece < "\u0250"):
            return 1, score
        if ours.can_spell(piece):
            return 0, score + _LIKENESS_WEIGHT * (ours.log_odds(piece) - anyones.log_odds(piece))
        return -1, score

    kept = sorted(sorted(range(len(pieces)), key=rank, reverse=True)[:size])
    new_id = {old: new for new, old in enumerate(kept)}
    spec["model"]["vocab"] = [(pieces[n][0], round(pieces[n][1], 3)) for n in kept]
    spec["model"]["unk_id"] = new_id[spec["model"]["unk_id"]]
    spec["added_tokens"] = [
        {**token, "id": new_id[token["id"]]} for token in spec["added_tokens"] if token["id"] in new_id
    ]
    spec["post_processor"] = None  # it names old ids, and a claim-first model adds its own special tokens
    return Tokenizer.from_str(json.dumps(spec)), kept


class _Spelling:
    """A letter-trigram model of some pieces."""

    def __init__(self, pieces: Sequence[str]) -> None:
        letters = Counter(letter for piece in pieces for letter in piece.lower())
        self._alphabet = {letter for letter, count in letters.items() if count > len(pieces) / 2000}
        self._trigrams = Counter(gram for piece in pieces for gram in self._grams(piece))
        self._contexts: Counter[str] = Counter()
        for gram, count in self._trigrams.items():
            self._contexts[gram[:2]] += count

    def can_spell(self, piece: str) -> bool:
        return all(letter in self._alphabet or letter.isascii() for letter in piece.lower())

    def log_odds(self, piece: str) -> float:
        grams = self._grams(piece)
        return sum(math.log((self._trigrams[g] + 0.1) / (self._contexts[g[:2]] + 3)) for g in grams)

    @staticmethod
    def _grams(piece: str) -> list[str]:
        padded = f"^^{piece.lower()}$"
        return [padded[n : n + 3] for n in range(len(padded) - 2)]
