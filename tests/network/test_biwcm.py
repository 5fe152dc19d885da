import contextlib
import io

import numpy as np
import pytest
from scipy.sparse import coo_array, csr_array
from scipy.stats import false_discovery_control

from stream_stance.network.biwcm import BiWCM, discoveries
from stream_stance.network.matrices import project


def small(seed, continuous):
    random = np.random.default_rng(seed)
    means = np.outer(random.lognormal(0, 0.6, 25), random.lognormal(0, 0.6, 7))
    weights = random.exponential(means) if continuous else random.geometric(1 / (1 + means)) - 1
    return weights[weights.any(axis=1)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("continuous", [False, True])
def test_fit_agrees_with_the_bicm_package(continuous):
    from bicm import BipartiteGraph

    for seed in range(3):
        weights = small(seed, continuous)
        with contextlib.redirect_stdout(io.StringIO()):
            oracle = BipartiteGraph(biadjacency=weights)
            oracle.solve_tool(tol=1e-12, eps=1e-14, print_error=False)
        model = BiWCM.fit(csr_array(weights), continuous=continuous)
        ours, theirs = model.z[np.ix_(model.row_of, model.column_of)], -np.log(np.outer(oracle.x, oracle.y))
        assert (
            np.abs(np.exp(-ours) - np.exp(-theirs)).max() < 1e-5
        )  # the probability of a weight of 1 or more
        assert np.abs(model.expected() - oracle.get_bicm_matrix()).max() < 1e-5


@pytest.mark.parametrize("continuous", [False, True])
def test_fit_keeps_every_strength_beside_a_follower_with_a_million_reposts(continuous):
    weights = np.vstack([small(0, continuous), [1e6, 0, 0, 0, 0, 3, 0], [0, 5e5, 5e5, 0, 0, 0, 0]])
    expected = BiWCM.fit(csr_array(weights), continuous=continuous).expected()
    assert np.allclose(expected.sum(axis=0), weights.sum(axis=0), rtol=1e-7)
    assert np.allclose(expected.sum(axis=1), weights.sum(axis=1), rtol=1e-7)


@pytest.mark.parametrize("continuous", [False, True])
def test_pair_test_is_calibrated_on_samples_from_the_model(continuous):
    random = np.random.default_rng(1)
    seed = (
        random.geometric(1 / (1 + np.outer(random.lognormal(-1, 0.5, 600), random.lognormal(0, 0.5, 30)))) - 1
    )
    model = BiWCM.fit(csr_array(seed[seed.any(axis=1)]), continuous=continuous)
    means, known, refitted = model.expected(), [], []
    for _ in range(60):
        sample = random.exponential(means) if continuous else random.geometric(1 / (1 + means)) - 1.0
        known.append(model.p_values(coo_array(np.triu(sample.T @ sample, 1))))
        sample = csr_array(sample[sample.any(axis=1)])
        refitted.append(BiWCM.fit(sample, continuous=continuous).p_values(project(sample, sample)))
    for level in 0.5, 0.05, 0.01:
        assert np.mean(np.concatenate(known) < level) == pytest.approx(level, rel=0.25)
    assert np.mean(np.concatenate(refitted) < 0.05) < 0.05
    assert np.mean([discoveries(p, 435, 0.05).any() for p in refitted]) <= 0.05


def test_discoveries_are_benjamini_and_hochbergs():
    p_values = np.random.default_rng(0).random(200) ** 4
    passing = false_discovery_control(np.append(p_values, np.ones(100)))[:200] <= 0.05
    assert 0 < passing.sum() < 200
    assert (discoveries(p_values, 300, 0.05) == passing).all()
