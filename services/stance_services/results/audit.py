"""The audit: a random sample of each community's quotes for an analyst to label, and what the labels show."""

import re
from collections import Counter
from collections.abc import Iterator
from heapq import merge
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from stance_services.results.audiences import labels_at
from stance_services.results.shares import share_of
from stance_services.results.snapshot import CommunityRef, NotFound, Snapshot
from stream_stance.events import Stance
from stream_stance.formats.pairs import Pair
from stream_stance.observations import JudgedQuote
from stream_stance.signals.correction import MIN_LABELS, is_enough
from stream_stance.signals.series import Estimate
from stream_stance.store.audit import Label, Tally, remove_label, set_label, tally
from stream_stance.store.models import read_models
from stream_stance.store.partitions import pass_times
from stream_stance.store.quotes import find_quotes, read_claims
from stream_stance.store.recent import affordable_start, quotes_in_parts

SAMPLE_LIMIT = 20_000  # the latest quotes, from which the sample is drawn

_LATEST = 5
_AT_ONCE = 20
_ROUND = 5  # labels from each community, in an order that does not give the community away
_REFERENCE = re.compile(r"([0-9]{1,9}|[1-3][0-9]{9})-([0-9a-f]{16})")

_Place = tuple[int, int]  # a quote's time and key


class Question(Struct, frozen=True):
    """A quote to label. The model's answer and the writer's community are withheld, lest they sway it."""

    quote: str
    claim: str
    text: str


class Labelled(Question, frozen=True):
    label: Stance
    read_as: Stance


class Scrutiny(Struct, frozen=True):
    """The model in one community. `error` is over the labelled quotes on which both it and the analyst took
    a side; `unclear` is over all the quotes sampled from. Once `enough`, the correction uses this audit.
    """

    community: CommunityRef
    counts: Tally
    error: Estimate | None
    unclear: Estimate | None
    enough: bool


class Audit(Struct, frozen=True):
    """A community needs `needed` labels of each side. `borrowed_from` names the test set that stands in."""

    model: str
    borrowed_from: str | None
    needed: int
    labels: int
    communities: list[Scrutiny]
    question: Question | None
    latest: list[Labelled]


class _Pool(NamedTuple):
    """The latest model's recent quotes by community. Those that can be read are in `places`, shuffled."""

    model: str
    places: dict[int, list[_Place]]
    quotes: Counter[int]
    unclear: Counter[int]


def read_audit(snapshot: Snapshot, skip: int = 0) -> Audit:
    """The question comes from the communities with the fewest labels, passing over `skip` others."""
    pool = _pool(snapshot)
    tallies = tally(snapshot.labelled, pool.model)
    scrutinies = []
    for community in sorted(pool.quotes.keys() | tallies.keys()):
        counts = tallies.get(community, Tally())
        decided = counts.favor_decided + counts.against_decided
        error = share_of([(decided - counts.favor_right - counts.against_right, decided)])
        unclear = share_of([(pool.unclear[community], pool.quotes[community])])
        scrutinies.append(Scrutiny(snapshot.community(community), counts, error, unclear, is_enough(counts)))
    held_out = read_models(snapshot.store).get(pool.model)
    latest = snapshot.labelled[: -_LATEST - 1 : -1]
    claims = read_claims(snapshot.store, {quote.claim for quote, _ in latest})
    return Audit(
        model=pool.model,
        borrowed_from=held_out.source if held_out else None,
        needed=MIN_LABELS,
        labels=len(snapshot.labelled),
        communities=scrutinies,
        question=next(_questions(snapshot, pool, tallies, skip), None),
        latest=[
            Labelled(_reference(quote), claims.get(quote.claim, ""), quote.text, label.stance, quote.stance)
            for quote, label in latest
        ],
    )


def give_label(snapshot: Snapshot, reference: str, stance: Stance, now: float) -> None:
    quotes = find_quotes(snapshot.store, [_place(reference)])
    placed = labels_at(snapshot, snapshot.progress.until or 0, quotes).followers
    if not placed:
        raise NotFound("That quote is gone, or its writer is in no community now. Go on to the next.")
    set_label(snapshot.store, quotes[0].time, quotes[0].key, Label(stance, placed[quotes[0].follower], now))


def withdraw_label(snapshot: Snapshot, reference: str) -> None:
    if not remove_label(snapshot.store, *_place(reference)):
        raise NotFound("That quote has no label.")


def labelled_pairs(snapshot: Snapshot) -> list[Pair]:
    """For `train` and `evaluate`. Quotes whose words or claim are gone are left out."""
    claims = read_claims(snapshot.store, {quote.claim for quote, _ in snapshot.labelled})
    return [
        Pair(claims[quote.claim], quote.text, label.stance)
        for quote, label in snapshot.labelled
        if quote.text and quote.claim in claims
    ]


def _pool(snapshot: Snapshot) -> _Pool:
    store, end = snapshot.store, snapshot.progress.until or 0

    def draw() -> tuple[_Pool, int]:
        start = affordable_start(store, 0, end, SAMPLE_LIMIT)
        quotes = [quote for part in quotes_in_parts(store, start, end) for quote in part if quote.model]
        pool = _Pool(quotes[-1].model if quotes else "", {}, Counter(), Counter())
        claims = read_claims(store, {quote.claim for quote in quotes})
        communities = labels_at(snapshot, end, quotes).followers
        for quote in sorted(quotes, key=lambda quote: quote.key):
            if quote.model == pool.model and (community := communities.get(quote.follower)) is not None:
                pool.quotes[community] += 1
                pool.unclear[community] += quote.stance is Stance.UNCLEAR
                if quote.text and quote.claim in claims:
                    pool.places.setdefault(community, []).append((quote.time, quote.key))
        return pool, len(quotes)

    return snapshot.scan(("audit", *pass_times(store, 0, end)[-1:]), draw)


def _questions(snapshot: Snapshot, pool: _Pool, tallies: dict[int, Tally], skip: int) -> Iterator[Question]:
    def queue(community: int) -> Iterator[tuple[bool, int, int, int]]:
        counts = tallies.get(community, Tally())
        need = is_enough(counts), counts.labelled // _ROUND
        return ((*need, key, time) for time, key in pool.places[community] if (time, key) not in done)

    done = {(quote.time, quote.key) for quote, _ in snapshot.labelled}
    waiting = ((time, key) for *_, key, time in merge(*map(queue, pool.places)))
    while places := list(islice(waiting, _AT_ONCE)):
        quotes = find_quotes(snapshot.store, places)
        claims = read_claims(snapshot.store, {quote.claim for quote in quotes})
        for quote in quotes:
            if quote.text and quote.claim in claims and (skip := skip - 1) < 0:
                yield Question(_reference(quote), claims[quote.claim], quote.text)


def _reference(quote: JudgedQuote) -> str:
    return f"{quote.time}-{quote.key:016x}"


def _place(reference: str) -> _Place:
    if not (found := _REFERENCE.fullmatch(reference)):
        raise NotFound(f"There is no quote {reference[:80]!r}.")
    return int(found[1]), int(found[2], 16)
