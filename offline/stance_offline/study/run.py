"""Archive, communities, pairs, folds, model, stance network, comparison: each kept once it is done."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import asdict, replace

from stance_offline.evaluation import groups, score
from stance_offline.export.folder import Exported, export
from stance_offline.study.report import write_report
from stance_offline.study.results import Networks, Results, Split, volumes
from stance_offline.study.steps import Steps, digest, kept, opened
from stance_offline.training.checkpoints import load_base
from stance_offline.training.folds import held_out_folds
from stance_offline.training.recipe import PAPER, Recipe, chosen
from stance_offline.training.run import Step, Training, train
from stance_offline.weak.files import SAMPLE, save_labels
from stance_offline.weak.rule import SIDES, label
from stance_offline.weak.sample import check, read_sample, write_sample
from stance_offline.weak.selection import Selection
from stance_offline.weak.tally import Tally, take_tally
from stream_stance.classifier import Classifier, Judgment
from stream_stance.errors import StanceError
from stream_stance.events import Stance
from stream_stance.formats.pairs import Pair
from stream_stance.network.partition import Partition
from stream_stance.roster import Leader
from stream_stance.settings.study import PairSettings, StudySettings
from stream_stance.settings.training import TrainingSettings

log = logging.getLogger(__name__)

Texts = tuple[str, str]

_COLUMNS = "leader", "claim", "entity", "community"
_PAIRS_AT_ONCE = 10_000
_RESULT = "result.msgpack"


@dataclass(frozen=True)
class Plan:
    """`redo` allows a trained model to be thrown away when its pairs or its recipe have changed."""

    pairs: PairSettings = field(default_factory=PairSettings)
    training: TrainingSettings = field(default_factory=TrainingSettings)
    study: StudySettings = field(default_factory=StudySettings)
    precision: Literal["int8", "fp32"] = "int8"
    redo: bool = False


def study(
    sources: Sequence[Path],
    leaders: Sequence[Leader] | None,
    plan: Plan,
    out: Path,
    *,
    count: Callable[[Selection, Sequence[Leader] | None], Tally] = take_tally,
    progress: Callable[[], AbstractContextManager[Callable[[Step], None]]] = lambda: nullcontext(_quiet),
) -> Results:
    """Run the study in `out`, or what is left of it, and write `report.html` and `results.json` there.

    A step whose inputs have changed is made again, except that training is refused without `plan.redo`.
    `count` and `progress` let a caller show how the two long steps are going.
    """
    settings, recipe = plan.pairs, _paper_folds(plan.training)
    if (column := plan.training.split_by or "leader") not in _COLUMNS:
        raise StanceError(
            f"A study always has random folds. For the second, --split-by {'|'.join(_COLUMNS)}."
        )
    archive = Selection(sources, settings.inputs, settings.selection)
    with opened(out) as steps:
        counts_key = digest(archive.digests(), leaders, settings.selection)

        def first_count() -> Tally:
            load_base(replace(recipe, vocabulary=None), SIDES, [])  # a wrong name shows before the long work
            log.info("Counting the archive")
            return count(archive, leaders)

        tally = kept(steps.folder("counts", counts_key) / _RESULT, Tally, first_count)
        reposts_key = digest(counts_key, settings.network)
        partition = kept(
            steps.folder("reposts", reposts_key) / _RESULT,
            Partition,
            lambda: tally.findings(settings.network).partitions.repost,
        )
        labels = label(tally, partition, settings.labels)
        log.info("%s %s pairs to train on.", labels.funnel.basis, f"{len(labels.train):,}")

        grouped = replace(recipe, split_by=column, folds=min(recipe.folds, len(groups(labels.train, column))))
        recipes = {"random-folds": recipe, "grouped-folds": grouped}
        keys = {name: digest(one, labels.train) for name, one in recipes.items()}
        held_out_folds(labels.train, grouped)  # raises now if it would raise later
        if not plan.redo and (stale := [name for name, key in keys.items() if steps.stale(name, key)]):
            raise StanceError(
                f"{out / stale[0]} was trained on other pairs or with other settings. "
                "Add --redo to discard it, or choose another --out."
            )
        for name in "report.html", "results.json":  # they would outlive the steps that they describe
            (out / name).unlink(missing_ok=True)
        sample = out / "pairs" / SAMPLE
        save_labels(labels, sample.parent)
        write_sample(sample, labels.train, settings.labels.sample_size, settings.labels.label_seed)
        checked = check(read_sample(sample), labels.train + labels.extra) if sample.exists() else None

        splits = []
        for name, one in recipes.items():
            log.info("Training: %s", name.replace("-", " "))
            with progress() as on_step:
                training = train(labels.train, one, steps.folder(name, keys[name]), on_step=on_step)
            splits.append(Split.of(training, labels.train))

        model_key = digest(keys["random-folds"], plan.precision)
        model = _export(steps.folder("model", model_key), out / "random-folds", plan)
        judgments = _judge(tally, steps, model)
        folder = steps.folder("networks", digest(reposts_key, model.id, plan.study))
        learnt = _learnt(labels.train, splits[0].training)
        networks = kept(folder / _RESULT, Networks, partial(_compare, tally, judgments, learnt, plan, folder))
        extra, news = (
            score(pairs, [judgments[pair.claim, pair.text] for pair in pairs])
            for pairs in (labels.extra, labels.news)
        )
        chosen_by_user = settings.selection, settings.network, settings.labels, plan.study
        results = Results(
            settings={name: value for group in chosen_by_user for name, value in asdict(group).items()},
            span=tally.span,
            counts=tally.counts,
            leaders=tally.leaders,
            volumes=volumes(tally),
            funnel=labels.funnel,
            check=checked,
            splits=splits,
            model=model,
            extra=extra,
            news=news,
            networks=networks,
        )
        (out / "results.json").write_bytes(msgspec.json.format(msgspec.json.encode(results)))
        write_report(results, folder, out / "report.html")
    return results


def _quiet(step: Step) -> None:
    pass


def _paper_folds(settings: TrainingSettings) -> Recipe:
    return replace(chosen(settings), split_by=None, folds=settings.folds or PAPER.folds)


def _export(folder: Path, checkpoint: Path, plan: Plan) -> Exported:
    source = "held-out weak labels"
    make = partial(export, checkpoint, folder, source=source, precision=plan.precision, name="study")
    return kept(folder / _RESULT, Exported, make)


def _judge(tally: Tally, steps: Steps, model: Exported) -> dict[Texts, Judgment]:
    """Every distinct pair, saved a part at a time. Sorting keeps a claim's quotes together for its cache."""
    texts = sorted({tally.texts(answer) for answer in tally.answers})
    folder, classifier = steps.folder("judgments", digest(texts, model.id)), Classifier(steps.root / "model")
    judgments: list[Judgment] = []
    for start in range(0, len(texts), _PAIRS_AT_ONCE):
        log.info("Reading quotes: %s of %s done", f"{start:,}", f"{len(texts):,}")
        read = partial(classifier.judge, texts[start : start + _PAIRS_AT_ONCE])
        judgments += kept(folder / f"{start}.msgpack", list[Judgment], read)
    return dict(zip(texts, judgments, strict=True))


def _learnt(pairs: Sequence[Pair], training: Training) -> set[Texts]:
    held = set(held_out_folds(pairs, training.recipe)[training.best.number - 1])
    return {(pair.claim, pair.text) for number, pair in enumerate(pairs) if number not in held}


def _compare(
    tally: Tally, judgments: dict[Texts, Judgment], learnt: set[Texts], plan: Plan, folder: Path
) -> Networks:
    def stance(judgment: Judgment) -> Stance:
        return SIDES[judgment.p_favor < 0.5] if plan.study.force_stances else judgment.stance

    log.info("Comparing the networks")
    judged = [(answer, stance(judgments[tally.texts(answer)])) for answer in tally.answers]
    found = tally.findings(plan.pairs.network, judged)
    found.save(folder, stance=True)
    unseen = tally.findings(plan.pairs.network, (one for one in judged if tally.texts(one[0]) not in learnt))
    counts = Counter(side for _, side in judged)
    return Networks(
        {side: counts[side] for side in Stance}, found.partitions, found.comparison, unseen.comparison
    )
