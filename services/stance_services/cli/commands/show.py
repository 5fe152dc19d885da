from typing import Annotated

import typer

from stance_services import views
from stance_services.cli.registry import AsJson, Identify, Panel, command
from stream_stance.errors import StanceError
from stream_stance.settings.base import Duration
from stream_stance.settings.store import StoreSettings
from stream_stance.times import parse_moment


@command(Panel.MONITOR)
def show(
    what: Annotated[str, typer.Argument(help=f"One of: {', '.join(views.names())}.")],
    where: StoreSettings,
    as_json: AsJson = False,
    identify: Identify = False,
    at: Annotated[
        int | None,
        typer.Option(parser=parse_moment, metavar="DATE", help="As things stood at this date or time (UTC)."),
    ] = None,
    last: Annotated[
        int | None,
        typer.Option(parser=Duration.parse, metavar="TIME", help="Only the last 7d, 12h, ... of the data."),
    ] = None,
) -> None:
    """Print stored results, whether or not the monitor is running."""
    from stance_services.terminal import out, print_json
    from stream_stance.store import open_store

    if what not in views.names():
        raise StanceError(f"Cannot show {what!r}. Choose from: {', '.join(views.names())}.")
    view, query = views.load(what), views.Query(identify, at, last)
    with open_store(where) as store:
        if as_json:
            print_json(view.rows(store, query))
        else:
            out.print(view.render(store, query))
