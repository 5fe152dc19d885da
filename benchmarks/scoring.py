"""Runs the detectors on a simulated fortnight, and scores their alerts against what was planted."""

from collections import Counter
from collections.abc import Iterable

from benchmarks.fortnight import Fortnight, Planted
from stream_stance.settings.signals import SignalSettings
from stream_stance.signals.alerts import AlertKind, Case
from stream_stance.signals.detectors import Detectors
from stream_stance.times import HOUR, PANE

REPORTING_SEEDS = 2_000  # and up. The detectors were tuned on lower seeds.
COPYING = ("copies", "several texts")


def detect(world: Fortnight, settings: SignalSettings | None = None) -> list[Case]:
    detectors = Detectors(
        settings or SignalSettings(), lambda posts: {post: world.claims[post] for post in posts}
    )
    detectors.advance([q for q in world.judged() if q.time < world.end], world.end, world.gaps)
    return detectors.take_changes()


def score_accounts(world: Fortnight, named: Iterable[int]) -> Counter[str]:
    named, guilty = set(named), set().union(*(campaign.accounts for campaign in world.campaigns))
    return Counter(right=len(named & guilty), wrong=len(named - guilty), missed=len(guilty - named))


def score(world: Fortnight, cases: list[Case]) -> Counter[str]:
    """An alert catches a campaign if most of the accounts that it names are that campaign's."""
    campaigns = [case for case in cases if case.alert.kind is AlertKind.CAMPAIGN]
    surges = [case for case in cases if case.alert.kind is AlertKind.SURGE]
    tally = score_accounts(world, (account for case in campaigns for account in case.evidence.accounts))
    tally.update(fortnights=1, campaigns=len(world.campaigns), pile_ons=len(world.pile_ons))
    explained = set()
    for campaign in world.campaigns:
        alerts = [case.alert for case in campaigns if _is_about(case, campaign)]
        explained.update(alert.id for alert in alerts)
        kind = "copying" if campaign.style in COPYING else "recurring"
        tally[kind] += 1
        if alerts:
            first = min(alert.time for alert in alerts)
            due = (
                campaign.strikes[0][1] + HOUR // 2
                if kind == "copying"
                else campaign.strikes[:3][-1][2] + PANE
            )
            tally.update({"caught": 1, "repeated": len(alerts) - 1, f"{kind} in time": first <= due})
    tally["false campaigns"] = len(campaigns) - len(explained)
    tally["surges caught"] = sum(
        any(_overlaps(case, pile_on) for case in surges) for pile_on in world.pile_ons
    )
    planted = world.pile_ons + world.campaigns
    tally["false surges"] = sum(not any(_overlaps(case, each) for each in planted) for case in surges)
    return tally


def _is_about(case: Case, campaign: Planted) -> bool:
    return 2 * len(campaign.accounts.intersection(case.evidence.accounts)) > len(case.evidence.accounts)


def _overlaps(case: Case, planted: Planted) -> bool:
    alert = case.alert
    return any(
        alert.leader == leader and alert.start <= end and alert.last >= start
        for leader, start, end in planted.strikes
    )
