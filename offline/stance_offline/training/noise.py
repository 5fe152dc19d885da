"""Roughening text as real posts are rough, so that a model leans less on any one word."""

import re
from random import Random

_PUNCTUATION = re.compile(r"[.,;:]")


def roughen(text: str, random: Random) -> str:
    """Changes that seldom alter a stance: case, punctuation, a typo, a lost word or a cut ending."""
    if random.random() < 0.5:  # a writer's habits, which would otherwise stand in for the label
        text = text[:1].upper() + text[1:]
        text = text.removesuffix(".") if not text[-1:].isalnum() else text + "."
    words = text.split()
    change = random.randrange(5)
    if change == 0:
        return text.lower()
    if change == 1:
        return _PUNCTUATION.sub("", text)
    if change == 2 and len(words) > 14:
        return " ".join(words[: random.randint(len(words) * 2 // 3, len(words) - 1)]) + "…"
    # Short words are spared: the negations are among them.
    long_words = [n for n, word in enumerate(words) if len(word) > 5]
    if len(long_words) > 2:
        n = random.choice(long_words)
        at = random.randrange(1, len(words[n]))
        words[n] = "" if change == 3 else words[n][:at] + words[n][at + 1 :]
    return " ".join(filter(None, words))
