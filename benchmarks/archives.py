"""Simulated archives with the paper's proportions: heavy-tailed, loyal followers in five blocs."""

import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np

PAPER_FOLLOWERS = 934_000
PAPER_REPOSTS = 17_000_000
PAPER_QUOTES = 1_000_000
LEADERS = 367

_BLOCS = 5
_START = np.datetime64("2018-01-01T00:00:00")
_CHUNK = 200_000
_WORDS = 5_000


def write_archive(
    folder: Path, scale: float, *, quotes: bool = True, days: int = 1_826, seed: int = 0
) -> int:
    """Writes `events.jsonl` and `roster.csv` at `scale` times the paper's size; returns how many events."""
    with (folder / "roster.csv").open("w", newline="") as file:
        rows = ((_leader(number), f"Leader {number}") for number in range(LEADERS))
        csv.writer(file).writerows([("id", "name"), *rows])
    total = int(scale * (PAPER_REPOSTS + PAPER_QUOTES * quotes))
    share = PAPER_QUOTES / (PAPER_REPOSTS + PAPER_QUOTES) * quotes
    with (folder / "events.jsonl").open("w") as file:
        file.writelines(_lines(total, int(scale * PAPER_FOLLOWERS), share, days, np.random.default_rng(seed)))
    return total


def _leader(number: int) -> str:
    return str(10_000_000 + 7_919 * number)


def _lines(
    total: int, followers: int, quote_share: float, days: int, rng: np.random.Generator
) -> Iterator[str]:
    activity = rng.lognormal(0, 1.7, followers)
    activity = np.cumsum(activity / activity.sum())
    bloc = rng.integers(_BLOCS, size=followers)
    per_bloc = LEADERS // _BLOCS
    favourites = (rng.random((followers, 8)) ** 2.5 * per_bloc).astype(int) * _BLOCS + bloc[:, None]
    vocabulary = ["".join(rng.choice(list("aeioulmnrstcdp"), rng.integers(2, 10))) for _ in range(_WORDS)]
    everyone = rng.permutation(total) < followers  # each follower acts at least once
    seen = 0
    for first in range(0, total, _CHUNK):
        size = min(_CHUNK, total - first)
        who = np.minimum(np.searchsorted(activity, rng.random(size)), followers - 1)
        debuts = np.flatnonzero(everyone[first : first + size])
        who[debuts], seen = np.arange(seen, seen + len(debuts)), seen + len(debuts)
        is_quote = rng.random(size) < quote_share
        wanders = rng.random(size) < np.where(is_quote, 0.5, 0.06)
        whom = np.where(
            wanders, rng.integers(LEADERS, size=size), favourites[who, rng.geometric(0.4, size) % 8]
        )
        favors = rng.random(size) < np.where(whom % _BLOCS == bloc[who], 0.85, 0.2)
        seconds = (np.arange(first, first + size) * (days * 86_400 / total)).astype(int)
        times = np.datetime_as_string(_START + seconds, timezone="UTC")
        columns = who, whom, seconds // 21_600, is_quote, favors, times
        for number, (follower, leader, shift, quotes, favor, time) in enumerate(
            zip(*(column.tolist() for column in columns), strict=True), 1_300_000_000_000_000_000 + first
        ):
            post = 1_200_000_000_000_000_000 + shift * LEADERS + leader
            common = (
                f'"id":"{number}","author":"{700_000_000_000 + follower}","time":"{time}",'
                f'"ref_id":"{post}","ref_author":"{_leader(leader)}"'
            )
            if quotes:
                text = " ".join(
                    vocabulary[word] for word in (rng.random(16) ** 3 * _WORDS).astype(int).tolist()
                )
                stance = "favor" if favor else "against"
                yield f'{{"type":"quote",{common},"text":"{text}","stance":"{stance}"}}\n'
            else:
                yield f'{{"type":"repost",{common}}}\n'
