"""A whole training run: checks, folds, the choice of the best, and the checkpoint."""

import hashlib
import logging
import shutil
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

import msgspec
import numpy as np
import torch
from filelock import FileLock, Timeout
from msgspec import Struct

from stance_offline.evaluation import Scores, score
from stance_offline.training import loop
from stance_offline.training.checkpoints import load_base, load_checkpoint
from stance_offline.training.folds import held_out_folds
from stance_offline.training.learners import Learner
from stance_offline.training.recipe import Recipe
from stance_offline.training.targets import targets
from stream_stance.classifier import Classifier
from stream_stance.classifier.calibration import LABELS, Calibration, Logits
from stream_stance.classifier.manifest import MANIFEST
from stream_stance.errors import StanceError
from stream_stance.events import Stance
from stream_stance.formats.pairs import Pair, write_pairs
from stream_stance.text import clean, has_words

log = logging.getLogger(__name__)

HELD_OUT = "held-out.jsonl"
REPORT = "training.json"
MIN_PAIRS = 50
MIN_A_SIDE = 10
_TRAINING_SCORE_PAIRS = 1_000
_UNFINISHED = "unfinished"


class Fold(Struct, frozen=True):
    """A fold's kept epoch. Folds and epochs count from 1. `train` is on at most 1,000 training pairs."""

    number: int
    epoch: int
    trained_on: int
    train: Scores
    test: Scores

    @property
    def accuracy(self) -> float:
        return self.test.accuracy.value if self.test.accuracy else 0.0


class Training(Struct, frozen=True):
    fingerprint: str  # of the recipe, the pairs and the teacher
    recipe: Recipe
    folds: list[Fold]

    @property
    def best(self) -> Fold:
        """The fold whose weights are in the checkpoint."""
        return max(self.folds, key=lambda fold: fold.accuracy)


class Step(Struct, frozen=True):
    """Progress. `done` and `total` count the steps of all folds, and a resumed run starts above zero."""

    fold: int
    epoch: int
    done: int
    total: int
    loss: float


def train(
    pairs: Sequence[Pair],
    recipe: Recipe,
    out: Path,
    *,
    teacher: Path | None = None,
    on_step: Callable[[Step], None] = lambda step: None,
) -> Training:
    """Fine-tune, and write to `out` a checkpoint, the best fold's held-out pairs and the scores.

    Calling again with the same arguments resumes after a kill, or returns the finished result. A `teacher`
    is a model folder or a checkpoint to distil; with one, pairs need no labels. Pairs without words are
    dropped. What is wrong with the input raises StanceError before any training.
    """
    pairs = _usable(pairs, taught=teacher is not None)
    folds = held_out_folds(pairs, recipe)
    fingerprint = hashlib.sha256(msgspec.json.encode([recipe, pairs, str(teacher)])).hexdigest()[:16]
    work = out / _UNFINISHED / fingerprint
    if (out / REPORT).exists():
        finished = msgspec.json.decode((out / REPORT).read_bytes(), type=Training)
        if finished.fingerprint == fingerprint:
            return finished
    if out.exists() and not work.exists() and any(out.iterdir()):
        raise StanceError(
            f"{out} holds other files, or a run with other pairs or settings. Choose another --out."
        )

    run = _Run(pairs, folds, recipe, work, on_step)
    teach = _teacher(teacher) if teacher else None
    learner = run.base()  # before anything is written, so that a wrong name leaves nothing behind
    work.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(work / "lock", timeout=0):
            if teach:
                run.consult(teach)
            results = [run.fold(n, learner if n == 1 else None) for n in range(1, len(folds) + 1)]
            training = Training(fingerprint, recipe, results)
            run.publish(training.best, out)
            (work / REPORT).write_bytes(msgspec.json.format(msgspec.json.encode(training)))
            (work / REPORT).replace(out / REPORT)
    except Timeout:
        raise StanceError(f"Another process is training into {out}.") from None
    shutil.rmtree(out / _UNFINISHED)
    return training


def _usable(pairs: Sequence[Pair], taught: bool) -> list[Pair]:
    usable = [pair for pair in pairs if has_words(pair.claim) and has_words(pair.text)]
    if dropped := len(pairs) - len(usable):
        log.info("Left out %s pairs whose claim or text has no words", dropped)
    if len(usable) < MIN_PAIRS:
        raise StanceError(
            f"Too few pairs: {len(usable)} have words on both sides, and training needs {MIN_PAIRS}."
        )
    counts = Counter(pair.label for pair in usable)
    if counts[None] and not taught:
        raise StanceError(f"{counts[None]} pairs have no label. Label them, or give a --teacher.")
    if not counts[None] and min(counts[Stance.FAVOR], counts[Stance.AGAINST]) < MIN_A_SIDE:
        raise StanceError(
            f"Training needs both classes, {MIN_A_SIDE} or more pairs of each: "
            f"there are {counts[Stance.FAVOR]} favor and {counts[Stance.AGAINST]} against."
        )
    return usable


def _teacher(folder: Path) -> Callable[[Sequence[Pair]], Logits]:
    if (folder / MANIFEST).exists():
        classifier = Classifier(folder)
        return lambda pairs: classifier.logits([(pair.claim, pair.text) for pair in pairs])
    learner = load_checkpoint(folder)
    return lambda pairs: _predict(learner, pairs)


def _predict(learner: Learner, pairs: Sequence[Pair]) -> Logits:
    learner.model.to(loop.device())
    with loop.mixed_precision():
        return learner.predict(pairs)


class _Run:
    """Keeps in `work` each fold's kept weights with their scores, and the state of the fold under way."""

    def __init__(
        self,
        pairs: list[Pair],
        folds: list[list[int]],
        recipe: Recipe,
        work: Path,
        on_step: Callable[[Step], None],
    ) -> None:
        self._pairs, self._folds, self._recipe, self._work, self._on_step = (
            pairs,
            folds,
            recipe,
            work,
            on_step,
        )
        self._cleaned = [Pair(clean(pair.claim), clean(pair.text), pair.label) for pair in pairs]
        self._steps = [loop.steps_an_epoch(len(pairs) - len(held), recipe) * recipe.epochs for held in folds]
        self._taught: Logits | None = None

    def base(self) -> Learner:
        torch.manual_seed(self._recipe.seed)
        present = {pair.label for pair in self._pairs} | {Stance.FAVOR, Stance.AGAINST}
        texts = [text for pair in self._cleaned for text in (pair.claim, pair.text)]
        return load_base(self._recipe, [label for label in LABELS if label in present], texts)

    def consult(self, teach: Callable[[Sequence[Pair]], Logits]) -> None:
        """Get the teacher's logits. Scores take its side as the label of a pair that has none."""
        path = self._work / "teacher.pt"
        if not path.exists():
            log.info("The teacher reads %s pairs", len(self._pairs))
            loop.save_atomically({"logits": torch.from_numpy(teach(self._pairs))}, path)
        self._taught = torch.load(path)["logits"].numpy()

    def fold(self, number: int, learner: Learner | None) -> Fold:
        recipe, held = self._recipe, self._folds[number - 1]
        kept, state, finished = (self._work / f"fold-{number}.{end}" for end in ("pt", "state", "done"))
        if finished.exists():
            return self._result(kept)
        model = learner or self.base()
        rest = np.setdiff1d(np.arange(len(self._pairs)), held).tolist()
        steps = self._steps[number - 1]

        def on_step(done: int, loss: float) -> None:
            epoch = (done - 1) * recipe.epochs // steps + 1
            self._on_step(Step(number, epoch, sum(self._steps[: number - 1]) + done, sum(self._steps), loss))

        def on_epoch(epoch: int) -> None:
            if recipe.keep == "last" and epoch + 1 < recipe.epochs:
                return
            test = self._score(model, held)
            if kept.exists() and test.accuracy and test.accuracy.value <= self._result(kept).accuracy:
                return
            sample = Random(0).sample(rest, min(len(rest), _TRAINING_SCORE_PAIRS))
            result = Fold(number, epoch + 1, len(rest), self._score(model, sample), test)
            weights = {
                name: weight for name, weight in model.model.named_parameters() if weight.requires_grad
            }
            loop.save_atomically({"weights": weights, "result": msgspec.json.encode(result).decode()}, kept)

        cleaned = [self._cleaned[n] for n in rest]
        wanted = targets(cleaned, recipe, None if self._taught is None else self._taught[rest])
        loop.fine_tune(model, cleaned, wanted, recipe, state, on_step, on_epoch)
        finished.touch()
        state.unlink()
        return self._result(kept)

    def publish(self, best: Fold, out: Path) -> None:
        learner = self.base()
        weights = torch.load(self._work / f"fold-{best.number}.pt", map_location="cpu")["weights"]
        learner.model.load_state_dict(weights, strict=False)
        learner.save(out)
        write_pairs(out / HELD_OUT, (self._pairs[n] for n in self._folds[best.number - 1]))

    def _score(self, learner: Learner, numbers: list[int]) -> Scores:
        pairs = [self._pairs[n] for n in numbers]
        if self._taught is not None:
            sides = [LABELS[side] for side in self._taught[numbers, :2].argmax(axis=1)]
            pairs = [Pair(p.claim, p.text, p.label or side) for p, side in zip(pairs, sides, strict=True)]
        return score(pairs, Calibration().judge(_predict(learner, pairs)))

    @staticmethod
    def _result(kept: Path) -> Fold:
        return msgspec.json.decode(torch.load(kept, map_location="cpu", mmap=True)["result"], type=Fold)
