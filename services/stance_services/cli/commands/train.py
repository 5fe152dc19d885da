from pathlib import Path
from typing import Annotated

import typer

from stance_services.cli.registry import AsJson, Panel, command
from stream_stance.settings.training import TrainingSettings


@command(Panel.OFFLINE)
def train(
    pairs: Annotated[list[Path], typer.Argument(help="JSON Lines or CSV with `claim`, `text` and `label`.")],
    settings: TrainingSettings,
    out: Annotated[Path, typer.Option(help="Folder for the checkpoint.")] = Path("checkpoint"),
    teacher: Annotated[
        Path | None, typer.Option(help="A model folder or checkpoint to distil. Pairs then need no labels.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Fine-tune a model on labelled pairs. After an interruption, the same command carries on."""
    from stream_stance.formats.pairs import read_pairs

    examples = [pair for path in pairs for pair in read_pairs(path, labelled=teacher is None)]

    from stance_offline.training import run
    from stance_offline.training.progress import showing_progress
    from stance_offline.training.recipe import chosen
    from stance_services import terminal

    with showing_progress(terminal.err) as on_step:
        training = run.train(examples, chosen(settings), out, teacher=teacher, on_step=on_step)
    if as_json:
        terminal.print_json(training.folds)
    else:
        headers = ["fold", "epoch", "trained on", "held out", "accuracy", "macro-F1"]
        rows = [
            (f.number, f.epoch, f.trained_on, f.test.pairs, f.test.accuracy, f.test.macro_f1)
            for f in training.folds
        ]
        terminal.out.print(terminal.table(headers, rows))
    terminal.err.print(f"Fold {training.best.number} is in {out}. Next: stream-stance export {out}")
