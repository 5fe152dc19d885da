"""The simulated week behind the web tests, and the truth about it."""

from collections import Counter
from functools import cache

from msgspec.structs import replace

from benchmarks.fortnight import Fortnight, Scenario
from stream_stance.analysis import Analysis
from stream_stance.events import Quote
from stream_stance.pipeline import Pipeline
from stream_stance.roster import Leader
from stream_stance.settings.analysis import AnalysisSettings
from stream_stance.store.alerts import read_alerts
from stream_stance.store.leaders import save_roster
from tests.builders import feed

SCENARIO = Scenario(
    days=7, quotes_a_day=700, leaders=10, followers=800, communities=2, campaigns=1, pile_ons=1, traps=False,
    favor=(0.7, 0.45), shift=(4.5, 0.92, 0.15),
)  # fmt: skip
MARKUP = "\"'></title></textarea><img id=planted src=x onerror=window.planted=1>"
FORMULA = "=1+1"
SPOKEN = "saidbyafollower"
POST = "at://did:plc:{}/app.bsky.feed.post/{}"


@cache
def world():
    return Fortnight(SCENARIO, seed=500)


@cache
def events():
    """Followers are citizen0, ...; every third post is about #Sanità."""

    def dressed(event):
        if not isinstance(event, Quote):
            return replace(event, author=citizen(event.author))
        topic = " #Sanità" if int(event.ref_id[1:]) % 3 == 0 else ""
        return replace(
            event,
            id=POST.format(citizen(event.author), event.id),
            ref_id=POST.format(event.ref_author, event.ref_id),
            author=citizen(event.author),
            text=f"{event.text} {SPOKEN} https://example.org/{MARKUP.replace(' ', '/')}",
            ref_text=f"{MARKUP} {event.ref_text}{topic}",
        )

    return [dressed(event) for event in world().events()]


def citizen(name):
    return f"citizen{name.removeprefix('f')}"


def quotes():
    return [event for event in events() if isinstance(event, Quote)]


def sides(some):
    counts = Counter(quote.stance for quote in some)
    return {stance: counts[stance] for stance in ("favor", "against", "unclear")}


def fill(store):
    leaders = [
        Leader(f"leader{n}", f"{FORMULA} {MARKUP} {n}", entity=MARKUP) for n in range(SCENARIO.leaders)
    ]
    feed(Pipeline(store, save_roster(store, leaders), None), *events())
    Analysis(store, AnalysisSettings()).finish()


def alert_of(store, kind):
    """The first alert whose kind has this word."""
    return next(alert for alert in read_alerts(store) if kind in alert.kind)


def every_page(store):
    alerts = [f"/alerts/{alert_of(store, kind).id}" for kind in ("surge", "campaign", "shift")]
    filtered = ["/?word=sanita&last=3d", "/?network=stance", "/leaders/leader0?word=%23sanità"]
    return ["/", "/leaders", "/leaders/leader0", "/alerts", "/audit", "/api", *alerts, *filtered]
