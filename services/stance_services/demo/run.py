"""What the `demo` command does with the simulated debate."""

from contextlib import suppress
from pathlib import Path

from rich.panel import Panel
from rich.text import Text

from stance_services.demo.cast import ROSTER, demo_leaders
from stance_services.demo.source import DemoSource
from stance_services.demo.state import demo_store, names_a_state
from stance_services.monitor import Monitor
from stance_services.sources import Sources
from stance_services.terminal import err, out, print_json
from stream_stance.classifier import Classifier
from stream_stance.errors import StanceError
from stream_stance.roster import Roster
from stream_stance.settings.analysis import AnalysisSettings
from stream_stance.settings.model import ModelSettings
from stream_stance.settings.store import StoreSettings
from stream_stance.settings.web import WebSettings

_NOTICE = "SIMULATED DATA: every leader, follower and post in this debate is invented."


def monitor_demo(
    source: DemoSource,
    where: StoreSettings,
    model: ModelSettings,
    analysis: AnalysisSettings,
    web: WebSettings,
) -> None:
    classifier = Classifier(model.model, model.threads)
    with demo_store(where) as store:
        out.print(_NOTICE, style="bold", soft_wrap=True)
        if not names_a_state(where):
            err.print(
                f"The state is in {store.folder} until the demo ends. --state DIR keeps it.", soft_wrap=True
            )
        monitor = Monitor(store, Sources(live=source, leaders=demo_leaders()), classifier, analysis)
        if source.once:
            monitor.run_once()
        else:
            monitor.run(web, _announce)


def print_demo(source: DemoSource) -> None:
    err.print(_NOTICE, style="bold", soft_wrap=True)
    with suppress(KeyboardInterrupt):
        for batch in source.batches(Roster(dict(enumerate(demo_leaders()))), lambda name: ""):
            print_json(batch.events)


def write_roster(path: Path) -> None:
    """Refuses to replace any other file, which may well be someone's real roster."""
    roster = ROSTER.read_bytes()
    if path.is_file() and path.read_bytes() not in (b"", roster):
        raise StanceError(f"{path} exists, and --roster would overwrite it with the demo's. Name a new file.")
    path.write_bytes(roster)


def _announce(address: str) -> None:
    message = Text.assemble("Open ", (address, "bold"), " to watch the simulated debate.\nCtrl-C stops.")
    err.print(Panel(message, expand=False, padding=(1, 3)))
