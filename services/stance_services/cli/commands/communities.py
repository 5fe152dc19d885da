from pathlib import Path
from typing import Annotated

import typer

from stance_services.cli.registry import AsJson, Panel, command
from stream_stance.errors import StanceError
from stream_stance.settings.inputs import InputSettings
from stream_stance.settings.model import ModelSettings
from stream_stance.settings.network import NetworkSettings
from stream_stance.settings.sources import RosterSettings
from stream_stance.times import parse_moment


@command(Panel.OFFLINE)
def communities(
    source: Annotated[list[Path], typer.Argument(help="Files, folders, or - for standard input.")],
    roster: RosterSettings,
    inputs: InputSettings,
    network: NetworkSettings,
    model: ModelSettings,
    as_json: AsJson = False,
    stance: Annotated[
        bool,
        typer.Option("--stance", help="Also read the quotes, and compare the stance network's communities."),
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save JSON, graph files and figures in this folder.")
    ] = None,
    since: Annotated[
        int | None,
        typer.Option(parser=parse_moment, metavar="DATE", help="Only from this date or hour (UTC)."),
    ] = None,
    until: Annotated[
        int | None, typer.Option(parser=parse_moment, metavar="DATE", help="Only before this date or hour.")
    ] = None,
) -> None:
    """Find the repost communities of a whole archive."""
    from rich.console import Group

    from stance_offline.communities import Findings, counted
    from stance_services import terminal
    from stance_services.community_tables import comparison_tables, partition_tables, verdict_line
    from stance_services.progress import RunProgress
    from stance_services.spool import spooled
    from stream_stance.archive import Archive
    from stream_stance.classifier import Classifier
    from stream_stance.roster import read_roster

    if since is not None and until is not None and since >= until:
        raise StanceError("--since must be before --until.")
    leaders = read_roster(roster.leaders) if roster.leaders else None
    classifier = Classifier(model.model, model.threads) if stance else None
    if out:
        out.mkdir(parents=True, exist_ok=True)
    with spooled(source) as paths, RunProgress() as progress:
        archive = Archive(paths, inputs)
        with counted(
            archive,
            leaders,
            classifier,
            lambda new: progress.stored(new, archive.bytes_read / max(archive.size, 1)),
        ) as store:
            progress.show("Finding communities")
            found = Findings.of(store, network, since, until)
    terminal.err.print(
        f"{progress.counts.read:,} records read, {progress.counts.rejected:,} rejected; "
        f"{found.weights.reposts.sum():,} reposts of {len(found.roster.leaders):,} leaders counted."
    )

    networks = [found.partitions.repost, *[found.partitions.stance] * stance]
    if as_json:
        terminal.print_json(found.rows(stance=stance))
        terminal.err.print(*map(verdict_line, networks), sep="\n")
    else:
        for partition in networks:
            terminal.out.print(Group("", *partition_tables(partition, found.roster.leaders)))
        if stance:
            terminal.out.print(
                Group(*comparison_tables(found.partitions, found.comparison, found.roster.leaders))
            )
    if out:
        terminal.err.print(
            f"Saved in {out}: {', '.join(path.name for path in found.save(out, stance=stance))}"
        )
