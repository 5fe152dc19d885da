"""A model's scores, for the terminal."""

from collections.abc import Mapping

from rich.console import Group

from stance_offline.evaluation import Scores
from stance_services.terminal import table


def scorecard(model: str, scores: Scores) -> Group:
    measures: list[tuple[str, object]] = [
        ("accuracy", scores.accuracy),
        ("macro-F1", scores.macro_f1),
        ("F1, favor", scores.f1_favor),
        ("F1, against", scores.f1_against),
        ("share decided", scores.decided),
        ("accuracy when decided", scores.decided_accuracy),
        ("Brier score", _fixed(scores.brier)),
        ("calibration error", _fixed(scores.calibration_error)),
    ]
    if scores.couples:
        measures.append(
            ("right under both claims", f"{_fixed(scores.couples_right)} of {scores.couples:,} texts")
        )
    confusion = [(label, *row.values()) for label, row in scores.confusion.items()]
    reliability = [(bin_.p_favor, bin_.share_favor, bin_.pairs) for bin_ in scores.reliability]
    return Group(
        f"{model} on {scores.pairs:,} pairs, of which {scores.sided:,} are labelled favor or against.",
        "Accuracy and F1 are on those, each forced to a side. Intervals are 95%.\n",
        table([], measures),
        "",
        table(["label", *(f"judged {stance}" for stance in scores.confusion)], confusion),
        "",
        table(["p_favor", "truly in favor", "pairs"], reliability),
    )


def breakdown(column: str, parts: Mapping[str, Scores]) -> Group:
    rows = [
        (
            value,
            s.sided,
            s.accuracy,
            s.macro_f1,
            s.decided and s.decided.value,
            s.decided_accuracy and s.decided_accuracy.value,
        )
        for value, s in parts.items()
    ]
    return Group(table([column, "sided", "accuracy", "macro-F1", "decided", "accuracy then"], rows))


def _fixed(value: float | None) -> str | None:
    return None if value is None else f"{value:.3f}"
