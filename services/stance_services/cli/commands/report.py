from pathlib import Path
from typing import Annotated

import typer

from stance_services.cli.registry import Panel, command
from stream_stance.errors import StanceError
from stream_stance.settings.store import StoreSettings


@command(Panel.MONITOR)
def report(
    where: StoreSettings,
    out: Annotated[
        Path,
        typer.Option(
            "--out",
            "-o",
            metavar="PATH",
            help="A .html file, with CSV and graph files inside; or a folder, to get those beside it too.",
        ),
    ] = Path("report.html"),
    alert: Annotated[str, typer.Option(metavar="ID", help="Report on this alert, not on a period.")] = "",
    last: Annotated[str, typer.Option(metavar="TIME", help="Only the last 7d, 12h, ... of the data.")] = "",
    since: Annotated[str, typer.Option(metavar="DATE", help="From this date or time (UTC).")] = "",
    until: Annotated[str, typer.Option(metavar="DATE", help="To this date, included, or time (UTC).")] = "",
    word: Annotated[
        str, typer.Option(metavar="TEXT", help="Only quotes of posts with this word or hashtag.")
    ] = "",
    identify: Annotated[
        bool, typer.Option("--identify", help="With --alert: add followers' real ids, words and links.")
    ] = False,
) -> None:
    """Write one self-contained HTML file on a period or an alert, fit to be shared."""
    from stance_services.results.alerts import find_alert
    from stance_services.results.period import choose_period
    from stance_services.results.snapshot import Results
    from stance_services.terminal import err
    from stance_services.web.report import alert_report, period_report, write_report
    from stream_stance.store import open_store

    if alert and (last or since or until or word):
        raise StanceError("An alert has its own period. Leave out --last, --since, --until and --word.")
    with open_store(where) as store:
        now = Results(store).now()
        if alert:
            made = alert_report(now, find_alert(now, alert), identify=identify)
        else:
            made = period_report(
                now, choose_period(now, last or ("" if since else "all"), since, until, word)
            )
    err.print(f"Wrote {write_report(made, out, private=identify)}.", soft_wrap=True)
    if identify:
        err.print(
            "It identifies followers and their political opinions: share it with care."
            if alert
            else "A period's report names no followers. For those of an alert, add --alert ID.",
            soft_wrap=True,
        )
