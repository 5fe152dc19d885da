"""An alert in plain words, for pages, reports and notifications. It holds no follower and no post's text."""

from collections.abc import Callable

from stream_stance.signals.alerts import Alert, Campaign, Shift, Sign, Surge

LeaderName = Callable[[int], str]


def headline(alert: Alert, name: LeaderName) -> str:
    if isinstance(alert.finding, Shift):
        return f"Polarization {'rose' if alert.finding.rising else 'fell'}"
    first, *rest = alert.leaders
    if isinstance(alert.finding, Surge):
        return f"Hostile surge against {name(first)}"
    more = f" and {_count(len(rest), 'other')}" if rest else ""
    return f"Coordinated campaign against {name(first)}{more}"


def explanation(alert: Alert, name: LeaderName) -> str:
    """What was observed, against what was expected."""
    match finding := alert.finding:
        case Surge():
            minutes = (finding.end - finding.start) // 60
            return (
                f"{finding.against:,} accounts quoted against in {minutes} minutes, "
                f"where about {_about(finding.expected)} would be usual. {finding.share:.0%} of those who "
                f"took a side were against; the norm is {finding.usual_share:.0%}."
            )
        case Campaign():
            return _campaign(finding)
        case Shift():
            text = f"The raw affective gap went from {finding.before.value:.2f} to {finding.after.value:.2f}."
            if finding.communities:
                text += f" Followers of community {finding.communities[0].number} moved it most."
            if finding.leaders:
                names = ", ".join(name(driver.number) for driver in finding.leaders[:3])
                text += f" Most of the change is in answers to {names}."
            return text


def odds(log10_chance: float) -> str:
    """A chance in words. No model of chance deserves belief beyond one in a billion.

    >>> odds(-3.2), odds(-40)
    ('about 1 in 1,600', 'less than 1 in a billion')
    """
    if log10_chance < -9:
        return "less than 1 in a billion"
    return f"about 1 in {float(f'{10**-log10_chance:.2g}'):,.0f}"


def _campaign(finding: Campaign) -> str:
    copies = [occasion for occasion in finding.occasions if occasion.sign is Sign.COPIES]
    meetings = [occasion for occasion in finding.occasions if occasion.sign is Sign.MEETING]
    acts = []
    if copies:
        acts.append("posted near-copies of " + ("one text" if len(copies) == 1 else "the same texts"))
    if meetings:
        acts.append(f"arrived together on {_count(len(meetings), 'occasion')}")
    largest = max(finding.occasions, key=lambda occasion: occasion.accounts)
    return (
        f"{finding.named:,} accounts {' and '.join(acts)}: up to {largest.accounts:,} at a time, where "
        f"chance would give about {_about(largest.expected)}. Coordination alone shows no deceit."
    )


def _about(expected: float) -> str:
    return f"{expected:,.0f}" if expected >= 3 else f"{max(expected, 0.1):.1f}"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
