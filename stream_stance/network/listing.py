"""A partition as one row for each leader: what `--json` prints, and what `--communities` reads back."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from stream_stance.errors import StanceError
from stream_stance.formats.table import read_table
from stream_stance.network.partition import Member, Network, Partition, Verdict
from stream_stance.roster import MAX_LEADERS, Leader, Roster, names_of


class Row(Struct, frozen=True):
    network: Network
    leader: str
    community: int | None
    subcommunity: int | None
    name: str
    community_name: str | None
    colour: str | None
    weak: bool
    audience: int
    verdict: Verdict


class Placement(Struct, frozen=True):
    """The part of a row that is read back. A file of one's own may name its communities with words."""

    leader: str
    community: int | str | None
    subcommunity: int | str | None = None
    network: Network = "repost"


def rows(partition: Partition, leaders: Mapping[int, Leader]) -> Iterator[Row]:
    """By community, the best-known leaders first. Members that are not among `leaders` are left out."""
    names = names_of(leaders)
    described = {c.id: (c.name(names), c.colour) for c in partition.communities}
    for m in sorted(partition.members, key=lambda m: (m.community is None, m.community, -m.audience)):
        if leader := leaders.get(m.leader):
            name, colour = (None, None) if m.community is None else described[m.community]
            place = partition.network, leader.id, m.community, m.subcommunity
            yield Row(*place, leader.label, name, colour, m.weak, m.audience, partition.verdict)


def read_placements(path: Path) -> list[Placement]:
    """The leaders that a file puts in a community. It holds JSON Lines, or is a CSV with the same columns."""
    placements, line = [], 0
    try:
        if path.suffix.lower() == ".csv":
            for line, cells in read_table(path, required=["leader", "community"]):  # noqa: B007
                filled = {name: cell.strip() for name, cell in cells.items() if cell.strip()}
                placements.append(msgspec.convert({"community": None} | filled, Placement))
        else:
            with path.open(encoding="utf-8-sig") as file:
                for line, text in enumerate(file, 1):  # noqa: B007
                    if text.strip():
                        placements.append(msgspec.json.decode(text, type=Placement))
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise StanceError(
            f"{path}, line {line or 1}: {error}. Expected the output of `stream-stance communities --json`."
        ) from None
    if not (placements := [placement for placement in placements if placement.community is not None]):
        raise StanceError(f"{path} puts no leader in a community, so there is nothing to start from.")
    return placements


def given_partition(placements: list[Placement], network: Network, roster: Roster) -> Partition | None:
    """What the placements say of this network's leaders on the roster; None if nothing."""
    placed = {roster.find(p.leader): p for p in placements if p.network == network}
    known = {number: p for number, p in placed.items() if number is not None}
    if not known:
        return None
    ids = _numbers([str(p.community) for p in known.values()])
    parts = [str(p.subcommunity) for p in known.values()]
    if len(set(parts)) != len(set(zip(ids, parts, strict=True))):  # not numbered across communities
        parts = [f"{community} {part}" for community, part in zip(ids, parts, strict=True)]
    finer = _numbers(parts)
    members = tuple(
        Member(number, community, part, weak=False, audience=0, seat=-1, given=True)
        for number, community, part in zip(known, ids, finer, strict=True)
    )
    return Partition(network, members=members, next_id=max(ids) + 1, next_subcommunity=max(finer) + 1)


def _numbers(labels: list[str]) -> list[int]:
    """Small numbers stand as they are. Anything else is numbered in alphabetical order."""
    if all(label.isdecimal() and len(label) < 6 and int(label) < 2 * MAX_LEADERS for label in labels):
        return list(map(int, labels))
    numbers = {label: number for number, label in enumerate(sorted(set(labels)))}
    return [numbers[label] for label in labels]
