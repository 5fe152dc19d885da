"""Carries a partition from one pass to the next, so that communities keep their ids, colours and names."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from stream_stance.network.detection import Detection
from stream_stance.network.layout import assign_seats, positions, strongest_edges
from stream_stance.network.louvain import modularity, modularity_error
from stream_stance.network.matrices import NONE, Labels, Mask, resized
from stream_stance.network.partition import COLOURS, Change, Community, Member, Partition

_NAMESAKES = 2


@dataclass(frozen=True)
class _Places:
    """The members of a partition, as arrays by leader number."""

    community: Labels
    subcommunity: Labels
    seat: Labels
    proposed: Labels
    streak: Labels
    given: Mask

    @classmethod
    def of(cls, partition: Partition, listed: Mask) -> "_Places":
        community, subcommunity, seat, proposed, streak, given = (
            np.where(listed, resized(partition.labels(field=name), len(listed)), NONE)
            for name in cls.__dataclass_fields__
        )
        return cls(community, subcommunity, seat, proposed, streak.clip(0), given == 1)


def follow(
    before: Partition,
    found: Detection,
    leaders: Collection[int],
    patience: int,
    like: Partition | None = None,
) -> Partition:
    """The partition after a pass. A leader moves once `patience` passes running have proposed the same place.

    A leader without a community is placed at once, and one whom nobody follows any more is dropped at once.
    A place given by a file stands until a pass confirms or contradicts it with good support. With `like`, the
    partition borrows that one's layout and, where it can, its colours.
    """
    listed = np.isin(np.arange(len(found.community)), list(leaders))
    old = _Places.of(before, listed)
    if before.fixed:
        new, weak, ids = old, np.zeros(len(listed), bool), (before.next_id, before.next_subcommunity)
    else:
        proposed, next_id = _match(found, found.community, old.community, old.proposed, before.next_id)
        new = _move(old, proposed, found, patience)
        subcommunity, next_subcommunity = _subcommunities(old, new, found, before.next_subcommunity)
        new, ids = replace(new, subcommunity=subcommunity), (next_id, next_subcommunity)
        weak = (new.community != NONE) & (found.weak | (new.community != proposed))

    held = np.where(new.community == old.community, old.seat, NONE)
    seats = assign_seats(new.community, new.subcommunity, found.audience, held)
    borrowed = like is not None and bool(like.communities)
    where = _Places.of(like, listed) if like and borrowed else replace(new, seat=seats)
    columns = (
        *map(_optional, (new.community, new.subcommunity)),
        *(
            values.tolist()
            for values in (weak, found.audience, *positions(where.community, where.seat).T, seats)
        ),
        *(_optional(new.proposed), new.streak.tolist(), new.given.tolist()),
    )
    members = tuple(Member(n, *row) for n, row in enumerate(zip(*columns, strict=True)) if listed[n])
    communities = _describe(before, new.community, found.audience, like)
    score = modularity(found.shared, new.community) if communities and found.graph.nnz else None
    error = None if score is None else modularity_error(found.shared, new.community)
    edges = strongest_edges(found.graph)
    return Partition(
        before.network, found.verdict, score, communities, members, edges, before.fixed, *ids, error
    )


def changes(before: Partition, after: Partition, time: int) -> list[Change]:
    """What happened between two partitions. Leaders carried along by a split or merge are not listed."""
    old, new = ({community.id: community for community in p.communities} for p in (before, after))
    was, now = before.by_leader(), after.by_leader()
    found, carried = [], set[tuple[int | None, int | None]]()
    for label in sorted(new.keys() - old.keys()):
        parent = _majority([was.get(leader) for leader in now if now[leader] == label])
        carried.add((parent, label))
        other = None if parent is None else old[parent]
        found.append(Change(time, after.network, "split" if other else "birth", new[label], other))
    for label in sorted(old.keys() - new.keys()):
        heir = _majority([now.get(leader) for leader in was if was[leader] == label])
        carried.add((label, heir))
        if heir is None:
            found.append(Change(time, after.network, "end", old[label]))
        else:
            found.append(Change(time, after.network, "merge", new[heir], old[label]))
    return found + [
        Change(time, after.network, "move", new[label], old[was[leader]], leader)
        for leader, label in now.items()
        if was.get(leader, label) != label and (was[leader], label) not in carried
    ]


def _match(
    found: Detection, groups: Labels, shown: Labels, proposed: Labels, next_id: int
) -> tuple[Labels, int]:
    """Gives groups the earlier ids that they overlap most (Hungarian method), the rest new ones by size."""
    placed = groups != NONE
    known, group = (
        np.unique([shown[placed], proposed[placed]]),
        np.unique(groups[placed], return_inverse=True)[1],
    )
    known = known[known != NONE]
    overlap = np.zeros((group.max(initial=NONE) + 1, len(known)))
    for earlier, weight in (shown[placed], 1.0), (proposed[placed], 0.5):
        np.add.at(overlap, (group[earlier != NONE], np.searchsorted(known, earlier[earlier != NONE])), weight)
    rows, columns = linear_sum_assignment(overlap, maximize=True)
    ids = np.full(len(overlap), NONE)
    ids[rows] = np.where(overlap[rows, columns] > 0, known[columns], NONE)
    by_size = np.lexsort((-np.bincount(group, found.audience[placed]), -np.bincount(group)))
    fresh = by_size[ids[by_size] == NONE]
    ids[fresh] = next_id + np.arange(len(fresh))
    labels = groups.copy()
    labels[placed] = ids[group]
    return labels, next_id + len(fresh)


def _move(old: _Places, proposed: Labels, found: Detection, patience: int) -> _Places:
    heard = ~old.given | ((proposed != NONE) & ~found.weak)
    streak = np.where(
        heard & (proposed != old.community), np.where(proposed == old.proposed, old.streak, 0) + 1, 0
    )
    moves = heard & ((streak >= patience) | (found.audience == 0))
    community = np.where(moves, proposed, old.community)
    for label in np.setdiff1d(old.community[moves], proposed):  # when most have left, the stragglers follow
        members = old.community == label
        if 2 * np.count_nonzero(moves & members & (proposed != NONE)) > np.count_nonzero(members):
            community[members & heard] = proposed[members & heard]
    waiting, standing = (community == NONE) & (proposed != NONE), community.copy()
    for label in np.unique(proposed[waiting]):  # while a split is pending, newcomers join their fellows
        fellows = proposed == label
        host = _majority(_optional(standing[fellows]))
        community[fellows & waiting] = label if host is None or label in standing else host
    settled = community == proposed
    return _Places(
        community, old.subcommunity, old.seat, proposed, streak * ~settled, old.given & ~(heard & settled)
    )


def _subcommunities(old: _Places, new: _Places, found: Detection, next_id: int) -> tuple[Labels, int]:
    earlier = np.where(new.community == old.community, old.subcommunity, NONE)
    groups = np.where((new.community == new.proposed) & ~new.given, found.subcommunity, NONE)
    labels, next_id = _match(found, groups, earlier, earlier, next_id)
    labels = np.where(groups == NONE, earlier, labels)
    for leader in np.flatnonzero((labels == NONE) & (new.community != NONE)):
        fellows = labels[(new.community == new.community[leader]) & (labels != NONE)]
        labels[leader], next_id = (
            (np.bincount(fellows).argmax(), next_id) if len(fellows) else (next_id, next_id + 1)
        )
    return labels, next_id


def _describe(
    before: Partition, labels: Labels, audience: Labels, like: Partition | None
) -> tuple[Community, ...]:
    ids, sizes = (values.tolist() for values in np.unique(labels[labels != NONE], return_counts=True))
    earlier = {community.id: community for community in before.communities if community.id in ids}
    used = Counter(community.colour for community in earlier.values())
    models = like.labels(len(labels)) if like else labels
    colours = {community.id: community.colour for community in like.communities} if like else {}
    by_fame = np.argsort(-audience, kind="stable")
    communities = []
    for label, size in zip(ids, sizes, strict=True):
        members = by_fame[labels[by_fame] == label].tolist()
        namesakes = tuple(members[:_NAMESAKES])
        if old := earlier.get(label):
            colour = old.colour
            if set(old.namesakes) <= set(members) and len(old.namesakes) == len(namesakes):
                namesakes = old.namesakes
        else:
            wished = colours.get(Counter(models[members].tolist()).most_common(1)[0][0], "")
            colour = min(COLOURS, key=lambda c: (used[c], c != wished, c in colours.values()))
            used[colour] += 1
        communities.append(Community(label, namesakes, colour, size))
    return tuple(communities)


def _majority(labels: list[int | None]) -> int | None:
    """The commonest label, unless most have none."""
    named = Counter(label for label in labels if label is not None)
    return named.most_common(1)[0][0] if 2 * named.total() > len(labels) else None


def _optional(labels: Labels) -> list[int | None]:
    return [None if label == NONE else label for label in labels.tolist()]
