"""A study as one HTML file that needs nothing else, and holds no follower's id or words."""

from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from msgspec.structs import asdict

from stance_offline.study.results import MEASURES, Results
from stream_stance.network.comparison import sources_by_community
from stream_stance.roster import names_of
from stream_stance.times import rfc3339


def write_report(results: Results, figures: Path, path: Path) -> None:
    """`figures` is the folder in which the networks were saved."""
    pages = Environment(
        loader=PackageLoader(__package__ or ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {
        "n": "{:,}".format,
        "percent": "{:.1%}".format,
        "fixed": lambda value: "–" if value is None else f"{value:.3f}",
        "day": lambda time: rfc3339(time)[:10],
    }
    html = pages.get_template("report.html").render(
        **asdict(results),
        measures=MEASURES,
        recipe=asdict(results.splits[0].training.recipe),
        names=names_of(results.leaders),
        sources=sources_by_community(results.networks.partitions.repost, results.leaders),
        simulated=any(leader.simulated for leader in results.leaders.values()),
        figures={file.stem: b64encode(file.read_bytes()).decode() for file in figures.glob("*.png")},
    )
    path.write_text(html, encoding="utf-8")
