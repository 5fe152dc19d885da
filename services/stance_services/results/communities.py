"""The community map of one network at one time."""

from datetime import datetime

from msgspec import Struct

from stance_services.results.polarization import Span
from stance_services.results.snapshot import CommunityRef, LeaderRef, Snapshot
from stream_stance.network.partition import Network, Verdict
from stream_stance.store.partitions import read_changes
from stream_stance.times import moment

_CHANGES = 5


class Seat(Struct, frozen=True):
    """A leader on the map. `audience` counts its followers; a `weak` place rests on little evidence."""

    leader: LeaderRef
    community: int | None
    subcommunity: int | None
    weak: bool
    audience: int
    x: float
    y: float


class Happening(Struct, frozen=True):
    time: datetime
    text: str


class CommunityMap(Struct, frozen=True):
    """`links` join leaders with a shared audience: two places in `seats`, and a strength up to 1."""

    network: Network
    window: Span | None = None
    verdict: Verdict = Verdict.NOT_ENOUGH_DATA
    modularity: float | None = None
    communities: list[CommunityRef] = []
    seats: list[Seat] = []
    links: list[tuple[int, int, float]] = []
    changes: list[Happening] = []


def read_map(snapshot: Snapshot, at: int, network: Network = "repost") -> CommunityMap:
    """As things stood at that time, with the latest changes that led there."""
    if not (partitions := snapshot.partitions(at)):
        return CommunityMap(network)
    partition = partitions.repost if network == "repost" else partitions.stance
    members = [member for member in partition.members if member.leader in snapshot.ids]
    places = {member.leader: place for place, member in enumerate(members)}
    changes = read_changes(snapshot.store, partitions.start, partitions.time + 1)
    return CommunityMap(
        network=network,
        window=Span(moment(partitions.start), moment(partitions.time)),
        verdict=partition.verdict,
        modularity=partition.modularity,
        communities=[snapshot.describe(community) for community in partition.communities],
        seats=[
            Seat(
                snapshot.leader(one.leader),
                one.community,
                one.subcommunity,
                one.weak,
                one.audience,
                one.x,
                one.y,
            )
            for one in members
        ],
        links=[
            (places[a], places[b], weight) for a, b, weight in partition.edges if a in places and b in places
        ],
        changes=[
            Happening(moment(change.time), change.describe(snapshot.names))
            for change in [change for change in changes if change.network == network][-_CHANGES:]
        ],
    )
