"""QUT's coordination-network-toolkit, run on a simulated fortnight. A quote is given to it as a reply."""

import io
from collections.abc import Iterator
from contextlib import redirect_stdout
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx
from coordination_network_toolkit import compute_networks, graph, preprocess

from benchmarks.fortnight import Fortnight
from stream_stance.events import Stance

README = "60 s, weight 2, Jaccard 0.8"


def named_by_setting(world: Fortnight) -> Iterator[tuple[str, set[int]]]:
    """The accounts that it links: at its README's settings first, then at each of a grid of others.

    The grid also tries two aids that the toolkit lacks: keeping only accounts with several links, and only
    groups that are mostly against.
    """
    with TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        database = str(Path(folder) / "quotes.db")
        preprocess.preprocess_data(
            database,
            (
                (f"q{n}", str(said.follower), "", "", f"p{said.post}", said.text, said.time, [])
                for n, said in enumerate(world.said)
            ),
        )
        replies, texts = {}, {}
        for window in (60, 300, 900):
            compute_networks.compute_co_reply_network(database, window, min_edge_weight=2, n_threads=1)
            replies[window] = _edges(database, "co_reply")
        for window, threshold in ((60, 0.8), (300, 0.6)):
            compute_networks.compute_co_similar_tweet(database, window, 1, threshold)
            texts[window, threshold] = _edges(database, "co_similar_tweet")
    yield README, {a for a, _, weight in replies[60] + texts[60, 0.8] if weight >= 2}
    lean = dict.fromkeys((said.follower for said in world.said), 0)
    for said in world.said:
        lean[said.follower] += (said.stance is Stance.AGAINST) - (said.stance is Stance.FAVOR)
    for window, weight, similar, links in product(replies, (2, 3, 4), texts, (1, 4, 8)):
        met = [(a, b) for a, b, times in replies[window] if times >= weight]
        named = set()
        for edges in (met, [(a, b) for a, b, _ in texts[similar]]):
            for group in nx.connected_components(nx.k_core(nx.Graph(edges), links)):
                if sum(lean[account] for account in group) > 0:
                    named |= group
        yield f"replies {window} s, weight {weight}; text {similar[0]} s, {similar[1]}; {links} links", named


def _edges(database: str, network: str) -> list[tuple[int, int, int]]:
    return [(int(a), int(b), weight) for a, b, weight, _ in graph.get_edge_rows(database, network)]
