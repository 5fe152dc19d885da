"""Partitions and their comparison, for a person at a terminal."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from rich.console import RenderableType

from stance_services.terminal import plain, table
from stream_stance.network.comparison import Contingency, sources_by_community
from stream_stance.network.partition import Member, Partition, Partitions, Verdict
from stream_stance.roster import Leader, names_of

_NAMES = 3
_MOST_COMMUNITIES = 30
_MOST_COLUMNS = 12
_EXPLANATIONS = {
    Verdict.NO_STRUCTURE: "Leaders share followers no more than they would by chance.",
    Verdict.NOT_ENOUGH_DATA: "Too few followers answer more than one leader to tell.",
}


def verdict_line(partition: Partition) -> str:
    """What was found, in a sentence or two."""
    title, count = f"{partition.network.capitalize()} network", len(partition.communities)
    if not count and partition.verdict is not Verdict.STRUCTURE:
        return f"{title}: {partition.verdict}. {_EXPLANATIONS[partition.verdict]}"
    line = f"{title}: {count} {'community' if count == 1 else 'communities'}"
    line += ", fixed by a file" * partition.fixed
    line += "." if partition.modularity is None else f", modularity {partition.modularity:.2f}."
    if partition.verdict is not Verdict.STRUCTURE and not partition.fixed:
        line += f" They stand from earlier: the latest pass says {partition.verdict}."
    return line


def partition_tables(partition: Partition, leaders: Mapping[int, Leader]) -> Iterator[RenderableType]:
    yield verdict_line(partition)
    if not partition.communities:
        return
    members = sorted((m for m in partition.members if m.leader in leaders), key=lambda m: -m.audience)
    sources = sources_by_community(partition, leaders)
    ratings = sorted({rating for counts in sources.values() for rating in counts})

    def line(label: str, group: list[Member], rated: Sequence[int | None]) -> list[object]:
        names = ", ".join(leaders[m.leader].label for m in group[:_NAMES])
        return [label, len(group), sum(m.weak for m in group), *rated, names]

    lines = []
    for community in sorted(partition.communities, key=lambda c: -c.size)[:_MOST_COMMUNITIES]:
        group = [m for m in members if m.community == community.id]
        lines.append(
            line(str(community.id), group, [sources.get(community.id, Counter())[r] for r in ratings])
        )
        parts = Counter(m.subcommunity for m in group).most_common()
        for part, _ in parts if len(parts) > 1 else ():
            lines.append(
                line(f"  sub {part}", [m for m in group if m.subcommunity == part], [None] * len(ratings))
            )
    if unplaced := [m for m in members if m.community is None]:
        lines.append(line("none", unplaced, [sources.get(None, Counter())[r] for r in ratings]))
    yield table(["community", "leaders", "weak", *ratings, "best known"], lines)
    if (more := len(partition.communities) - _MOST_COMMUNITIES) > 0:
        yield f"And {more:,} smaller ones; --json prints all."


def comparison_tables(
    partitions: Partitions, tables: Sequence[Contingency], leaders: Mapping[int, Leader]
) -> Iterator[RenderableType]:
    if not tables:
        yield "The two networks cannot be compared until each has communities."
    names = names_of(leaders)
    communities = {c.id: f"{c.id}: {c.name(names)}" for c in partitions.repost.communities}
    for found in tables:
        totals = [sum(column) for column in zip(*found.counts, strict=True)]
        shown = sorted(sorted(range(len(totals)), key=lambda column: -totals[column])[:_MOST_COLUMNS])
        lines = [
            (communities[label], *(counts[column] for column in shown))
            for label, counts in zip(found.repost, found.counts, strict=True)
        ]
        yield ""
        yield plain(f"{found.kind.capitalize()} leaders, by repost community and stance community")
        yield table(["repost \\ stance", *(str(found.stance[column]) for column in shown)], lines)
        if scores := found.agreement:
            base = found.shuffled
            yield f"ARI {scores.ari:.2f}, AMI {scores.ami:.2f}, over {scores.leaders:,} leaders."
            yield (
                f"With stances shuffled: ARI {base.ari:.2f} (at most {base.highest_ari:.2f}), "
                f"AMI {base.ami:.2f}; communities in {base.with_structure} of {base.shuffles} shuffles."
            )
