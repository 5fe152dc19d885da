"""The geometry of the community map, in percentages of a square."""

from collections import defaultdict
from math import hypot, sqrt
from typing import NamedTuple

from stance_services.results.communities import CommunityMap, Seat
from stance_services.results.snapshot import NO_COMMUNITY, CommunityRef

_REACH = 46  # from the centre, which leaves room for the dots on the rim
_LINKS = 200  # the strongest


class Dot(NamedTuple):
    seat: Seat
    community: CommunityRef
    x: float
    y: float
    radius: float


class Disc(NamedTuple):
    """Encloses a community. Its number stands at (`label_x`, `label_y`), on the side away from the centre."""

    community: CommunityRef
    size: int
    x: float
    y: float
    radius: float
    label_x: float
    label_y: float


class Drawing(NamedTuple):
    dots: list[Dot]
    discs: list[Disc]
    links: str


def draw(found: CommunityMap) -> Drawing:
    """A dot's area grows with the leader's audience."""
    communities = {community.id: community for community in found.communities}
    widest = max([1, *(seat.audience for seat in found.seats)])
    largest = min(23 / sqrt(max(len(found.seats), 1)), 3.2)
    dots = [
        Dot(
            seat,
            communities.get(seat.community, NO_COMMUNITY),
            round(50 + _REACH * seat.x, 1),
            round(50 + _REACH * seat.y, 1),
            round(largest * (0.5 + 0.5 * sqrt(seat.audience / widest)), 2),
        )
        for seat in found.seats
    ]
    members = defaultdict(list)
    for dot in dots:
        members[dot.community.id].append(dot)
    strongest = sorted(found.links, key=lambda link: -link[2])[:_LINKS]
    return Drawing(
        dots,
        [_disc(community, members[community.id]) for community in found.communities if members[community.id]],
        "".join(f"M{dots[a].x},{dots[a].y}L{dots[b].x},{dots[b].y}" for a, b, _ in strongest),
    )


def ink_on(colour: str) -> str:
    """Black or white, whichever reads better on this colour."""
    red, green, blue = ((part / 255) ** 2.2 for part in bytes.fromhex(colour[1:]))
    return "#000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 else "#fff"


def _disc(community: CommunityRef, dots: list[Dot]) -> Disc:
    xs, ys = [dot.x for dot in dots], [dot.y for dot in dots]
    x, y = (min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2
    radius = max(hypot(dot.x - x, dot.y - y) + dot.radius for dot in dots) + 1.5
    away = hypot(x - 50, y - 50)
    across, down = ((x - 50) / away, (y - 50) / away) if away > 5 else (0, -1)
    label = (min(max(centre + (radius + 1) * way, 2), 98) for centre, way in ((x, across), (y, down)))
    return Disc(community, len(dots), *(round(value, 1) for value in (x, y, radius, *label)))
