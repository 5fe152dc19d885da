from contextlib import suppress
from typing import Annotated

import typer

from stance_services.cli.registry import Panel, command
from stream_stance.settings.kafka import KafkaSettings
from stream_stance.settings.sources import SourceSettings


@command(Panel.CLUSTER)
def ingest(
    source: Annotated[
        list[str], typer.Argument(help="Files or folders, - for standard input, bluesky or demo.")
    ],
    reading: SourceSettings,
    where: KafkaSettings,
    once: Annotated[bool, typer.Option("--once", help="Stop a live source at the present.")] = False,
) -> None:
    """Send reposts and quotes to Kafka, carrying on where the last run stopped."""
    from stance_services.cluster.connection import open_kafka
    from stance_services.cluster.ingest import Ingest
    from stance_services.sources import Sources

    sources = Sources.named(source, reading, once=once)
    # Ctrl-C is how a live source is meant to end; for files it is an interruption.
    with suppress(*[KeyboardInterrupt] if sources.live else []), open_kafka(where) as kafka:
        Ingest(kafka, sources).run()
