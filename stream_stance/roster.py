"""The leaders: who they are, and which accounts in the data are theirs."""

from collections.abc import Mapping, Sized
from hashlib import blake2b
from pathlib import Path

from msgspec import Struct

from stream_stance.errors import StanceError
from stream_stance.formats.table import read_table

MAX_LEADERS = 5_000


class Leader(Struct, frozen=True, omit_defaults=True):
    """One row of the roster. `extra` holds the columns that mean nothing to us."""

    id: str
    name: str = ""
    entity: str = ""
    kind: str = "political"
    reliability: str = ""
    extra: dict[str, str] = {}

    @property
    def label(self) -> str:
        return self.name or self.id


class Roster:
    """The leaders now monitored, by the number under which a store knows each."""

    def __init__(self, leaders: Mapping[int, Leader]) -> None:
        self.leaders = dict(leaders)
        self._numbers = {_fold(leader.id): number for number, leader in leaders.items()}
        self._numbers |= {leader.id: number for number, leader in leaders.items()}

    def find(self, account: str, handle: str | None = None) -> int | None:
        """The number of the leader with this id or handle, without regard to case or a leading @."""
        numbers = self._numbers
        if (number := numbers.get(account)) is None:
            number = numbers.get(_fold(account))
            if number is None and handle:
                number = numbers.get(_fold(handle))
        return number

    @property
    def fingerprint(self) -> str:
        """Changes when a leader joins or leaves, and only then."""
        ids = sorted(leader.id for leader in self.leaders.values())
        return blake2b("\n".join(ids).encode(), digest_size=8).hexdigest()


def read_roster(path: Path) -> list[Leader]:
    """The leaders in a CSV file, in its order. Of two rows with one id, the first counts."""
    leaders: dict[str, Leader] = {}
    for line, row in read_table(path, required=["id"]):
        cells = {name: value.strip() for name, value in row.items() if name and value.strip()}
        if "id" not in cells:
            raise StanceError(f"{path}, line {line}: this leader has no id.")
        known = {name: cells.pop(name) for name in ("id", "name", "entity", "reliability") if name in cells}
        leader = Leader(**known, kind=cells.pop("kind", "political").lower(), extra=cells)
        leaders.setdefault(_fold(leader.id), leader)
        check_size(leaders)
    if not leaders:
        raise StanceError(f"{path} lists no leaders. Add a row for each account to monitor.")
    return list(leaders.values())


def check_size(leaders: Sized) -> None:
    if len(leaders) > MAX_LEADERS:
        raise StanceError(f"A roster may hold at most {MAX_LEADERS:,} leaders.")


def _fold(name: str) -> str:
    return name.removeprefix("@").lower()
