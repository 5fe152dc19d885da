"""The bundled model's training pairs: the corpus in the repository, joined with public data."""

from collections.abc import Iterator
from pathlib import Path

from stream_stance.events import Stance
from stream_stance.formats.pairs import Pair

_MARKS = {"+": Stance.FAVOR, "++": Stance.FAVOR, "-": Stance.AGAINST, "?": Stance.UNCLEAR}


def read_written(path: Path) -> Iterator[Pair]:
    """The pairs of one file in the format of offline/corpus/README.md. Lines without a mark are skipped."""
    blocks: list[list[tuple[str, list[tuple[str, str]]]]] = []
    for line in path.read_text(encoding="utf-8").splitlines():
        mark, _, text = line.strip().partition(" ")
        if mark == ">":
            blocks.append([])
        if blocks and mark in "><" and text:
            blocks[-1].append((text, []))
        elif blocks and blocks[-1] and mark in _MARKS and text:
            blocks[-1][-1][1].append((mark, text))
    for number, block in enumerate(blocks):
        for claim, responses in block:
            for mark, text in responses:
                columns = {"source": path.stem, "block": f"{path.stem}:{number}"}
                yield Pair(claim, text, _MARKS[mark], columns)
                if mark == "++":
                    yield from (
                        Pair(other, text, Stance.AGAINST, columns) for other, _ in block if other != claim
                    )
