"""Keeps one alert for each episode: opens it under a stable id, updates it, and resolves it."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import asdict, replace

from stream_stance.settings.signals import SignalSettings
from stream_stance.signals.alerts import Alert, AlertKind, Campaign, Case, Cited, Evidence, Shift, Surge
from stream_stance.signals.history import Seen, memory_start
from stream_stance.times import DAY, HOUR, rfc3339

QUIET = {AlertKind.SURGE: 3 * HOUR, AlertKind.CAMPAIGN: DAY, AlertKind.SHIFT: DAY}

_KINDS = {Surge: AlertKind.SURGE, Campaign: AlertKind.CAMPAIGN, Shift: AlertKind.SHIFT}
_MAX_CLAIMS = 20


class Cases:
    """The cases that the detectors still remember, and which of them have changed."""

    def __init__(self, settings: SignalSettings, stored: Iterable[Case] = ()) -> None:
        self._settings = settings
        self._cases = {case.alert.id: case for case in stored}
        self._changed: dict[str, Case] = {}
        self._due = 0.0  # nothing resolves or is forgotten before this

    def of_kind(self, kind: AlertKind) -> list[Case]:
        """Oldest first."""
        found = (case for case in self._cases.values() if case.alert.kind is kind)
        return sorted(found, key=lambda case: (case.alert.time, case.alert.id))

    def record(
        self,
        case: Case | None,
        finding: Surge | Campaign | Shift,
        evidence: Evidence,
        *,
        now: int,
        start: int,
        last: int,
        model: str,
        attacks: Sequence[Cited | Seen] = (),
    ) -> None:
        """Open a case, or bring `case` up to date. `attacks` say which leaders and posts it is about."""
        leaders = tuple(leader for leader, _ in Counter(quote.leader for quote in attacks).most_common())
        leader = next(iter(leaders), None)
        kind = _KINDS[type(finding)]
        alert = Alert(
            id=case.alert.id if case else self._new_id(kind, leader, now),
            kind=kind,
            leader=leader,
            leaders=leaders,
            time=case.alert.time if case else now,
            fired=case.alert.fired if case and case.alert.firing else now,
            start=min(start, case.alert.start) if case else start,
            last=max(last, case.alert.last) if case else last,
            finding=finding,
            claims=tuple(Counter(quote.claim for quote in attacks).most_common(_MAX_CLAIMS)),
            model=model,
            settings={name: float(value) for name, value in asdict(self._settings).items()},
        )
        self._keep(Case(alert, evidence))
        self._due = 0

    def pass_time(self, now: int) -> None:
        """The result is the same however seldom this is called."""
        if now < self._due:
            return
        self._due = float("inf")
        for case in list(self._cases.values()):
            alert = case.alert
            if alert.firing and now < (quiet := alert.last + QUIET[alert.kind]):
                self._due = min(self._due, quiet)
                continue
            if alert.firing:
                self._keep(replace(case, alert=replace(alert, resolved=max(quiet, alert.fired))))
            if alert.last < memory_start(now, self._settings):
                del self._cases[alert.id]
            else:
                self._due = min(self._due, alert.last + self._settings.detector_memory)

    def take_changes(self) -> list[Case]:
        changed, self._changed = self._changed, {}
        return list(changed.values())

    def _keep(self, case: Case) -> None:
        self._cases[case.alert.id] = self._changed[case.alert.id] = case

    def _new_id(self, kind: AlertKind, leader: int | None, now: int) -> str:
        minute = rfc3339(now).replace("-", "").replace(":", "")[:13]
        name = stem = f"{kind.name.lower()}-{minute}" + ("" if leader is None else f"-{leader}")
        number = 1
        while name in self._cases:
            name = f"{stem}-{(number := number + 1)}"
        return name
