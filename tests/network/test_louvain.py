import community
import networkx as nx
import numpy as np
import pytest

from benchmarks.audiences import ari
from stream_stance.network import louvain


def matrix(graph):
    return nx.to_scipy_sparse_array(graph, sorted(graph), dtype=float)


GRAPHS = {
    "karate": nx.karate_club_graph(),
    "novel": nx.convert_node_labels_to_integers(nx.les_miserables_graph()),
    "planted": nx.planted_partition_graph(6, 25, 0.3, 0.06, seed=1),
    "many cliques": nx.ring_of_cliques(40, 9),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_search_reaches_the_best_of_many_python_louvain_runs(name):
    graph = GRAPHS[name]
    labels = louvain.search(matrix(graph), seed=0)
    ours = community.modularity(dict(enumerate(labels)), graph)
    assert louvain.modularity(matrix(graph), labels) == pytest.approx(ours)
    runs = (community.best_partition(graph, random_state=seed) for seed in range(25))
    assert ours >= max(community.modularity(run, graph) for run in runs) - 1e-9


def test_a_warm_start_does_not_hide_a_split_or_a_merge():
    graph, truth = matrix(GRAPHS["planted"]), np.arange(150) // 25
    for start in truth // 2, np.arange(150) // 13:
        assert ari(louvain.search(graph, 0, start), louvain.search(graph, 0)) == 1


def test_runs_stop_when_the_best_recurs_unless_all_are_asked_for(monkeypatch):
    seeds = []

    def counting(graph, random_state):
        seeds.append(random_state)
        return community.best_partition(graph, random_state=random_state)

    monkeypatch.setattr(louvain, "best_partition", counting)
    graph = matrix(nx.ring_of_cliques(3, 4))
    louvain.best_of_runs(graph, 7, runs=1_000, repeats=4)
    assert seeds == [7, 8, 9, 10]
    louvain.best_of_runs(graph, 0, runs=1_000, repeats=1_000)
    assert len(seeds) == 1_004


def test_modularity_error_is_the_jackknife():
    graph = matrix(GRAPHS["karate"])
    labels = louvain.search(graph, 0)
    rests = [np.delete(np.arange(34), left_out) for left_out in range(34)]
    scores = [louvain.modularity(graph[rest][:, rest], labels[rest]) for rest in rests]
    assert louvain.modularity_error(graph, labels) == pytest.approx(np.sqrt(33 * np.var(scores)))
