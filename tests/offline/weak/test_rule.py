from collections import Counter

import numpy as np
import pytest
from msgspec.structs import replace

from stance_offline.weak.rule import FEWEST_A_SIDE, label
from stance_offline.weak.tally import Answer, Tally
from stream_stance.errors import StanceError
from stream_stance.network.partition import Community, Member, Partition, Verdict
from stream_stance.roster import Leader
from stream_stance.settings.study import LabelSettings
from stream_stance.store.status import Counts

# id: entity, kind, community
CAST = {
    "party": ("A", "political", 3),
    "chief": ("a", "political", 3),
    "stray": ("A", "political", 7),
    "ally": ("B", "political", 3),
    "loner": ("", "political", 3),
    "rival": ("C", "political", 7),
    "unplaced": ("D", "political", None),
    "our_paper": ("", "news", 3),
    "their_paper": ("", "news", 7),
}
NUMBERS = {name: number for number, name in enumerate(CAST)}
PARTITION = Partition(
    "repost",
    Verdict.STRUCTURE,
    communities=(Community(3, (), "", 5), Community(7, (), "", 3)),
    members=tuple(Member(NUMBERS[name], row[2], None, False, 1) for name, row in CAST.items()),
)
CROWD = (
    {"party": 100, "rival": 5},
    [("party", f"yes {n}") for n in range(40)] + [("rival", f"no {n}") for n in range(30)],
)


def labelled(*followers, entities=True, partition=PARTITION, **settings):
    """Each follower is its reposts by leader, and its quotes as (leader, text). There is one claim."""
    cells = [
        (row, NUMBERS[name], count)
        for row, (reposts, _) in enumerate(followers)
        for name, count in reposts.items()
    ]
    tally = Tally(
        leaders={
            NUMBERS[id]: Leader(id, "", entity * entities, kind) for id, (entity, kind, _) in CAST.items()
        },
        followers=len(followers),
        cells=np.array(cells, np.int64).T.tobytes(),
        claims=["a claim"],
        answers=[
            Answer(row, NUMBERS[name], 0, text)
            for row, (_, quotes) in enumerate(followers)
            for name, text in quotes
        ],
        counts=Counts.of({}),
        span=(0, 1),
    )
    return label(tally, partition, LabelSettings(**settings))


def of_everyone(reposts, **options):
    """The label that a follower with these reposts gets for a quote of each leader."""
    found = labelled(CROWD, (reposts, [(name, name) for name in CAST]), **options)
    return {pair.text: pair.label for pair in found.train + found.extra + found.news if pair.text in CAST}


def test_favor_is_for_ones_entity_and_against_for_entities_of_other_communities():
    assert of_everyone({"party": 4, "chief": 4}) == {
        "party": "favor",
        "chief": "favor",
        "stray": "favor",
        "rival": "against",
        "our_paper": "favor",
        "their_paper": "against",
    }


def test_an_entity_is_in_the_community_that_takes_most_of_its_reposts():
    assert of_everyone({"rival": 8})["stray"] == "against"


def test_a_newspaper_in_a_second_community_of_ones_party_is_no_opponent():
    moved = [replace(m, community=9) if m.leader in (2, 8) else m for m in PARTITION.members]
    partition = replace(PARTITION, members=tuple(moved))  # "stray" and "their_paper" are together
    assert of_everyone({"party": 8}, partition=partition)["their_paper"] == "favor"
    assert of_everyone({"rival": 8}, partition=partition)["their_paper"] == "against"


def test_a_blank_entity_is_a_leader_on_its_own_and_an_unplaced_one_has_no_opponents():
    assert [name for name, side in of_everyone({"loner": 8}).items() if side == "favor"] == [
        "loner",
        "our_paper",
    ]
    assert of_everyone({"unplaced": 8}) == {"unplaced": "favor"}


@pytest.mark.parametrize(
    ("reposts", "qualifies"),
    [
        ({"party": 7}, False),
        ({"party": 8}, True),
        ({"party": 7, "our_paper": 50}, False),
        ({"party": 8, "their_paper": 50}, True),
        ({"party": 8, "rival": 2}, True),
        ({"party": 28, "rival": 7}, True),
        ({"party": 79, "ally": 21}, False),
        ({"party": 8, "unplaced": 3}, False),
    ],
)
def test_who_qualifies(reposts, qualifies):
    assert bool(of_everyone(reposts)) == qualifies


def test_without_entities_the_rule_goes_by_community_and_says_so():
    found = of_everyone({"party": 4, "ally": 4}, entities=False)
    assert (found["ally"], found["stray"], found.get("unplaced")) == ("favor", "against", None)
    assert "per repost community" in labelled(CROWD, entities=False).funnel.basis


def test_the_quantile_drops_that_share_of_reposters():
    others = [({"party": count}, []) for count in range(1, 10)]
    funnel = labelled(CROWD, *others, ({"our_paper": 1}, []), repost_quantile=0.8).funnel
    assert (funnel.reposters, funnel.min_reposts, funnel.active) == (10, 9, 2)


def test_pairs_are_unique_and_balanced_with_the_surplus_and_the_news_apart():
    echo = {"party": 9}, [("party", "yes 0"), ("our_paper", "yes 1"), ("our_paper", "read this")]
    found = labelled(CROWD, echo, ({"rival": 9}, [("party", "yes 2")]))
    assert Counter(pair.label for pair in found.train) == {"favor": 30, "against": 30}
    assert Counter(pair.label for pair in found.extra) == {"favor": 9}
    assert [pair.text for pair in found.news] == ["read this"]
    texts = [pair.text for pair in found.train + found.extra]
    assert len(set(texts)) == 69 and "yes 2" not in texts and found.funnel.conflicting == 1


def test_a_cap_keeps_the_balance_and_the_seed_decides_the_draw():
    found = labelled(CROWD, max_pairs=51)
    assert (
        Counter(pair.label for pair in found.train) == {"favor": 25, "against": 25} and len(found.extra) == 20
    )
    assert found == labelled(CROWD, max_pairs=51) != labelled(CROWD, max_pairs=51, label_seed=1)


@pytest.mark.parametrize(
    ("follower", "options", "cause"),
    [
        ((CROWD[0], CROWD[1][:40]), {}, "40 favor and 0 against.*longer archive"),
        ((CROWD[0], []), {}, "text of its claim"),
        (CROWD, {"min_reposts": 106}, "Lower --min-reposts"),
        (({"party": 5, "ally": 5, "rival": 1}, CROWD[1]), {}, "lower --loyalty"),
        (CROWD, {"partition": Partition("repost", Verdict.NO_STRUCTURE)}, "no structure"),
        (CROWD, {"partition": replace(PARTITION, members=PARTITION.members[:2])}, "Add their opponents"),
    ],
)
def test_too_few_pairs_are_refused_with_the_cause(follower, options, cause):
    with pytest.raises(StanceError, match=cause):
        labelled(follower, **options)


def test_what_the_rule_accepts_can_be_trained_on():
    from stance_offline.training.run import MIN_PAIRS

    assert 2 * FEWEST_A_SIDE >= MIN_PAIRS
