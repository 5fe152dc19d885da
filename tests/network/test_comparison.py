import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from benchmarks.audiences import planted
from stream_stance.network.bipartite import follower_labels, shuffle_stances, signed_graph, stance_links
from stream_stance.network.comparison import agreement, compare, sources_by_community
from stream_stance.network.passes import run_pass
from stream_stance.observations import Weights
from stream_stance.roster import Leader
from stream_stance.settings.network import NetworkSettings

LEADERS = {
    n: Leader(str(n), kind="news", reliability="Reliable" if n % 2 else "Questionable")
    if n >= 12
    else Leader(str(n))
    for n in range(20)
}


def weights_of(reposts, favor, against):
    return Weights(np.arange(reposts.shape[0], dtype=np.uint64), *map(csr_array, (reposts, favor, against)))


def test_scores_are_scikit_learns_over_the_leaders_that_both_place():
    random = np.random.default_rng(0)
    for groups in 2, 5, 30:
        first = random.integers(-1, groups, 200)
        second = np.where(random.random(200) < 0.6, first, random.integers(-1, 4, 200))
        both = (first >= 0) & (second >= 0)
        found = agreement(first, second)
        assert found.ari == pytest.approx(adjusted_rand_score(first[both], second[both]))
        assert found.ami == pytest.approx(adjusted_mutual_info_score(first[both], second[both]))
        assert found.leaders == both.sum()
    assert agreement(np.array([0, 1, -1]), np.array([-1, 0, 1])) is None


def test_the_papers_two_stance_weights():
    favor, against = csr_array([[3, 1, 0, 2]]), csr_array([[1, 3, 2, 2]])
    assert stance_links(favor, against, "net").toarray().tolist() == [[2, 0, 0, 0]]
    assert stance_links(favor, against, "fraction").toarray().tolist() == [[0.75, 0.25, 0, 0.5]]


def test_followers_take_a_weighted_vote_and_ties_have_no_label():
    reposts = csr_array([[1, 1, 3, 0], [2, 1, 3, 0], [0, 0, 0, 9], [0, 0, 0, 0], [2, 2, 3, 9]])
    assert follower_labels(reposts, np.array([40, 40, 7])).tolist() == [7, -1, -1, -1, 40]
    assert follower_labels(reposts, np.array([], int)).tolist() == [-1] * 5


def test_signed_edges_are_like_stances_less_opposite_ones():
    favor, against = np.array([[5, 1, 0], [1, 0, 0], [0, 0, 0]]), np.array([[1, 0, 2], [0, 0, 1], [1, 1, 0]])
    assert signed_graph(weights_of(favor, favor, against)).toarray().tolist() == [
        [0, 2, -2],
        [2, 0, -1],
        [-2, -1, 0],
    ]


def test_a_shuffle_keeps_who_quotes_whom_and_ignores_row_order():
    favor, against = np.random.default_rng(0).poisson(1, (2, 50, 8))
    dealt = shuffle_stances(weights_of(favor, favor, against), 0)
    assert ((dealt.favor + dealt.against).toarray() == favor + against).all()
    assert dealt.favor.sum() == favor.sum() and (dealt.favor.toarray() != favor).any()
    reverse = shuffle_stances(weights_of(favor, favor[::-1], against[::-1]), 0)
    assert (reverse.favor.toarray()[::-1] == dealt.favor.toarray()).all()


@pytest.mark.parametrize("quoting", ["anyone", "own side"])
def test_the_baseline_shows_whether_stances_or_choice_of_target_make_the_agreement(quoting):
    reposts, blocs = planted(1_500, 20, 2, 0.9, seed=0)
    random = np.random.default_rng(0)
    own = random.integers(2, size=(1_500, 1)) == blocs
    quotes = random.random(own.shape) < (0.25 if quoting == "anyone" else 0.5 * own)
    favor = quotes & (own if quoting == "anyone" else random.random(own.shape) < 0.5)
    weights = weights_of(reposts, favor.astype(int), (quotes & ~favor).astype(int))
    partitions = run_pass(weights, LEADERS, NetworkSettings(), (0, 1))
    tables = compare(partitions, weights, LEADERS, NetworkSettings(), shuffles=3)
    assert [(t.kind, sorted(np.ravel(t.counts)), t.agreement.ari) for t in tables] == [
        ("all", [0, 0, 10, 10], 1),
        ("political", [0, 0, 6, 6], 1),
        ("news", [0, 0, 4, 4], 1),
    ]
    assert tables[0].shuffled.ari == (0 if quoting == "anyone" else 1)
    placed = partitions.repost.by_leader()
    assert sources_by_community(partitions.repost, LEADERS) == {
        placed[0]: {"questionable": 4},
        placed[1]: {"reliable": 4},
    }
