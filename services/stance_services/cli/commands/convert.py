from typing import Annotated

import typer

from stance_services.cli.registry import Panel, command
from stream_stance.settings.inputs import InputSettings


@command(Panel.OFFLINE)
def convert(
    file: Annotated[list[str], typer.Argument(help="Files, folders, or - for standard input.")],
    inputs: InputSettings,
    as_csv: Annotated[
        bool, typer.Option("--csv", help="Write CSV that a spreadsheet will not damage, not JSON Lines.")
    ] = False,
) -> None:
    """Print the events in files of any supported format. Rejected records are listed on standard error."""
    from stance_services.conversion import print_events

    print_events(file, inputs, as_csv=as_csv)
