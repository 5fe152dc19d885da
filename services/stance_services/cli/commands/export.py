from pathlib import Path
from typing import Annotated, Literal

import typer

from stance_services.cli.registry import AsJson, Panel, command
from stream_stance.errors import StanceError
from stream_stance.events import Stance


@command(Panel.OFFLINE)
def export(
    checkpoint: Annotated[
        str, typer.Argument(help="A folder from `train`, or a Hugging Face sequence classifier.")
    ],
    out: Annotated[Path, typer.Option(help="The model folder to write.")] = Path("model"),
    pairs: Annotated[
        Path | None,
        typer.Option(help="Unseen pairs to check and calibrate on. Else those that `train` held out."),
    ] = None,
    labels: Annotated[
        str | None, typer.Option(help="What the checkpoint's outputs mean, in order, as in against,favor.")
    ] = None,
    precision: Annotated[Literal["int8", "fp32"], typer.Option(help="int8 is faster and smaller.")] = "int8",
    name: Annotated[str | None, typer.Option(help="The model's name in results. Else the folder's.")] = None,
    as_json: AsJson = False,
) -> None:
    """Turn a checkpoint into a model folder for --model: ONNX, checked against fp32, and calibrated."""
    from stream_stance.formats.pairs import read_pairs

    names = [label.strip().lower() for label in labels.split(",")] if labels else []
    if unknown := [label for label in names if label not in list(Stance)]:
        raise StanceError(f"Unknown label {unknown[0]!r} in --labels. Labels are favor, against and unclear.")
    examples = read_pairs(pairs, labelled=False) if pairs else None

    from stance_offline.export import folder
    from stance_services import terminal

    result = folder.export(
        checkpoint,
        out,
        pairs=examples,
        source=pairs.name if pairs else "held-out pairs",
        labels=[Stance(label) for label in names],
        precision=precision,
        name=name,
    )
    if as_json:
        terminal.print_json([result])
        return
    held_out = result.manifest.held_out
    rows = [
        ("model", f"{result.id}, {result.precision}, {result.size / 1e6:.1f} MB, in {out}"),
        ("fp32 labels kept", f"{result.agreement:.1%} of {result.checked:,} pairs"),
        (
            "calibration",
            f"on {held_out.source}: sensitivity {held_out.sensitivity:.3f}, "
            f"specificity {held_out.specificity:.3f}"
            if held_out
            else "none: it needs --pairs with 20 or more labelled pairs on each side",
        ),
    ]
    terminal.out.print(terminal.table([], rows))
