"""The leaders: who they are, and which accounts in the data are theirs."""

import logging
import re
import unicodedata
from collections.abc import Mapping, Sized
from hashlib import blake2b
from pathlib import Path

from msgspec import Struct

from stream_stance.errors import BadRecord, StanceError
from stream_stance.formats.blocks import read_whole
from stream_stance.formats.cells import IdCells, read_text
from stream_stance.formats.table import Row, table_rows

log = logging.getLogger(__name__)

MAX_LEADERS = 5_000

_ID_COLUMNS = ("id", "did", "user_id", "account_id", "author_id")
_HANDLE_COLUMNS = ("handle", "username", "screen_name", "account")
_PROFILE = re.compile(
    r"(?:https?://)?(?:www\.|mobile\.)?(?:bsky\.app/profile/|(?:twitter|x)\.com/"
    r"(?P<by_id>i/user/|intent/user\?user_id=)?)@?(?P<name>[\w.:%-]+)/?(?:[?#].*)?",
    re.IGNORECASE,
)


class Leader(Struct, frozen=True, omit_defaults=True):
    """One row of the roster. `extra` holds the columns that mean nothing to us.

    `id` may be a handle at first. The store replaces it with the account's id once the data show that.
    """

    id: str
    name: str = ""
    entity: str = ""
    kind: str = "political"
    reliability: str = ""
    extra: dict[str, str] = {}
    handle: str = ""

    @property
    def label(self) -> str:
        return self.name or self.handle or self.id

    @property
    def simulated(self) -> bool:
        return self.extra.get("simulated", "no").lower() not in ("no", "false", "0")

    @property
    def bound(self) -> bool:
        """Whether both id and handle are known. Then whoever else takes the handle is not this leader."""
        return bool(self.handle) and fold(self.handle) != fold(self.id)


def names_of(leaders: Mapping[int, Leader]) -> dict[int, str]:
    return {number: leader.label for number, leader in leaders.items()}


class Roster:
    """The leaders now monitored, by the number under which a store knows each."""

    def __init__(self, leaders: Mapping[int, Leader]) -> None:
        self.update(leaders)

    def update(self, leaders: Mapping[int, Leader]) -> None:
        """Changes it in place, so that a source which filters by it follows."""
        entries = leaders.items()
        self.leaders = dict(leaders)
        self._ids = {leader.id: number for number, leader in entries}
        self._names = {fold(leader.id): number for number, leader in entries}
        # Digits alone are an id, even though someone may have them as a handle.
        self._unbound = {
            fold(leader.id): number
            for number, leader in entries
            if not leader.bound and (leader.handle or not leader.id.isdigit())
        }
        handles = {fold(leader.handle): number for number, leader in entries if leader.handle}
        self._names = {name: number for name, number in handles.items() if not name.isdigit()} | self._names

    def find(self, account: str, handle: str | None = None) -> int | None:
        """The number of the leader with this id or handle, without regard to case or a leading @."""
        if (number := self._ids.get(account)) is None:
            number = self._names.get(account.removeprefix("@").lower())
            if number is None and handle:
                number = self._unbound.get(fold(handle))
        return number

    def awaiting(self, handle: str) -> int | None:
        """The number of the leader who is known by this handle and not yet by id."""
        return self._unbound.get(fold(handle))

    @property
    def fingerprint(self) -> str:
        """Changes when a leader joins, leaves or is bound to an account, and only then."""
        ids = sorted(fold(leader.id) for leader in self.leaders.values())
        return blake2b("\n".join(ids).encode(), digest_size=8).hexdigest()


def read_roster(path: Path) -> list[Leader]:
    """The leaders in a CSV file, in its order. Of two rows with one id, the first counts."""
    leaders: dict[str, Leader] = {}
    ids = IdCells(str(path))
    for line, row in table_rows(read_whole(path), str(path), [_ID_COLUMNS + _HANDLE_COLUMNS]):
        try:
            leader = _leader(row, ids, line)
        except BadRecord as bad:
            raise StanceError(f"{path}, line {line}: {bad}.") from None
        if leaders.setdefault(fold(leader.id), leader) != leader:
            log.warning("%s, line %d: %r is listed already. The first row counts.", path, line, leader.id)
        check_size(leaders)
    ids.check()
    if not leaders:
        raise StanceError(f"{path} lists no leaders. Add a row for each account to monitor.")
    if others := sorted({leader.kind for leader in leaders.values()} - {"political", "news"}):
        log.warning(
            "%s: the kind %r is neither political nor news, and is taken as political.", path, others[0]
        )
    return list(leaders.values())


def check_size(leaders: Sized) -> None:
    if len(leaders) > MAX_LEADERS:
        raise StanceError(f"A roster may hold at most {MAX_LEADERS:,} leaders.")


def fold(name: str) -> str:
    return name.removeprefix("@").lower()


def _leader(row: Row, ids: IdCells, line: int) -> Leader:
    cells = {name: value.strip() for name, value in row.items() if value.strip()}
    # Only the first of each kind of column is used, so that a row cannot fall back on an unrelated one.
    id_column, handle_column = (
        next((name for name in names if name in row), "") for names in (_ID_COLUMNS, _HANDLE_COLUMNS)
    )
    id, is_handle = _account(ids.read(cells.pop(id_column, ""), id_column, line))
    handle, _ = _account(ids.read(cells.pop(handle_column, ""), handle_column, line))
    if not (id or handle):
        raise BadRecord("invalid", "this leader has no id or handle. Fill it in, or remove the row")
    cells = {name: " ".join(read_text(value).split()) for name, value in cells.items()}
    name, entity, reliability = (cells.pop(column, "") for column in ("name", "entity", "reliability"))
    kind = unicodedata.normalize("NFKC", cells.pop("kind", "political")).lower().rstrip(".")
    return Leader(id or handle, name, entity, kind, reliability, cells, id if is_handle else handle)


def _account(cell: str) -> tuple[str, bool]:
    """The id or handle in a cell, and whether it is written as only a handle can be."""
    if profile := _PROFILE.fullmatch(cell):
        return profile["name"], not (profile["by_id"] or profile["name"].startswith("did:"))
    return cell.removeprefix("@"), cell.startswith("@")
