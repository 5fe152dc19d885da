import numpy as np
import pytest
from scipy.sparse import block_diag, csr_array, eye_array, hstack, vstack

from benchmarks.audiences import STRUCTURELESS, WEAK, ari, planted, purity
from benchmarks.communities_accuracy import congress, deputies
from stream_stance.errors import StanceError
from stream_stance.network.detection import detect, detect_stance
from stream_stance.network.partition import Verdict
from stream_stance.observations import Weights
from stream_stance.settings.network import NetworkSettings

DEFAULT = NetworkSettings()
either_method = pytest.mark.parametrize(
    "settings", [DEFAULT, NetworkSettings(method="biwcm")], ids=lambda s: s.method
)


def cliques(*shapes):
    return csr_array(block_diag([np.ones(shape, int) for shape in shapes]))


def stances(favor, against):
    return Weights(np.arange(favor.shape[0], dtype=np.uint64), favor * 0, favor, against)


def test_weak_blocs_with_loyal_heavy_tailed_followers_are_found_and_not_subdivided():
    weights, blocs = planted(100_000, 367, 4, WEAK, seed=1)
    found = detect(weights, DEFAULT)
    assert ari(found.community, blocs) >= 0.9
    assert found.community.max() == found.subcommunity.max() == 3


def test_structure_is_reported_in_at_most_two_percent_of_structureless_runs():
    runs = [
        (f, n, seed)
        for f, n, seeds in [(40, 6, 8), (300, 12, 8), (2_000, 30, 5), (20_000, 80, 1)]
        for seed in range(seeds)
    ]
    verdicts = [detect(make(*run), DEFAULT).verdict for make in STRUCTURELESS.values() for run in runs]
    assert verdicts.count(Verdict.STRUCTURE) <= 0.02 * len(verdicts)
    assert verdicts[len(runs) - 1] is Verdict.NO_STRUCTURE
    assert verdicts[0] is Verdict.NOT_ENOUGH_DATA


def test_factions_within_a_camp_are_subcommunities():
    divided, factions = planted(6_000, 30, 3, 0.45, seed=0)
    weights = csr_array(
        block_diag([divided, planted(6_000, 30, 1, 0, seed=1)[0], planted(6_000, 30, 1, 0, seed=2)[0]])
    )
    found = detect(weights, DEFAULT)
    assert ari(found.community, np.arange(90) // 30) == 1
    assert ari(found.subcommunity, np.concatenate([factions, np.repeat([3, 4], 30)])) > 0.97


def test_weak_marks_catch_the_misplaced():
    weights, blocs = planted(30_000, 200, 4, 0.3, seed=2)
    found = detect(weights, DEFAULT)
    wrong = np.array([np.bincount(blocs[found.community == c]).argmax() for c in found.community]) != blocs
    assert wrong.sum() >= 3
    assert found.weak[wrong].mean() > 0.8 and found.weak[~wrong].mean() < 0.4


@either_method
def test_the_order_of_followers_and_empty_rows_and_columns_change_nothing(settings):
    weights = planted(1_500, 24, 3, 0.6, seed=3)[0]
    padded = vstack([weights, csr_array((50, 24), dtype=int)]).tocsr()[
        np.random.default_rng(0).permutation(1_550)
    ]
    first, second = (
        detect(weights, settings),
        detect(hstack([csr_array((1_550, 2)), padded]).tocsr(), settings),
    )
    assert first.verdict is Verdict.STRUCTURE
    assert second.community.tolist() == [-1, -1, *first.community]
    assert first.evidence == second.evidence and first.modularity == pytest.approx(second.modularity)


@either_method
@pytest.mark.parametrize(
    "shapes", [[(40, 2), (40, 2), (40, 2)], [(30, 3), (30, 3), (30, 3)], [(90, 5), (200, 3), (60, 4)]]
)
def test_disjoint_audiences_are_communities(settings, shapes):
    truth = np.repeat(range(len(shapes)), [leaders for _, leaders in shapes])
    assert ari(detect(cliques(*shapes), settings).community, truth) == 1


@either_method
@pytest.mark.parametrize(
    "weights",
    [
        csr_array((0, 1)),
        csr_array((9, 4)),
        cliques((500, 1)),
        cliques((1, 8)),
        cliques((99, 2)),
        cliques((90, 1), (90, 1)),
    ],
    ids=["nobody", "no reposts", "one leader", "one follower", "two leaders", "only isolated leaders"],
)
def test_too_little_is_said_to_be_too_little(settings, weights):
    found = detect(weights, settings)
    assert found.verdict is Verdict.NOT_ENOUGH_DATA and found.modularity is None
    assert found.community.tolist() == [-1] * weights.shape[1]


@either_method
def test_an_isolated_leader_has_no_community(settings):
    labels = detect(cliques((60, 3), (60, 3), (60, 3), (30, 1)), settings).community
    assert labels[-1] == -1 and labels.max() == 2


@pytest.mark.parametrize("spread", [1, 2, 30])
def test_a_follower_with_a_million_reposts_changes_nothing_by_default(spread):
    weights, blocs = planted(2_000, 30, 3, 0.8, seed=4)
    weights = vstack([weights, csr_array([[10**6 // spread] * spread + [0] * (30 - spread)])]).tocsr()
    assert ari(detect(weights, DEFAULT).community, blocs) == 1
    assert np.isfinite(detect(weights, NetworkSettings(method="biwcm")).graph.data).all()


@pytest.mark.parametrize("method", ["stratified", "biwcm"])
@pytest.mark.parametrize("weight", ["net", "fraction"])
def test_the_stance_network_follows_favor_alone(method, weight):
    settings = NetworkSettings(method=method, stance_weight=weight)
    own = cliques(*[(150, 3)] * 4)
    other = csr_array(1 - own.toarray())
    assert ari(detect_stance(stances(own * 2, other + own), settings).community, np.arange(12) // 3) == 1
    assert detect_stance(stances(own * 0, other), settings).verdict is Verdict.NOT_ENOUGH_DATA


def test_too_many_leaders_are_refused():
    with pytest.raises(StanceError, match="at most 5,000"):
        detect(eye_array(5_001, format="csr"), DEFAULT)


def test_congress_divides_by_party(shared_data):
    for name, weights, party in congress(shared_data):
        labels = detect(weights, DEFAULT).community
        assert purity(labels, party) >= (0.98 if name == "5+ reposters" else 0.97), name
        assert name != "5+ reposters" or labels.max() < 6


def test_italian_deputies_divide_by_group(shared_data):
    weights, group = deputies(shared_data)
    assert ari(detect(weights, DEFAULT).subcommunity[group != ""], group[group != ""]) >= 0.77


def test_a_follower_of_over_a_thousand_leaders_is_set_aside():
    weights = cliques(*[(20, 10)] * 110)
    found = detect(vstack([weights, csr_array(np.ones((1, 1_100), int))]).tocsr(), DEFAULT)
    assert found.graph.nnz == 110 * 90 and found.community.max() == 109 and (found.audience == 21).all()


def test_a_few_dominant_leaders_are_no_structure_however_many_follow_them():
    weights = planted(150_000, 6, 1, 0, seed=0, popularity=np.arange(1.0, 7) ** -2)[0]
    found = detect(weights, DEFAULT)
    assert found.verdict is Verdict.NO_STRUCTURE and found.evidence.z > 3


@either_method
def test_working_in_blocks_of_followers_gives_the_same_graph(settings, monkeypatch):
    weights = planted(3_000, 12, 3, 0.6, seed=3)[0]
    whole = detect(weights, settings)
    monkeypatch.setattr("stream_stance.network.matrices._BLOCK_LINKS", 500)
    in_blocks = detect(weights, settings)
    assert whole.graph.nnz and np.allclose(whole.graph.toarray(), in_blocks.graph.toarray())
    assert (whole.subcommunity == in_blocks.subcommunity).all() and (
        whole.audience == in_blocks.audience
    ).all()
