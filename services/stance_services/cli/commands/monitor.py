from typing import Annotated

import typer

from stance_services.cli.registry import Panel, command
from stream_stance.settings.analysis import AnalysisSettings
from stream_stance.settings.model import ModelSettings
from stream_stance.settings.sources import LiveSettings, RosterSettings
from stream_stance.settings.store import StoreSettings
from stream_stance.settings.web import WebSettings


@command(Panel.MONITOR)
def monitor(
    source: Annotated[list[str], typer.Argument(help="Files, folders, or - for standard input.")],
    roster: RosterSettings,
    where: StoreSettings,
    model: ModelSettings,
    live: LiveSettings,
    analysis: AnalysisSettings,
    web: WebSettings,
    once: Annotated[bool, typer.Option("--once", help="Open no port, finish the analysis and exit.")] = False,
) -> None:
    """Read reposts and quotes, and keep weights, communities and alerts up to date."""
    from stance_services.monitor import Monitor
    from stance_services.sources import Sources
    from stream_stance.classifier import Classifier
    from stream_stance.roster import read_roster
    from stream_stance.store import open_store

    sources = Sources.named(source, live)
    leaders = read_roster(roster.leaders) if roster.leaders else None
    classifier = Classifier(model.model, model.threads)
    with open_store(where, create=True, exclusive=True) as store:
        running = Monitor(store, sources, leaders, classifier, analysis)
        if once:
            running.run_once()
        else:
            running.run(web)
