"""Seeded events, and what they should come to, worked out without the product."""

import random
from collections import Counter, defaultdict

from stance_services.cluster.parcels import Packer
from stream_stance.events import Batch, Delete, Quote, Repost
from stream_stance.roster import Leader, Roster
from stream_stance.store.status import read_counts
from tests.builders import delete, post, quote, repost, weights

LEADERS = ("ada", "bo", "cy")


def traffic(size, seed=0):
    """Reposts, quotes with and without their claims, and deletes. No id comes twice, whatever the seed."""
    rng = random.Random(seed)
    events = [post(f"{seed}-{leader}", leader) for leader in LEADERS]
    for number in range(size):
        id, author, leader = f"{seed}-{number}", f"f{rng.randrange(300)}", rng.choice(LEADERS)
        if rng.random() < 0.75:
            events.append(repost(id, author, leader, at=number))
        else:
            text, claim = rng.choice(["yes indeed", "no way", "perhaps"]), rng.choice(["a claim", None])
            events.append(quote(id, author, leader, text, number, f"{seed}-{leader}", claim))
        if rng.random() < 0.03:
            events.append(delete(id, author, at=number))
    return events


def send(rig, events, size=250):
    """As `ingest` would, without starting it."""
    extents = rig.kafka.survey([rig.topics.events, rig.topics.quotes])
    partitions = (
        [at for at in extents if at.topic == name] for name in (rig.topics.events, rig.topics.quotes)
    )
    packer = Packer(*partitions, Roster(dict(enumerate(map(Leader, LEADERS)))), 0)
    for start in range(0, len(events), size):
        rig.kafka.send(packer.pack(Batch(events=events[start : start + size])))


def expected_weights(events):
    deleted = {event.id for event in events if isinstance(event, Delete)}
    edges = defaultdict(Counter)
    for event in events:
        if isinstance(event, Repost | Quote) and event.id not in deleted:
            word = event.text.split()[0] if isinstance(event, Quote) else "repost"
            edges[event.author, event.ref_author][word] += 1
    return {edge: tuple(n[word] for word in ("repost", "yes", "no", "perhaps")) for edge, n in edges.items()}


def assert_counted_once(rig, events, *topics, duplicates=0):
    """Ids would hide a record that was read twice, so the tally of duplicates is checked as well."""
    rig.settle(*topics)
    assert weights(rig.store) == expected_weights(events), "the weights differ"
    counts = read_counts(rig.store)
    assert (counts.applied, counts.duplicate) == (len(events), duplicates), counts
