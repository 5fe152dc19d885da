"""From a batch of events to one atomic write. Every way of running the product goes through here.

The rules that depend on what came before (once per id, deletes, edits, late claims) are in `store/write.lua`.
Those that need only the event and the roster are here.
"""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Protocol, TypeVar

from prometheus_client import Histogram

from stream_stance.archive import Archive
from stream_stance.binding import Binder
from stream_stance.classifier import HeldOut, Judgment
from stream_stance.errors import Unavailable
from stream_stance.events import Account, Batch, Claim, Delete, Gap, Post, Quote, Repost, Stance
from stream_stance.roster import Roster
from stream_stance.store import Store
from stream_stance.store.connection import reaching
from stream_stance.store.keys import id_hash, to_number
from stream_stance.store.models import record_model
from stream_stance.store.quotes import already_known, read_claims, ready_quotes
from stream_stance.store.writer import InFlight, read_position, write
from stream_stance.store.writes import Writes
from stream_stance.text import has_words

log = logging.getLogger(__name__)

T = TypeVar("T")
_Other = Post | Quote | Delete | Claim | Account | Gap

GIVEN = "given"
BATCH_SECONDS = Histogram(
    "stance_batch_duration_seconds",
    "Time to clean, classify and store one batch.",
    buckets=(0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30),
)

_LATE_QUOTES_AT_ONCE = 512
_STANDINGS = {"deleted": b"d"} | dict.fromkeys(("deactivated", "suspended", "takendown", "protected"), b"h")


class Judge(Protocol):
    """What the pipeline needs of a classifier."""

    @property
    def id(self) -> str: ...

    @property
    def held_out(self) -> HeldOut | None: ...

    def judge(self, pairs: Sequence[tuple[str, str]]) -> list[Judgment]: ...


class Pipeline:
    """Counts events about the roster's leaders. One thread uses it at a time; any number may share a store.

    Without a classifier, quotes that bring no stance count as unclear and stay queued for one that has.
    While Redis is down or full it keeps trying for `patience` seconds, then raises `Unavailable`.
    """

    def __init__(
        self,
        store: Store,
        roster: Roster,
        classifier: Judge | None,
        *,
        patience: float = 60,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.store = store
        self.roster = roster
        self._classifier = classifier
        self._patience = patience
        self._clock = clock
        self._binder = Binder(store, roster)
        if classifier:
            record_model(store, classifier.id, classifier.held_out)

    def process(self, batch: Batch) -> Counter[str]:
        """Store a batch, judge the quotes whose claims have come, and return how the counts changed.

        Raises `Conflict`, having written nothing, if a source is not where the batch says it was.
        """
        with BATCH_SECONDS.time():
            self._persist(self._binder.refresh)
            self._persist(lambda: self._binder.observe(batch.events))
            writes, others = self._add_reposts(batch)
            self._persist(lambda: self._add_others(writes, others, firehose=batch.firehose))
            changes = self._persist(lambda: write(self.store, writes))
            changes.update(self.judge_late_quotes())
        return changes

    def process_archive(self, archive: Archive) -> Iterator[Counter[str]]:
        """Store what is not yet stored of some files, yielding the changes as they are confirmed.

        It prepares a batch while Redis stores the one before. It does not wait for Redis: run it again.
        """
        self._binder.look_ahead(archive)
        batches = archive.batches(partial(read_position, self.store), self.roster.fingerprint)
        sent: list[InFlight] = []
        try:
            for batch in batches:
                began = time.perf_counter()
                self._binder.observe(batch.events)
                writes, others = self._add_reposts(batch)
                changes = sent.pop().result() if sent else Counter()
                changes.update(self.judge_late_quotes())
                yield changes
                self._add_others(writes, others, firehose=batch.firehose)
                sent.append(InFlight(self.store, writes))
                BATCH_SECONDS.observe(time.perf_counter() - began)
        finally:
            changes = sent.pop().result() if sent else Counter()
        changes.update(self.judge_late_quotes())
        yield changes

    def judge_late_quotes(self) -> Counter[str]:
        """Empty the queue of quotes whose claim arrived after them."""
        changes: Counter[str] = Counter()
        while self._classifier and (
            ready := self._persist(lambda: ready_quotes(self.store, _LATE_QUOTES_AT_ONCE))
        ):
            writes = Writes(self.store)
            judgments = self._classifier.judge([(claim, quote.text) for claim, quote in ready])
            for (_, quote), judgment in zip(ready, judgments, strict=True):
                writes.judge(quote, judgment.stance, judgment.p_favor, self._classifier.id)
            changes.update(self._persist(partial(write, self.store, writes)))
        return changes

    def _add_reposts(self, batch: Batch) -> tuple[Writes, list[_Other]]:
        """The bulk of any source, which needs neither Redis nor the model; and the events left over."""
        writes = Writes(self.store, batch.positions)
        find, leaders, others, ignored = self.roster.find, self.roster.leaders, [], batch.ignored
        for event in batch.events:
            if not isinstance(event, Repost):
                others.append(event)
            elif (leader := find(event.ref_author, event.ref_handle)) is None or event.author in (
                event.ref_author,
                leaders[leader].id,
            ):
                ignored += 1
            else:
                writes.repost(event.id, event.author, leader, int(event.time.timestamp()))
        writes.tally("ignored", ignored)
        for record in batch.rejected:
            writes.reject(record, int(self._clock()))
        return writes, others

    def _add_others(self, writes: Writes, events: Sequence[_Other], *, firehose: bool) -> None:
        """In the order given, since a claim serves only the quotes that come before it is deleted."""
        judgments = self._judge(events)
        ignored = 0
        for event in events:
            when = int(event.time.timestamp() if event.time else self._clock())
            if isinstance(event, Post | Quote):
                ignored += not self._add_text(writes, event, when, judgments)
            elif isinstance(event, Delete):
                writes.delete(event.id, when, firehose=firehose)
            elif isinstance(event, Gap):
                writes.gap(when, int(event.until.timestamp()))
            elif isinstance(event, Account):
                stranger = firehose and self.roster.find(event.author) is None
                writes.account(
                    event.author, when, _STANDINGS.get(event.status.lower(), b"a"), must_be_known=stranger
                )
            elif (author := self.roster.find(event.author, event.handle)) is None:
                ignored += 1
            else:
                writes.claim(event.id, self.roster.leaders[author].id, when, event.text, own=False)
                writes.tally("applied", 1)
        writes.tally("ignored", ignored)

    def _add_text(
        self, writes: Writes, event: Post | Quote, when: int, judgments: Mapping[str, Judgment]
    ) -> bool:
        """Returns whether the event counts. One that does not may still supply a claim."""
        author = self.roster.find(event.author, event.handle)
        leader = self.roster.find(event.ref_author, event.ref_handle) if isinstance(event, Quote) else None
        if author is None and leader is None:
            return False
        for old in (event.replaces,) if isinstance(event.replaces, str) else event.replaces or ():
            if old != event.id:
                writes.replace(event.id, old, event.author, when)
        if author is not None:  # a leader's quote can be quoted in turn
            writes.claim(event.id, self.roster.leaders[author].id, when, event.text, own=True)
            if isinstance(event, Post):
                writes.post(event.id, event.author, author, when)
                return True
        if leader is None or isinstance(event, Post):
            return False
        if event.ref_text:
            writes.claim(event.ref_id, self.roster.leaders[leader].id, when, event.ref_text, own=False)
        if leader == author:
            return False
        if event.stance is not None:
            writes.quote(event, leader, event.stance, None, GIVEN, waits=False)
        elif self._classifier and (judgment := judgments.get(event.id)):
            writes.quote(event, leader, judgment.stance, judgment.p_favor, self._classifier.id, waits=False)
        else:
            writes.quote(event, leader, Stance.UNCLEAR, None, "", waits=has_words(event.text))
        return True

    def _judge(self, events: Sequence[_Other]) -> dict[str, Judgment]:
        """Ask the model about the quotes that are new and have a claim. The others are left to the queue."""
        find = self.roster.find
        quotes = [
            event
            for event in events
            if isinstance(event, Quote)
            and event.stance is None
            and find(event.ref_author, event.ref_handle) not in (None, find(event.author, event.handle))
        ]
        if not (self._classifier and quotes):
            return {}
        known = already_known(self.store, [id_hash(quote.id) for quote in quotes])
        new = [quote for quote, seen in zip(quotes, known, strict=True) if not seen]
        wanted = {quote.ref_id for quote in new if not quote.ref_text}
        wanted -= {event.id for event in events if isinstance(event, Delete)}
        numbers = {to_number(id_hash(ref_id)): ref_id for ref_id in wanted}
        claims = {
            numbers[key]: text for key, text in read_claims(self.store, numbers, for_display=False).items()
        }
        pairs: dict[str, tuple[str, str]] = {}
        for quote in new:
            if (claim := quote.ref_text or claims.get(quote.ref_id)) is not None:
                pairs.setdefault(quote.id, (claim, quote.text))
        return dict(zip(pairs, self._classifier.judge(list(pairs.values())), strict=True))

    def _persist(self, attempt: Callable[[], T]) -> T:
        deadline, pause = time.monotonic() + self._patience, 0.05
        while True:
            try:
                with reaching(self.store.where):
                    return attempt()
            except Unavailable as error:
                if time.monotonic() + pause > deadline:
                    raise
                log.warning("%s Trying again.", error)
                time.sleep(pause)
                pause = min(pause * 2, 2.0)
