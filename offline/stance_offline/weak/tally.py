"""What is kept of a counted archive, so that later steps need neither it nor a store."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from msgspec import Struct
from scipy.sparse import csr_array

from stance_offline.communities import Findings, counted
from stance_offline.weak.selection import Selection
from stream_stance.events import Stance
from stream_stance.network.passes import run_pass
from stream_stance.observations import Weights
from stream_stance.roster import Leader, Roster
from stream_stance.settings.network import NetworkSettings
from stream_stance.store import Store
from stream_stance.store.leaders import load_roster
from stream_stance.store.log import first_time, last_time
from stream_stance.store.quotes import read_claims, read_quotes
from stream_stance.store.status import Counts, read_counts
from stream_stance.store.weights import follower_names
from stream_stance.store.window import END_OF_TIME, read_weights
from stream_stance.text import clean, is_wordless


class Answer(Struct, frozen=True, gc=False, array_like=True):
    """A quote with words on both sides, cleaned. `claim` is a place in `Tally.claims`."""

    follower: int
    leader: int
    claim: int
    text: str


class Tally(Struct, frozen=True, kw_only=True):
    """A follower is only a row number here, and the numbering differs from one count to the next."""

    leaders: dict[int, Leader]
    followers: int
    cells: bytes  # rows of int64: followers, leaders, reposts
    claims: list[str]
    answers: list[Answer]  # in order of time
    counts: Counts
    span: tuple[int, int]

    @property
    def reposts(self) -> csr_array:
        rows, columns, counts = np.frombuffer(self.cells, np.int64).reshape(3, -1)
        return csr_array((counts, (rows, columns)), shape=self._shape)

    @property
    def _shape(self) -> tuple[int, int]:
        return self.followers, max(self.leaders) + 1

    def texts(self, answer: Answer) -> tuple[str, str]:
        return self.claims[answer.claim], answer.text

    def findings(self, settings: NetworkSettings, judged: Iterable[tuple[Answer, Stance]] = ()) -> Findings:
        """Both partitions, the stance network being made of the `judged` quotes alone."""
        cells: dict[Stance, list[tuple[int, int]]] = {stance: [] for stance in Stance}
        for answer, stance in judged:
            cells[stance].append((answer.follower, answer.leader))
        favor, against = (
            csr_array((np.ones(len(side), np.int32), np.array(side, np.int32).reshape(-1, 2).T), self._shape)
            for side in (cells[Stance.FAVOR], cells[Stance.AGAINST])
        )
        weights = Weights(np.arange(self.followers, dtype=np.uint64), self.reposts, favor, against)
        partitions = run_pass(weights, self.leaders, settings, self.span)
        return Findings(Roster(self.leaders), weights, partitions, settings)


def take_tally(
    archive: Selection,
    leaders: Sequence[Leader] | None,
    on_batch: Callable[[Counter[str]], None] = lambda changes: None,
) -> Tally:
    """Count the archive as the monitor would. No model is asked, and stances that it brings are not kept."""
    with counted(archive, leaders, None, on_batch) as store:
        return _read(store, leader_reposts=archive.selected_by.leader_reposts)


def _read(store: Store, *, leader_reposts: bool) -> Tally:
    roster, weights, quotes = load_roster(store), read_weights(store), read_quotes(store, 0, END_OF_TIME)
    accounts = weights.followers.tolist()
    reposts = weights.reposts.tocoo()
    kept = np.isin(reposts.col, list(roster.leaders))
    if not leader_reposts:
        names = follower_names(store, accounts, identify=True).values()
        kept &= np.array([roster.find(name) is None for name in names], bool)[reposts.row]

    rows = {account: row for row, account in enumerate(accounts)}
    claims = {key: clean(text) for key, text in read_claims(store, {q.claim for q in quotes}).items()}
    places: dict[str, int] = {}
    answers = []
    for quote in quotes:
        claim, text = claims.get(quote.claim, ""), clean(quote.text)
        if quote.leader in roster.leaders and not (is_wordless(claim) or is_wordless(text)):
            row = rows.setdefault(quote.follower, len(rows))
            answers.append(Answer(row, quote.leader, places.setdefault(claim, len(places)), text))
    return Tally(
        leaders=roster.leaders,
        followers=len(rows),
        cells=np.array([reposts.row, reposts.col, reposts.data], np.int64)[:, kept].tobytes(),
        claims=list(places),
        answers=answers,
        counts=read_counts(store),
        span=(first_time(store) or 0, (last_time(store, END_OF_TIME) or 0) + 1),
    )
