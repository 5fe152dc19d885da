from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from stance_services.cli.registry import AsJson, Panel, command
from stream_stance.settings.model import ModelSettings

_ROWS_AT_ONCE = 4_096
_SHOWN_CHARACTERS = 140


@command(Panel.OFFLINE)
def classify(
    pairs: Annotated[Path, typer.Argument(help="JSON Lines or CSV with `claim` and `text`.")],
    model: ModelSettings,
    as_json: AsJson = False,
) -> None:
    """Print each pair again with its stance, and the probability of favor rather than against."""
    from stance_services.terminal import out, print_json, table
    from stream_stance.classifier import Classifier
    from stream_stance.formats.pairs import read_rows

    classifier = Classifier(model.model, model.threads)
    rows = (row for _, row in read_rows(pairs))
    while chunk := list(islice(rows, _ROWS_AT_ONCE)):
        judged = zip(chunk, classifier.judge([(row["claim"], row["text"]) for row in chunk]), strict=True)
        if as_json:
            print_json({**row, "stance": j.stance, "p_favor": round(j.p_favor, 6)} for row, j in judged)
        else:
            lines = [(_short(row["claim"]), _short(row["text"]), j.stance, j.p_favor) for row, j in judged]
            out.print(table(["claim", "text", "stance", "p_favor"], lines))


def _short(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARACTERS else text[: _SHOWN_CHARACTERS - 1] + "…"
