"""A sample for a person to label blind, and the weak labels' score against that person."""

import csv
import logging
from collections.abc import Sequence
from hashlib import blake2b
from pathlib import Path
from random import Random

import msgspec
from msgspec import Struct

from stance_offline.evaluation import Estimate, score
from stance_offline.weak.files import private_file
from stance_offline.weak.rule import SIDES, balance
from stream_stance.classifier import Judgment
from stream_stance.errors import StanceError
from stream_stance.events import Stance
from stream_stance.formats.cells import guard_text
from stream_stance.formats.pairs import Pair
from stream_stance.formats.table import read_table

log = logging.getLogger(__name__)

_LABELS = {stance.value: stance for stance in Stance} | {"neutral": Stance.UNCLEAR}


class Check(Struct, frozen=True):
    """The paper's Table 3. In `f1`, a weak label on a pair that the person found unclear is an error."""

    pairs: int
    counts: dict[Stance, dict[Stance, int]]  # [the person's label][weak label]
    f1: dict[Stance, float | None]
    agreement: Estimate | None  # on the pairs to which the person gave a side


def write_sample(path: Path, pairs: list[Pair], size: int, seed: int) -> None:
    """Half of each weak label, shuffled, with nothing that tells which. A person's work is never replaced."""
    if not size:
        return
    if path.exists() and read_sample(path):
        log.info("%s has labels in it, so it stays as it is.", path)
        return
    drawn = balance(pairs, max(size, 2), seed)[0]
    Random(seed).shuffle(drawn)
    with private_file(path).open("w", encoding="utf-8-sig", newline="") as file:
        sheet = csv.writer(file, quoting=csv.QUOTE_ALL)
        sheet.writerow(["id", "claim", "text", "label"])
        sheet.writerows([_id(pair), guard_text(pair.claim), guard_text(pair.text), ""] for pair in drawn)


def read_sample(path: Path) -> dict[str, Stance]:
    """The labels filled in so far, by the pairs' ids."""
    labels = {}
    for line, row in read_table(path, required=["id", "label"]):
        if name := row["label"].strip().lower():
            if name not in _LABELS:
                raise StanceError(
                    f"{path}, line {line}: unknown label {name!r:.40}. Write favor, against or unclear."
                )
            labels[row["id"].strip()] = _LABELS[name]
    return labels


def check(labels: dict[str, Stance], pairs: Sequence[Pair]) -> Check | None:
    """Score the weak labels of `pairs` against a person's. None if the two have no pair in common."""
    both = [(pair, labels[id]) for pair in pairs if (id := _id(pair)) in labels]
    if missing := len(labels) - len(both):
        log.warning("%d labelled rows of the sample are not among these pairs, and are left out.", missing)
    if not both:
        return None
    scores = score(
        [msgspec.structs.replace(pair, label=given) for pair, given in both],
        [Judgment(Stance(str(pair.label)), float(pair.label == Stance.FAVOR)) for pair, _ in both],
    )
    counts = {given: {side: row[side] for side in SIDES} for given, row in scores.confusion.items()}
    sizes = {side: sum(counts[side].values()) + sum(row[side] for row in counts.values()) for side in SIDES}
    f1 = {side: 2 * counts[side][side] / size if size else None for side, size in sizes.items()}
    return Check(len(both), counts, f1, scores.accuracy)


def _id(pair: Pair) -> str:
    """From the texts alone, so that a labelled sample outlives a change of settings."""
    return "p-" + blake2b(msgspec.json.encode([pair.claim, pair.text]), digest_size=8).hexdigest()
