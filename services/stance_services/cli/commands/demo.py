from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from stance_services.cli.registry import Panel, command
from stream_stance.settings.analysis import AnalysisSettings
from stream_stance.settings.model import ModelSettings
from stream_stance.settings.store import StoreSettings
from stream_stance.settings.web import WebSettings


@command(Panel.MONITOR)
def demo(
    where: StoreSettings,
    model: ModelSettings,
    analysis: AnalysisSettings,
    web: WebSettings,
    once: Annotated[
        bool, typer.Option("--once", help="Run the story at full speed, open no port and exit.")
    ] = False,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**32, metavar="N", help="Which debate.", show_default="0")
    ] = None,
    start: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"],
            metavar="YYYY-MM-DD",
            help="The story's first day. By default it ends at the last midnight, UTC.",
        ),
    ] = None,
    print_events: Annotated[
        bool, typer.Option("--print", help="Monitor nothing: write the events as JSON Lines.")
    ] = False,
    roster: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the invented leaders to this new CSV file.")
    ] = None,
) -> None:
    """Monitor a simulated Italian debate. Without --state or --redis, nothing is kept."""
    from stance_services.demo.run import monitor_demo, print_demo, write_roster
    from stance_services.demo.source import DemoSource
    from stance_services.terminal import err

    first_day = int(start.replace(tzinfo=UTC).timestamp()) if start else None
    source = DemoSource(seed, first_day, once, narrate=partial(err.print, soft_wrap=True))
    if roster:
        write_roster(roster)
    if print_events:
        print_demo(source)
    else:
        monitor_demo(source, where, model, analysis, web)
