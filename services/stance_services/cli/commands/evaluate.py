from pathlib import Path
from typing import Annotated

import typer

from stance_services.cli.registry import AsJson, Panel, command
from stream_stance.settings.model import ModelSettings


@command(Panel.OFFLINE)
def evaluate(
    pairs: Annotated[Path, typer.Argument(help="JSON Lines or CSV with `claim`, `text` and `label`.")],
    model: ModelSettings,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Also score each value of it.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score a model on labelled pairs: accuracy, F1, confusion and calibration, with 95% intervals."""
    import msgspec

    from stance_offline.evaluation import groups, score
    from stance_services.scorecard import breakdown, scorecard
    from stance_services.terminal import out, print_json
    from stream_stance.classifier import Classifier
    from stream_stance.formats.pairs import read_pairs

    examples = read_pairs(pairs)
    columns = {column: groups(examples, column) for column in by or []}
    classifier = Classifier(model.model, model.threads)
    judgments = classifier.judge([(pair.claim, pair.text) for pair in examples])
    overall = score(examples, judgments)
    parts = {
        column: {
            value: score([examples[n] for n in numbers], [judgments[n] for n in numbers])
            for value, numbers in values.items()
        }
        for column, values in columns.items()
    }
    if as_json:
        scored = [(None, None, overall), *((c, v, s) for c, part in parts.items() for v, s in part.items())]
        print_json(
            {"model": classifier.id, "column": column, "value": value, **msgspec.structs.asdict(scores)}
            for column, value, scores in scored
        )
        return
    out.print(scorecard(classifier.id, overall))
    for column, part in parts.items():
        out.print("", breakdown(column, part))
