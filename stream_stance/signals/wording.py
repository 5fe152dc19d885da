"""A text as a set of words, so that copies can be told despite small edits, in any language."""

import re
import unicodedata
from array import array
from collections.abc import Iterable
from itertools import pairwise
from typing import TypeAlias
from zlib import crc32

from stream_stance.text import clean

Words: TypeAlias = "array[int]"  # hashes of distinct words, ascending

_MAX_CHARACTERS = 1_000
_ASCII_WORD = re.compile(r"#\w+|(\w+)")
# Scripts without spaces are cut into overlapping pairs of characters.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # their vowel signs are not \w
_WORD = re.compile(rf"\#\w+|(?=([{_UNSPACED}]{{2}})).|((?:(?![{_UNSPACED}])[\w{_INDIC}])+)")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u200c\u200d\u00ad]")
_WORDS_AS_PAIRS = 2  # a word of an unspaced script is about two characters long


def word_list(text: str) -> list[int]:
    """Hashes of the words in order, without links, mentions, hashtags, case, accents or ornamental type."""
    text = clean(text[:_MAX_CHARACTERS])
    if text.isascii():
        words = _ASCII_WORD.findall(text.lower())
    else:
        found = _WORD.findall(_ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold())
        # Keeping pairs by their hash, not their place, lets an insertion leave the rest as it was.
        words = [
            word or (pair if crc32(pair.encode()) % _WORDS_AS_PAIRS == 0 else "") for pair, word in found
        ]
    return [crc32(word.encode()) for word in words if word]


def word_set(text: str) -> Words:
    return array("I", sorted(set(word_list(text))))


def echoed(text: str, claims: Iterable[str]) -> set[int]:
    """The words of `text` that only repeat a claim: two in a row, or most of the text in any order."""
    words = word_list(text)
    pairs = set(pairwise(words))
    found: set[int] = set()
    for claim in map(word_list, claims):
        shared = set(words).intersection(claim)
        if len(shared) >= 0.7 * len(set(words)):
            found |= shared
        found.update(*pairs.intersection(pairwise(claim)))
    return found
