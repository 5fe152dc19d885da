from dataclasses import replace

import numpy as np
from scipy.spatial.distance import pdist

from benchmarks.audiences import WEAK
from benchmarks.communities_accuracy import churn
from stream_stance.network.detection import Detection
from stream_stance.network.partition import Partition, Verdict
from stream_stance.network.tracking import changes, follow


def found(text):
    """A letter for each leader's group; "." for none, and "-" for a leader without followers."""
    labels = np.array([-1 if letter in ".-" else ord(letter) - 97 for letter in text])
    audience = np.array([0 if letter == "-" else 100 - n for n, letter in enumerate(text)])
    verdict = Verdict.STRUCTURE if labels.max() > 0 else Verdict.NO_STRUCTURE
    return replace(
        Detection.nothing(len(text)),
        verdict=verdict,
        community=labels,
        subcommunity=labels,
        audience=audience,
    )


def track(*passes):
    """The partition after each pass, and later changes as (pass, kind, community, other, leader)."""
    partitions = [Partition("repost")]
    for text in passes:
        partitions.append(follow(partitions[-1], found(text), range(len(text)), patience=3))
    happened = [c for n in range(1, len(passes)) for c in changes(partitions[n], partitions[n + 1], n)]
    return partitions[1:], [
        (c.time, c.kind, c.community.id, c.other and c.other.id, c.leader) for c in happened
    ]


def test_ids_colours_names_and_places_survive_a_relabelling():
    (first, second), happened = track("aaaabbb", "bbbbaaa")
    assert first == second and not happened
    assert [(c.id, c.namesakes, c.size) for c in first.communities] == [(0, (0, 1), 4), (1, (4, 5), 3)]
    assert first.communities[0].colour != first.communities[1].colour


def test_a_leader_moves_only_after_three_agreeing_passes_and_nobody_else_stirs():
    partitions, happened = track("aaaabbb", "baaabbb", "baaabbb", "aaaabbb", *["baaabbb"] * 3)
    assert happened == [(6, "move", 1, 0, 0)]
    assert [p.members[0].weak for p in partitions] == [False, True, True, False, True, True, False]
    assert [m.seat for m in partitions[0].members[1:]] == [m.seat for m in partitions[-1].members[1:]]
    assert [c.namesakes for c in partitions[-1].communities] == [(1, 2), (4, 5)]


def test_a_split_and_a_merge_are_one_change_each():
    partitions, happened = track("aaaaabbb", *["aaaccbbb"] * 3, *["aaaaabbb"] * 3, *["aaaccbbb"] * 3)
    assert happened == [(3, "split", 2, 0, None), (6, "merge", 0, 2, None), (9, "split", 3, 0, None)]
    assert len({c.colour for c in partitions[3].communities}) == 3


def test_a_new_bloc_is_born_at_once_and_ends_when_nobody_follows_it():
    assert track("aabb--", "aabbcc", "aabb--")[1] == [(1, "birth", 2, None, None), (2, "end", 2, None, None)]


def test_a_newcomer_does_not_bring_a_pending_split_forward():
    partitions, happened = track("aaaaabbb-", "aaaccbbbc")
    assert not happened and partitions[-1].by_leader()[8] == 0
    assert partitions[-1].members[8].subcommunity == partitions[-1].members[0].subcommunity


def test_communities_outlast_two_passes_without_structure():
    partitions, happened = track("aabb", "....", "....", "....")
    assert [len(p.communities) for p in partitions] == [2, 2, 2, 0]
    assert [change[:2] for change in happened] == [(3, "end"), (3, "end")]


def test_the_map_gives_everyone_a_place_of_their_own():
    members = track("a" * 60 + "b" * 25 + "cc" + "...")[0][0].members
    points = np.array([(m.x, m.y) for m in members])
    assert np.abs(points).max() <= 1 and pdist(points).min() > 0.04
    assert pdist(points[60:85]).max() < np.linalg.norm(points[0] - points[60])


def test_under_one_percent_of_leaders_move_in_a_pass_of_a_steady_stream():
    assert churn(40_000, 200, WEAK, passes=10, patience=3, seed=0).mean() < 0.01
