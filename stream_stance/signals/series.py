"""What the polarization series stores. It holds counts and estimates, and nothing about any one follower."""

from msgspec import Struct


class Estimate(Struct, frozen=True, gc=False):
    """A value, its 95% interval and its standard error."""

    value: float
    low: float
    high: float
    error: float


class Cell(Struct, frozen=True, array_like=True, gc=False):
    """Quotes of one leader by the followers of one community. None stands for no community."""

    leader: int
    leader_community: int | None
    community: int | None
    favor: int
    against: int
    unclear: int


class Favor(Struct, frozen=True, gc=False):
    """How the followers of community `source` answer the leaders of community `target`."""

    source: int
    target: int
    favor: int
    against: int
    share: Estimate


class Measures(Struct, frozen=True):
    """`own` and `other` are the shares in favor when quoting one's own community and another one.

    `gap` is the first less the second. Each is None where there are too few quotes to say.
    """

    gap: Estimate | None = None
    own: Estimate | None = None
    other: Estimate | None = None
    matrix: tuple[Favor, ...] = ()
    cells: tuple[Cell, ...] = ()


class Structure(Struct, frozen=True):
    """The networks of the trailing window, at one partition pass."""

    separation: Estimate | None = None
    repost_modularity: Estimate | None = None
    stance_modularity: Estimate | None = None
    agreement: Estimate | None = None


class Damped(Struct, frozen=True, array_like=True, gc=False):
    """Sums of weights that let no post or follower dominate: of favor, of all, and of their squares."""

    favor: float = 0.0
    total: float = 0.0
    squares: float = 0.0


class Bucket(Struct, frozen=True, kw_only=True):
    """The quotes with time <= t < end, scored against the partition as it stood before.

    Only the stances of one `model` are counted; `set_aside` quotes were judged by another.
    """

    time: int
    end: int
    model: str
    measures: Measures
    structure: Structure = Structure()
    collected: float = 1.0  # the share of the time that lies outside any gap in collection
    set_aside: int = 0
    own: Damped = Damped()
    other: Damped = Damped()
