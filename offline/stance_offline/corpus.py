"""The bundled model's training pairs: the corpus in the repository, joined with public data.

offline/corpus/README.md describes the files.
"""

import gzip
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import msgspec

from stream_stance.events import Event, Quote, Stance
from stream_stance.formats.pairs import Pair
from stream_stance.formats.table import read_table

_MARKS = {"+": Stance.FAVOR, "++": Stance.FAVOR, "-": Stance.AGAINST, "?": Stance.UNCLEAR}
_LANGUAGES = {
    "English": "en",
    "Italian": "it",
    "German": "de",
    "French": "fr",
    "Spanish": "es",
    "Portuguese": "pt",
}
_REACTION_USES = 3
_CAMP_ANSWERS = 2  # from each camp, to each post

_Section = tuple[str, list[tuple[str, str]]]  # a heading, and the marked lines under it


def read_written(path: Path) -> Iterator[Pair]:
    """The pairs of one file of claims and responses."""
    blocks: list[list[_Section]] = []
    for mark, text in _marked_lines(path):
        if mark == ">":
            blocks.append([(text, [])])
        elif mark == "<" and blocks:
            blocks[-1].append((text, []))
        elif mark in _MARKS and blocks:
            blocks[-1][-1][1].append((mark, text))
    columns = {"source": path.stem}
    for block in blocks:
        for claim, responses in block:
            for mark, text in responses:
                yield Pair(claim, text, _MARKS[mark], columns)
                if mark == "++":
                    yield from (
                        Pair(other, text, Stance.AGAINST, columns) for other, _ in block if other != claim
                    )


def read_camps(path: Path, random: Random) -> Iterator[Pair]:
    """Each post as a claim, answered in favor by posts of its camp and against by the other camp's."""
    for _, posts in _sections(path):
        for camp, claim in posts:
            for side in "+-":
                answers = [text for mark, text in posts if mark == side and text != claim]
                label = Stance.FAVOR if side == camp else Stance.AGAINST
                for text in random.sample(answers, _CAMP_ANSWERS):
                    yield Pair(claim, text, label, {"source": path.stem})


def read_reactions(path: Path, written: Sequence[Pair], random: Random) -> Iterator[Pair]:
    """Responses that mean the same under any claim, put under written claims in their language."""
    claims = defaultdict(list)
    for pair in written:
        claims[pair.columns["source"][:2]].append(pair.claim)
    for language, reactions in _sections(path):
        for mark, text in reactions:
            for claim in random.sample(claims[_LANGUAGES[language]], _REACTION_USES):
                yield Pair(claim, text, _MARKS[mark], {"source": path.stem})


def read_congress(labels: Path, events: Path) -> Iterator[Pair]:
    """The labelled quotes of the Congress corpus. The repository holds only their ids and labels."""
    label = {row["id"]: Stance(row["label"]) for _, row in read_table(labels, ["id", "label"])}
    decoder = msgspec.json.Decoder(Event)
    with gzip.open(events) as lines:
        for event in map(decoder.decode, lines):
            if isinstance(event, Quote) and event.id in label and event.ref_text:
                yield Pair(event.ref_text, event.text, label.pop(event.id), {"source": "congress"})


def _marked_lines(path: Path) -> Iterator[tuple[str, str]]:
    for line in path.read_text(encoding="utf-8").splitlines():
        mark, _, text = line.strip().partition(" ")
        if text:
            yield mark, text


def _sections(path: Path) -> list[_Section]:
    sections: list[_Section] = []
    for mark, text in _marked_lines(path):
        if mark == "#":
            sections.append((text, []))
        else:
            sections[-1][1].append((mark, text))
    return sections
