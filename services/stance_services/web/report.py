"""A period or an alert as one HTML file that needs nothing else, with its data inside as downloads."""

from base64 import b64encode
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from markupsafe import Markup

from stance_services.results import tables
from stance_services.results.alerts import read_notices
from stance_services.results.communities import read_map
from stance_services.results.evidence import Disclosure, read_dossier
from stance_services.results.health import read_health
from stance_services.results.leaders import read_standings
from stance_services.results.period import Period, whole_period
from stance_services.results.polarization import read_polarization
from stance_services.results.snapshot import Snapshot
from stance_services.web.rendering import STATIC, render
from stream_stance.errors import StanceError
from stream_stance.network.export import graph_files
from stream_stance.signals.alerts import Alert
from stream_stance.store.window import read_weights
from stream_stance.times import moment, rfc3339

_MEDIA_TYPES = {"csv": "text/csv", "zip": "application/zip"}


class Report(NamedTuple):
    """`files` are the CSV and graph files that `html` also holds."""

    html: str
    files: dict[str, bytes]


def period_report(snapshot: Snapshot, period: Period) -> Report:
    """It holds nothing about any one follower."""
    if period.start >= period.end:
        whole = whole_period(snapshot)
        raise StanceError(
            f"That period holds no data. The results run from {rfc3339(whole.start)} to {rfc3339(whole.end)}."
            if whole.end
            else "Nothing has been analysed yet. Run `stream-stance monitor` first."
        )
    polarization, standings = read_polarization(snapshot, period), read_standings(snapshot, period)
    notices = read_notices(snapshot, period)
    sheets = {
        "series.csv": tables.series_csv(polarization),
        "matrix.csv": tables.matrix_csv(polarization),
        "leaders.csv": tables.leaders_csv(standings),
        "alerts.csv": tables.alerts_csv(notices),
    }
    shown = {"polarization": polarization, "standings": standings, "notices": notices}
    return _report(snapshot, "report_period", sheets, period.end, map=read_map(snapshot, period.end), **shown)


def alert_report(snapshot: Snapshot, alert: Alert, *, identify: bool = False) -> Report:
    dossier = read_dossier(snapshot, alert, Disclosure.IDENTIFIED if identify else Disclosure.SHARED)
    sheets = tables.dossier_files(dossier)
    return _report(snapshot, "report_alert", sheets, alert.last, dossier=dossier, identified=identify)


def write_report(report: Report, out: Path, *, private: bool = False) -> Path:
    """To a .html file, or with its files to a folder. Only its owner may read a `private` one."""
    files = {out: report.html.encode()}
    if out.suffix.lower() not in (".html", ".htm"):
        out.mkdir(parents=True, exist_ok=True)
        files = {out / "report.html": files[out]} | {out / name: data for name, data in report.files.items()}
    for path, data in files.items():
        with path.open("wb") as file:
            if private:
                path.chmod(0o600)
            file.write(data)
    return next(iter(files))


def _report(snapshot: Snapshot, template: str, sheets: dict[str, bytes], at: int, **shown: Any) -> Report:
    graphs = {}
    if partitions := snapshot.partitions(at):
        weights = read_weights(snapshot.store, partitions.start, partitions.time)
        graphs = graph_files(partitions, weights, snapshot.roster)
    attached = sheets | ({"graphs.zip": _zipped(graphs)} if graphs else {})
    style = "".join((STATIC / name).read_text(encoding="utf-8") for name in ("page.css", "charts.css"))
    html = render(
        f"{template}.html",
        standalone=True,
        health=read_health(snapshot),
        made=moment(int(snapshot.now)),
        graphed=moment(partitions.time) if partitions else None,
        style=Markup(style),
        style_hash=b64encode(sha256(style.encode()).digest()).decode(),
        downloads=[
            (name, len(data), f"data:{_MEDIA_TYPES[name[-3:]]};base64,{b64encode(data).decode()}")
            for name, data in attached.items()
        ],
        **shown,
    )
    return Report(html, sheets | graphs)


def _zipped(files: dict[str, bytes]) -> bytes:
    with ZipFile(packed := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()
