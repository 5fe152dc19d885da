from pathlib import Path
from typing import Annotated, Literal

import typer

from stance_services.cli.registry import AsJson, Panel, command
from stream_stance.settings.sources import RosterSettings
from stream_stance.settings.study import PairSettings, StudySettings
from stream_stance.settings.training import TrainingSettings


@command(Panel.OFFLINE)
def study(
    source: Annotated[list[Path], typer.Argument(help="Files, folders, or - for standard input.")],
    roster: RosterSettings,
    pairs: PairSettings,
    training: TrainingSettings,
    settings: StudySettings,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The study's folder.")] = Path("study"),
    precision: Annotated[Literal["int8", "fp32"], typer.Option(help="Of the exported model.")] = "int8",
    redo: Annotated[
        bool, typer.Option("--redo", help="Discard models that were trained on other pairs or settings.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Repeat the paper on an archive, from communities to a model and a report. Run it again to resume."""
    from rich.console import Group

    from stance_services import terminal
    from stance_services.community_tables import comparison_tables
    from stance_services.spool import spooled
    from stance_services.study_output import tally_with_progress
    from stream_stance.roster import read_roster

    leaders = read_roster(roster.leaders) if roster.leaders else None

    from stance_offline.study import run
    from stance_offline.training.progress import showing_progress

    with spooled(source) as paths:
        results = run.study(
            paths,
            leaders,
            run.Plan(pairs, training, settings, precision, redo),
            out,
            count=tally_with_progress,
            progress=lambda: showing_progress(terminal.err),
        )
    if as_json:
        terminal.print_json([results])
    else:
        rows = [(split.name, split.accuracy, split.leader_only) for split in results.splits]
        terminal.out.print(terminal.table(["against weak labels", "accuracy", "from the leader alone"], rows))
        found = results.networks
        terminal.out.print(Group(*comparison_tables(found.partitions, found.comparison, results.leaders)))
    terminal.err.print(f"The report is {out / 'report.html'}. To use the model: --model {out / 'model'}")
