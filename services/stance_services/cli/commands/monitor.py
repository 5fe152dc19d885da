from contextlib import ExitStack
from typing import Annotated

import typer

from stance_services.cli.registry import Panel, command
from stream_stance.settings.analysis import AnalysisSettings
from stream_stance.settings.model import ModelSettings
from stream_stance.settings.notify import NotifySettings
from stream_stance.settings.sources import SourceSettings
from stream_stance.settings.store import StoreSettings
from stream_stance.settings.web import WebSettings


@command(Panel.MONITOR)
def monitor(
    source: Annotated[
        list[str],
        typer.Argument(help="Files or folders in any known format, - for standard input, or bluesky."),
    ],
    reading: SourceSettings,
    where: StoreSettings,
    model: ModelSettings,
    analysis: AnalysisSettings,
    web: WebSettings,
    tell: NotifySettings,
    once: Annotated[bool, typer.Option("--once", help="Open no port, finish the analysis and exit.")] = False,
) -> None:
    """Read reposts and quotes, and keep weights, communities and alerts up to date."""
    from stance_services.monitor import Monitor
    from stance_services.sources import Sources
    from stream_stance.classifier import Classifier
    from stream_stance.store import open_store

    sources = Sources.named(source, reading, once=once)
    classifier = Classifier(model.model, model.threads)
    with open_store(where, create=True, exclusive=True) as store, ExitStack() as beside:
        if tell.notify:
            from stance_services.notifications import notifying

            beside.enter_context(notifying(store, tell.notify))
        running = Monitor(store, sources, classifier, analysis)
        if once:
            running.run_once()
        else:
            running.run(web)
