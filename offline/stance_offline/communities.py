"""The communities of a whole archive, counted by the monitor's own pipeline and found by its own pass."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from time import time

import msgspec

from stream_stance.archive import Archive
from stream_stance.discovery import stand_in_roster
from stream_stance.network.bipartite import only_leaders
from stream_stance.network.comparison import Contingency, compare, sources_by_community
from stream_stance.network.export import graph_files
from stream_stance.network.listing import Row, rows
from stream_stance.network.partition import Partition, Partitions
from stream_stance.network.passes import run_pass
from stream_stance.observations import Weights
from stream_stance.pipeline import Judge, Pipeline
from stream_stance.roster import Leader, Roster, names_of
from stream_stance.settings.network import NetworkSettings
from stream_stance.store import Store, scratch_store
from stream_stance.store.erasure import erase_marked
from stream_stance.store.leaders import load_roster, save_roster
from stream_stance.store.log import first_time, last_time
from stream_stance.store.window import END_OF_TIME, read_weights


@contextmanager
def counted(
    archive: Archive,
    leaders: Sequence[Leader] | None,
    classifier: Judge | None = None,
    on_batch: Callable[[Counter[str]], None] = lambda changes: None,
) -> Iterator[Store]:
    """A temporary store that holds the archive. Without `leaders`, the most reposted accounts are picked."""
    leaders = leaders or stand_in_roster(archive)
    with scratch_store() as store:
        for changes in Pipeline(store, save_roster(store, leaders), classifier).process_archive(archive):
            on_batch(changes)
        erase_marked(store)  # accounts that the archive says were deleted
        yield store


@dataclass(frozen=True)
class Findings:
    """Both partitions of some weights, and what can be made of them."""

    roster: Roster
    weights: Weights
    partitions: Partitions
    settings: NetworkSettings

    @classmethod
    def of(
        cls, store: Store, settings: NetworkSettings, start: int | None = None, end: int | None = None
    ) -> "Findings":
        """One cold pass over the hours that overlap start <= time < end; by default, over everything."""
        roster = load_roster(store)
        weights = only_leaders(read_weights(store, start or 0, end or END_OF_TIME), roster.leaders)
        span = start or first_time(store) or 0, end or (last_time(store, time()) or 0) + 1
        return cls(roster, weights, run_pass(weights, roster.leaders, settings, span), settings)

    @cached_property
    def comparison(self) -> list[Contingency]:
        return compare(self.partitions, self.weights, self.roster.leaders, self.settings)

    def rows(self, *, stance: bool) -> list[Row]:
        networks = [self.partitions.repost, *[self.partitions.stance] * stance]
        return [row for partition in networks for row in rows(partition, self.roster.leaders)]

    def save(self, folder: Path, *, stance: bool) -> list[Path]:
        """Writes the rows, a summary, graph files and figures. Without `stance`, of reposts only."""
        from stance_offline.community_figures import contingency_figure, networks_figure, png

        networks = [self.partitions.repost, *[self.partitions.stance] * stance]
        summary = {
            "settings": self.settings,
            "networks": [self._summary(partition) for partition in networks],
            "comparison": self.comparison if stance else [],
        }
        graphs = graph_files(self.partitions, self.weights, self.roster)
        files = {
            "communities.jsonl": msgspec.json.Encoder().encode_lines(self.rows(stance=stance)),
            "summary.json": msgspec.json.format(msgspec.json.encode(summary)),
            "networks.png": png(networks_figure(networks, self.roster.leaders)),
        } | {name: content for name, content in graphs.items() if stance or name.startswith("repost")}
        if stance and self.comparison:
            files["contingency.png"] = png(
                contingency_figure(self.partitions, self.comparison, self.roster.leaders)
            )
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(content)
        return [folder / name for name in files]

    def _summary(self, partition: Partition) -> dict[str, object]:
        names = names_of(self.roster.leaders)
        sources = sources_by_community(partition, self.roster.leaders)
        return {
            "network": partition.network,
            "verdict": partition.verdict,
            "modularity": partition.modularity,
            "communities": [
                {"id": c.id, "name": c.name(names), "leaders": c.size, "sources": dict(sources.get(c.id, {}))}
                for c in partition.communities
            ],
        }
