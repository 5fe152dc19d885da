"""The paper's two figures: both networks on one layout, and the contingency table of their communities."""

import warnings
from collections.abc import Mapping, Sequence
from io import BytesIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from stream_stance.network.comparison import Contingency
from stream_stance.network.partition import NO_COLOUR, Partition, Partitions
from stream_stance.roster import Leader, names_of

_MOST_NAMED = 12  # communities in a legend or along an axis
_MARKERS = {"Political": "o", "News": "s", "Questionable source": "^"}


def networks_figure(networks: Sequence[Partition], leaders: Mapping[int, Leader]) -> Figure:
    """A panel for each network. A leader's size is its audience, and it is hollow if its support is weak."""
    figure = Figure(figsize=(7.5 * len(networks), 9), layout="constrained")
    for letter, partition, axes in zip(
        "AB", networks, figure.subplots(1, len(networks), squeeze=False)[0], strict=False
    ):
        found = f"{len(partition.communities)} communities" if partition.communities else partition.verdict
        axes.set_title(f"({letter}) {partition.network.capitalize()} network: {found}", loc="left", size=13)
        _draw_network(axes, partition, leaders)
    return figure


def contingency_figure(
    partitions: Partitions, tables: Sequence[Contingency], leaders: Mapping[int, Leader]
) -> Figure:
    """A panel for each kind of leader, with its agreement and the shuffled baseline beneath the title."""
    tables = tables[1:] or tables
    repost, stance = _names(partitions.repost, leaders), _names(partitions.stance, leaders)
    figure = Figure(figsize=(7.5 * len(tables), 6), layout="constrained")
    for table, axes in zip(tables, figure.subplots(1, len(tables), squeeze=False)[0], strict=True):
        counts = np.array(table.counts)
        rows, columns = (
            np.sort(np.argsort(-counts.sum(axis=a), kind="stable")[:_MOST_NAMED]) for a in (1, 0)
        )
        cut = counts.shape != (len(rows), len(columns))
        counts = counts[np.ix_(rows, columns)]
        axes.imshow(counts, cmap="Blues", aspect="auto", vmin=0)
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if count > 0.6 * counts.max() else "black" if count else NO_COLOUR
            axes.text(column, row, str(count), ha="center", va="center", color=colour)
        axes.set_yticks(range(len(rows)), [repost[table.repost[row]] for row in rows], size=9)
        axes.set_xticks(
            range(len(columns)), [stance[table.stance[c]] for c in columns], size=9, rotation=30, ha="right"
        )
        axes.set(xlabel="Stance community", ylabel="Repost community")
        found, shuffled = table.agreement, table.shuffled
        scores = f"ARI {found.ari:.2f}, AMI {found.ami:.2f}" if found else "Too few communities to score"
        axes.set_title(
            f"{_literal(table.kind.capitalize())} leaders{' (largest communities)' * cut}\n"
            f"{scores}; with shuffled stances {shuffled.ari:.2f}, {shuffled.ami:.2f}",
            loc="left",
            size=11,
        )
    return figure


def png(figure: Figure) -> bytes:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # names may be in any script
        figure.savefig(content := BytesIO(), format="png", dpi=130, bbox_inches="tight")
    return content.getvalue()


def _draw_network(axes: Axes, partition: Partition, leaders: Mapping[int, Leader]) -> None:
    members = {m.leader: m for m in partition.members if m.audience and m.leader in leaders}
    colours = {None: NO_COLOUR} | {community.id: community.colour for community in partition.communities}
    edges = [
        (members[a], members[b], weight) for a, b, weight in partition.edges if a in members and b in members
    ]
    lines = [((a.x, a.y), (b.x, b.y)) for a, b, _ in edges]
    shades = [colours[a.community if a.community == b.community else None] for a, b, _ in edges]
    widths = [0.2 + 2 * weight for *_, weight in edges]
    axes.add_collection(LineCollection(lines, colors=shades, linewidths=widths, alpha=0.25, zorder=1))

    widest = max((m.audience for m in members.values()), default=1)
    room = min(500, 45_000 / max(len(partition.members), 1))
    key = []
    for shape, marker in _MARKERS.items():
        if these := [m for m in members.values() if _shape(leaders[m.leader]) == shape]:
            axes.scatter(
                [m.x for m in these],
                [m.y for m in these],
                [room * (0.12 + np.sqrt(m.audience / widest)) for m in these],
                facecolors=["white" if m.weak else colours[m.community] for m in these],
                edgecolors=[colours[m.community] for m in these],
                marker=marker,
                linewidths=0.9,
            )
            key.append(Line2D([], [], marker=marker, color="#555555", linestyle="", label=shape))

    names = _names(partition, leaders)
    largest = sorted(partition.communities, key=lambda community: -community.size)[:_MOST_NAMED]
    entries = [(f"{names[c.id]} ({c.size})", c.colour, c.colour) for c in largest]
    entries += [("No community", NO_COLOUR, NO_COLOUR)] * any(m.community is None for m in members.values())
    entries += [("Weak support", "#555555", "white")] * any(m.weak for m in members.values())
    legend = [
        Line2D([], [], marker="o", linestyle="", label=label, mec=edge, mfc=face)
        for label, edge, face in entries
    ]
    if legend := legend + (key if len(key) > 1 else []):
        axes.legend(
            handles=legend, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False, fontsize=9
        )
    axes.set(xlim=(-1.05, 1.05), ylim=(-1.05, 1.05), aspect="equal")
    axes.set_axis_off()


def _shape(leader: Leader) -> str:
    if leader.reliability.lower() == "questionable":
        return "Questionable source"
    return "News" if leader.kind == "news" else "Political"


def _names(partition: Partition, leaders: Mapping[int, Leader]) -> dict[int, str]:
    labels = names_of(leaders)
    return {c.id: _literal(f"{c.id}: {c.name(labels)}") for c in partition.communities}


def _literal(text: str) -> str:
    """Short, on one line, and not read as mathematics."""
    text = "".join(char if char.isprintable() else " " for char in text)
    return (text if len(text) <= 40 else text[:39] + "…").replace("$", r"\$")
