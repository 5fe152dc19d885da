"""Partitions as they are stored and shown. Leaders appear by number only, so an erased one leaves no name."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Network = Literal["repost", "stance"]

# Paul Tol's and Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00",
    "#332288", "#999933", "#882255", "#44AA99", "#DDCC77", "#117733",
)  # fmt: skip
NO_COLOUR = "#BBBBBB"


class Verdict(StrEnum):
    STRUCTURE = "structure"
    NO_STRUCTURE = "no structure"
    NOT_ENOUGH_DATA = "not enough data"


class Member(Struct, frozen=True, gc=False, array_like=True):
    """A leader's place. `audience` counts its followers in the window; `x` and `y` lie within -1 and 1.

    The rest is the tracker's memory: the `seat` on the map, the community `proposed` by the last `streak`
    passes, and whether the place is `given` by a file and not yet confirmed.
    """

    leader: int
    community: int | None
    subcommunity: int | None
    weak: bool
    audience: int
    x: float = 0.0
    y: float = 0.0
    seat: int = 0
    proposed: int | None = None
    streak: int = 0
    given: bool = False


class Community(Struct, frozen=True):
    """`namesakes` are its best-known leaders when it was named. It is renamed only if one of them leaves."""

    id: int
    namesakes: tuple[int, ...]
    colour: str
    size: int

    def name(self, leaders: Mapping[int, str]) -> str:
        return ", ".join(leaders[n] for n in self.namesakes if n in leaders) or f"Community {self.id}"


class Change(Struct, frozen=True):
    """`community` is born, ends, splits from `other`, absorbs `other` (merge), or gains `leader` from it."""

    time: int
    network: Network
    kind: Literal["birth", "end", "split", "merge", "move"]
    community: Community
    other: Community | None = None
    leader: int | None = None

    def describe(self, leaders: Mapping[int, str]) -> str:
        this, other = (f"“{c.name(leaders)}”" if c else "" for c in (self.community, self.other))
        who = "A leader" if self.leader is None else leaders.get(self.leader, "A leader")
        return {
            "birth": f"{this} formed",
            "end": f"{this} dissolved",
            "split": f"{this} split from {other}",
            "merge": f"{other} merged into {this}",
            "move": f"{who} moved from {other} to {this}",
        }[self.kind]


class Partition(Struct, frozen=True):
    """One network's communities, with a member for each leader on the roster.

    `verdict` is this pass's own finding: communities outlast a contrary one for a few passes, marked weak.
    `edges` are each leader's strongest links, as (leader, leader, weight up to 1).
    """

    network: Network
    verdict: Verdict = Verdict.NOT_ENOUGH_DATA
    modularity: float | None = None
    communities: tuple[Community, ...] = ()
    members: tuple[Member, ...] = ()
    edges: tuple[tuple[int, int, float], ...] = ()
    fixed: bool = False
    next_id: int = 0
    next_subcommunity: int = 0
    modularity_error: float | None = None  # its standard error

    def by_leader(self) -> dict[int, int]:
        """The community of each leader that has one."""
        return {m.leader: m.community for m in self.members if m.community is not None}

    def labels(self, length: int = 0, field: str = "community") -> NDArray[np.int64]:
        """A field of the members by leader number, at least `length` long, with -1 for none."""
        labels = np.full(max([length, *(m.leader + 1 for m in self.members)]), -1)
        values = [getattr(m, field) for m in self.members]
        labels[[m.leader for m in self.members]] = [-1 if value is None else value for value in values]
        return labels


class Agreement(Struct, frozen=True):
    """Adjusted Rand index and adjusted mutual information, over the `leaders` placed in both partitions."""

    ari: float
    ami: float
    leaders: int


class Partitions(Struct, frozen=True):
    """The result of one pass, over the window start <= event time < time."""

    time: int
    start: int
    method: str
    repost: Partition
    stance: Partition
    agreement: Agreement | None
