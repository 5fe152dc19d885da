"""Leader networks as files for Gephi and other graph tools. They hold no followers."""

import re
from io import BytesIO

import networkx as nx
import numpy as np
from scipy.sparse import csr_array, triu

from stream_stance.network.bipartite import only_leaders, signed_graph, stance_links
from stream_stance.network.matrices import graph_of, positive, project
from stream_stance.network.partition import NO_COLOUR, Partition, Partitions
from stream_stance.observations import Weights
from stream_stance.roster import Roster, names_of

MAX_EDGES = 100_000  # the heaviest, in each file; 367 leaders have 67,161 pairs

_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_CANVAS = 1_000


def graph_files(partitions: Partitions, weights: Weights, roster: Roster) -> dict[str, bytes]:
    """The GEXF and GraphML files of `leader_graphs`, by file name."""
    files: dict[str, bytes] = {}
    for name, graph in leader_graphs(partitions, weights, roster).items():
        nx.write_graphml(graph, graphml := BytesIO(), named_key_ids=True)
        for _, node in graph.nodes(data=True):
            colour = dict(zip("rgb", bytes.fromhex(node["colour"][1:]), strict=True))
            node["viz"] = {"color": colour, "position": {"x": node.pop("x"), "y": node.pop("y"), "z": 0.0}}
        nx.write_gexf(graph, gexf := BytesIO())
        files |= {f"{name}.gexf": gexf.getvalue(), f"{name}.graphml": graphml.getvalue()}
    return files


def leader_graphs(partitions: Partitions, weights: Weights, roster: Roster) -> dict[str, nx.Graph]:
    """In `repost` and `stance`, an edge weighs the followers who repost, or on balance favor, both leaders.

    In `signed` it has a `balance`: followers with the same net stance to both, less those with opposite ones.
    Its `weight` is the size of that and its `sign` the direction, since graph tools reject negative weights.
    """
    weights = only_leaders(weights, roster.leaders)
    favoured = stance_links(weights.favor, weights.against, "net")
    graphs = {}
    for name, partition, edges in (
        ("repost", partitions.repost, _shared_followers(weights.reposts)),
        ("stance", partitions.stance, _shared_followers(favoured)),
        ("signed", partitions.repost, signed_graph(weights)),
    ):
        graph = graphs[name] = _nodes(partitions, partition, roster)
        ids = {
            m.leader: _text(roster.leaders[m.leader].id)
            for m in partition.members
            if m.leader in roster.leaders
        }
        pairs = triu(edges, format="coo")
        kept = np.sort(np.argsort(-np.abs(pairs.data), kind="stable")[:MAX_EDGES])
        for a, b, value in zip(
            *(column[kept].tolist() for column in (*pairs.coords, pairs.data)), strict=True
        ):
            if a in ids and b in ids:
                signed = {"balance": value, "sign": 1 if value > 0 else -1} if name == "signed" else {}
                graph.add_edge(ids[a], ids[b], weight=abs(value), **signed)
    return graphs


def _shared_followers(links: csr_array) -> csr_array:
    ones = positive(links).sign().astype(float)
    pairs = project(ones, ones)
    return graph_of(pairs, pairs.data)


def _nodes(partitions: Partitions, partition: Partition, roster: Roster) -> nx.Graph:
    names = names_of(roster.leaders)
    communities = {community.id: community for community in partition.communities}
    labels = {f"{p.network}_community": p.by_leader() for p in (partitions.repost, partitions.stance)}
    graph = nx.Graph()
    for member in partition.members:
        if not (leader := roster.leaders.get(member.leader)):
            continue
        community = None if member.community is None else communities[member.community]
        texts = {f"roster_{column}": cell for column, cell in leader.extra.items()} | {
            "label": leader.label,
            "kind": leader.kind,
            "entity": leader.entity,
            "reliability": leader.reliability,
            "community_name": community.name(names) if community else "",
            "colour": community.colour if community else NO_COLOUR,
        }
        numbers = {name: placed.get(member.leader, -1) for name, placed in labels.items()} | {
            "subcommunity": -1 if member.subcommunity is None else member.subcommunity,
            "audience": member.audience,
            "weak": member.weak,
            "x": member.x * _CANVAS,
            "y": member.y * _CANVAS,
        }
        graph.add_node(_text(leader.id), **{_text(k): _text(v) for k, v in texts.items() if v}, **numbers)
    return graph


def _text(text: str) -> str:
    return _NOT_XML.sub(" ", text)
