"""The paper's rule: a loyal reposter of one entity is for it, and against those of other communities."""

from collections import Counter
from collections.abc import Mapping
from random import Random

import numpy as np
from msgspec import Struct
from scipy.sparse import csr_array

from stance_offline.weak.tally import Tally
from stream_stance.errors import StanceError
from stream_stance.events import Stance
from stream_stance.formats.pairs import Pair
from stream_stance.network.bipartite import follower_labels
from stream_stance.network.matrices import NONE, Labels, membership, resized
from stream_stance.network.partition import Partition
from stream_stance.roster import Leader
from stream_stance.settings.study import LabelSettings

SIDES = Stance.FAVOR, Stance.AGAINST
FEWEST_A_SIDE = 25


class Funnel(Struct, frozen=True, kw_only=True):
    """How many followers and quotes each condition left."""

    per_entity: bool
    min_reposts: int
    loyalty: float
    reposters: int  # followers with a political repost
    active: int
    loyal: int
    quotes: int  # with words on both sides
    loyal_quotes: int
    labelled: int  # quotes of political leaders, repeats included
    conflicting: int  # distinct pairs that got both labels, and were dropped
    favor: int
    against: int
    train: int
    extra: int
    news: int

    @property
    def basis(self) -> str:
        if self.per_entity:
            return "The rule was applied per entity, as in the paper."
        return "The roster has no `entity` column, so the rule was applied per repost community."

    def lines(self) -> list[tuple[str, int]]:
        unit = "entity" if self.per_entity else "community"
        return [
            ("Followers who repost a political leader", self.reposters),
            (f"… {self.min_reposts} times or more", self.active),
            (f"… and give {100 * self.loyalty:g}% of those reposts to one {unit}", self.loyal),
            ("Quotes with words and a known claim", self.quotes),
            ("… by those followers", self.loyal_quotes),
            (f"… of their own {unit}, or of another community's politicians", self.labelled),
            ("Unique pairs labelled favor", self.favor),
            ("Unique pairs labelled against", self.against),
            ("Pairs dropped for getting both labels", self.conflicting),
            ("Balanced training set", self.train),
            ("Extra test set", self.extra),
            ("News pairs, never trained on", self.news),
        ]


class WeakLabels(Struct, frozen=True):
    """No pair is in two of the sets. Texts are cleaned, and the columns describe the quoted leader."""

    train: list[Pair]
    extra: list[Pair]
    news: list[Pair]
    funnel: Funnel


def label(tally: Tally, partition: Partition, settings: LabelSettings) -> WeakLabels:
    """Label quotes by their authors' reposts. Raises StanceError, naming the cause, if too few qualify.

    A quote of another entity in the author's own community gets no label. An entity's community is the one
    whose leaders take most of its reposts. A news account sides with the entity most reposted in its own
    community: quotes of it are in favor from that entity's community, and against from the others.
    """
    if not partition.communities:
        raise StanceError(
            f"The repost network has no communities ({partition.verdict}), so no quote can be labelled "
            "against. It takes followers who repost several leaders, and two or more camps."
        )
    reposts = tally.reposts
    community = resized(partition.labels(), reposts.shape[1])
    political = np.zeros(len(community), bool)
    political[[number for number, leader in tally.leaders.items() if leader.kind != "news"]] = True
    per_entity = any(leader.entity for number, leader in tally.leaders.items() if political[number])
    group = np.where(political, _entities(tally.leaders, len(community)) if per_entity else community, NONE)
    if (group == NONE).all():
        raise StanceError("No political leader is in a community. Check the roster's `kind` column.")
    camp = _mostly(group, community, reposts)
    # A large party may span several communities, and its own newspapers must not count as opponents.
    ruling = _mostly(community, group, reposts)
    stands_for = np.where(political | (community == NONE), group, ruling[community])

    totals = reposts @ political.astype(np.int64)
    least = _least_reposts(totals, settings)
    preferred = np.where(totals >= least, _preferred(reposts, group, totals, settings.loyalty), NONE)

    loyal = [answer for answer in tally.answers if preferred[answer.follower] != NONE]
    found: dict[tuple[str, str], Pair] = {}
    conflicting, labelled = set(), 0
    for answer in sorted(loyal, key=lambda answer: not political[answer.leader]):
        own, quoted, leader = (
            preferred[answer.follower],
            stands_for[answer.leader],
            tally.leaders[answer.leader],
        )
        theirs = NONE if quoted == NONE else int(camp[quoted])
        if quoted == own or (leader.kind == "news" and theirs == camp[own] != NONE):
            stance = Stance.FAVOR
        elif NONE not in (theirs, camp[own]) and theirs != camp[own]:
            stance = Stance.AGAINST
        else:
            continue
        labelled += leader.kind != "news"
        texts = tally.texts(answer)
        if found.setdefault(texts, Pair(*texts, stance, _columns(leader, theirs))).label != stance:
            conflicting.add(texts)

    unique = [pair for texts, pair in found.items() if texts not in conflicting]
    news = [pair for pair in unique if pair.columns["kind"] == "news"]
    pairs = [pair for pair in unique if pair.columns["kind"] != "news"]
    train, extra = balance(pairs, settings.max_pairs, settings.label_seed)
    sides = Counter(pair.label for pair in pairs)
    funnel = Funnel(
        per_entity=per_entity,
        min_reposts=least,
        loyalty=settings.loyalty,
        reposters=int((totals > 0).sum()),
        active=int((totals >= least).sum()),
        loyal=int((preferred != NONE).sum()),
        quotes=len(tally.answers),
        loyal_quotes=len(loyal),
        labelled=labelled,
        conflicting=len(conflicting),
        favor=sides[Stance.FAVOR],
        against=sides[Stance.AGAINST],
        train=len(train),
        extra=len(extra),
        news=len(news),
    )
    if min(funnel.favor, funnel.against) < FEWEST_A_SIDE:
        raise StanceError(
            f"Too few pairs: {funnel.favor:,} favor and {funnel.against:,} against, and training needs "
            f"{FEWEST_A_SIDE} of each. {_cause(funnel, len(set(camp.tolist()) - {NONE}))}"
        )
    return WeakLabels(train, extra, news, funnel)


def balance(pairs: list[Pair], most: int | None, seed: int) -> tuple[list[Pair], list[Pair]]:
    """As many pairs of each side as the rarer has, up to `most` in all, and the others."""
    sides = [[n for n, pair in enumerate(pairs) if pair.label == side] for side in SIDES]
    each, random = min(*map(len, sides), (most or len(pairs)) // 2), Random(seed)
    drawn = {n for side in sides for n in random.sample(side, each)}
    return [pairs[n] for n in sorted(drawn)], [pair for n, pair in enumerate(pairs) if n not in drawn]


def _entities(leaders: Mapping[int, Leader], width: int) -> Labels:
    """A leader whose `entity` is blank is an entity of its own."""
    numbers: dict[str | int, int] = {}
    entities = np.full(width, NONE)
    for number, leader in leaders.items():
        entities[number] = numbers.setdefault(leader.entity.casefold() or number, len(numbers))
    return entities


def _mostly(first: Labels, second: Labels, reposts: csr_array) -> Labels:
    """For each label in `first`, the label in `second` whose leaders take most of its reposts."""
    return follower_labels(membership(first).T.multiply(np.maximum(reposts.sum(axis=0), 1)).tocsr(), second)


def _least_reposts(totals: Labels, settings: LabelSettings) -> int:
    if settings.repost_quantile is None or not totals.any():
        return settings.min_reposts
    return int(np.quantile(totals[totals > 0], settings.repost_quantile, method="inverted_cdf")) + 1


def _preferred(reposts: csr_array, group: Labels, totals: Labels, loyalty: float) -> Labels:
    """Each follower's group, if one has that share of its reposts. As the share is over half, one at most."""
    given = (reposts @ membership(group)).tocoo()
    enough = given.data / totals[given.row] >= loyalty
    preferred = np.full(len(totals), NONE)
    preferred[given.row[enough]] = given.col[enough]
    return preferred


def _columns(leader: Leader, community: int) -> dict[str, str | int | None]:
    return {
        "leader": leader.id,
        "entity": leader.entity or None,
        "community": None if community == NONE else community,
        "kind": "news" if leader.kind == "news" else "political",
    }


def _cause(funnel: Funnel, camps: int) -> str:
    if not funnel.quotes:
        return "No quote of a leader has both words of its own and the text of its claim."
    if camps < 2:
        return "The political leaders are not in two or more communities. Add their opponents to the roster."
    if not funnel.active:
        return f"No follower has {funnel.min_reposts} political reposts. Lower --min-reposts."
    if funnel.loyal < funnel.active / 10:
        return (
            f"Only {funnel.loyal:,} of {funnel.active:,} active followers are loyal enough. Give each "
            "party's accounts one `entity` in the roster, or lower --loyalty."
        )
    return (
        f"The {funnel.loyal:,} loyal followers wrote {funnel.loyal_quotes:,} quotes. Use a longer archive, "
        "add much-quoted leaders to the roster, or lower --min-reposts."
    )
