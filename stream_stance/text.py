"""Cleaning a post before a model reads it."""

import html
import re
import unicodedata

# Every alternative can start only where a word starts, which keeps the scan linear on hostile text.
_LINKS_AND_MENTIONS = re.compile(
    "|".join(
        [
            r"(?:https?://|\bwww\.)\S+",
            r"\bhttps?:?/?…",  # a link cut off by the platform
            r"(?<![\w.-])(?:[a-z0-9][a-z0-9-]{0,62}\.){1,5}[a-z]{2,12}/\S+",  # example.org/news/20...
            r"^RT @\w+(?:[.-]\w+)*:",
            r"(?<!\w)@[a-z0-9-]{1,63}(?:\.[a-z0-9][a-z0-9-]*)+(?!\w)",  # @ada.bsky.social
            r"(?<!\w)@\w+(?:@\w+(?:[.-]\w+)+)?",
        ]
    )
)
_ENTITIES = re.compile(r"&(?:amp|lt|gt|quot|#39);")
# Controls, invisible marks, lone surrogates and replacement characters. The joiner inside emoji stays.
_NOT_TEXT = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069"
    "\ud800-\udfff\ufeff\ufffc\ufffd]"
)


def clean(text: str) -> str:
    """Remove links, mentions, characters that are not UTF-8, line breaks and tabs, as the paper does.

    Links include the shortened ones that Bluesky shows without a scheme, and mentions include its dotted
    handles. The HTML entities that X leaves in its text are decoded. Time is linear in the length.

    >>> clean("@ada.bsky.social Sì!\\nLeggi example.org/news/20... &amp; condividi")
    'Sì! Leggi & condividi'
    """
    text = _ENTITIES.sub(lambda entity: html.unescape(entity[0]), _NOT_TEXT.sub("", text))
    return " ".join(_LINKS_AND_MENTIONS.sub(" ", text).split())


def has_words(text: str) -> bool:
    """Whether anything but punctuation is left after cleaning. Emoji count as words."""
    return not is_wordless(clean(text))


def is_wordless(cleaned: str) -> bool:
    """The opposite of `has_words`, for text that is already clean."""
    return not any(char.isalnum() or unicodedata.category(char) == "So" for char in cleaned)
