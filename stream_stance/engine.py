"""The product as a Python object: put events in, analyse, and read typed results."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Self

from stream_stance.analysis import Analysis
from stream_stance.archive import Archive
from stream_stance.classifier import Classifier
from stream_stance.discovery import pick_leaders
from stream_stance.errors import Conflict, StanceError
from stream_stance.events import Batch, Event
from stream_stance.network import listing
from stream_stance.pipeline import Judge, Pipeline
from stream_stance.roster import Leader, read_roster
from stream_stance.settings.analysis import AnalysisSettings
from stream_stance.settings.store import StoreSettings
from stream_stance.signals.alerts import Alert
from stream_stance.signals.series import Bucket
from stream_stance.store import Store, open_store
from stream_stance.store.alerts import read_alerts
from stream_stance.store.leaders import load_roster, save_roster
from stream_stance.store.log import first_time
from stream_stance.store.partitions import known_leaders, read_partitions
from stream_stance.store.progress import read_progress
from stream_stance.store.series import read_series
from stream_stance.store.status import Counts, read_counts
from stream_stance.store.weights import Edge, read_edges
from stream_stance.upkeep import Upkeep

log = logging.getLogger(__name__)

_EVENTS_A_BATCH = 2_000


class Engine:
    """What `monitor` runs on. Without `leaders` it keeps the stored roster. One thread uses it at a time."""

    def __init__(
        self,
        store: Store,
        classifier: Judge,
        leaders: Sequence[Leader] = (),
        settings: AnalysisSettings | None = None,
    ) -> None:
        self.store = store
        self.settings = settings or AnalysisSettings()
        self.pipeline = Pipeline(
            store, save_roster(store, leaders) if leaders else load_roster(store), classifier
        )

    @classmethod
    @contextmanager
    def open(
        cls,
        state: str | Path | StoreSettings,
        leaders: str | Path | Sequence[Leader] = (),
        model: str | Path | None = None,
        settings: AnalysisSettings | None = None,
    ) -> Iterator[Self]:
        """`state` is a folder, made if need be; `leaders` may be a roster file; `model` is a model folder."""
        where = state if isinstance(state, StoreSettings) else StoreSettings(state=Path(state))
        roster = read_roster(Path(leaders)) if isinstance(leaders, str | Path) else leaders
        classifier = Classifier(Path(model) if model else None)
        with open_store(where, create=True, exclusive=True) as store:
            yield cls(store, classifier, roster, settings)

    def read(self, *paths: str | Path) -> Counts:
        """Import files or folders in any known format. Returns what changed."""
        return _total(self.read_archive(Archive(map(Path, paths))))

    def read_archive(self, archive: Archive) -> Iterator[Counter[str]]:
        """The same, a batch at a time. If there is no roster yet, a first scan picks one."""
        if not self.pipeline.roster.leaders:
            leaders = pick_leaders(archive.batches(quiet=True))
            log.info("No roster was given, so the %d most reposted accounts are the leaders.", len(leaders))
            save_roster(self.store, leaders)
        return self.pipeline.process_archive(archive)

    def add(self, events: Iterable[Event]) -> Counts:
        """Count events, in any order. Returns what changed."""
        self.require_roster()
        remaining = iter(events)
        batches = iter(lambda: list(islice(remaining, _EVENTS_A_BATCH)), [])
        return _total(self.pipeline.process(Batch(events=batch)) for batch in batches)

    def require_roster(self) -> None:
        if not self.pipeline.roster.leaders:
            raise StanceError("A live source needs a roster. Pass --leaders FILE, a CSV with an id column.")

    def analyse(self, on_step: Callable[[int, int, int], None] = lambda start, end, until: None) -> None:
        """Analyse up to the latest event. Events added later with earlier times change no past alert."""
        upkeep = Upkeep(self.store, self.settings.retention.retention)
        start = read_progress(self.store).until or first_time(self.store) or 0
        while True:
            upkeep.run()
            with suppress(Conflict):  # an erasure meanwhile: go on from what was published
                analysis = Analysis(self.store, self.settings)
                analysis.finish(partial(on_step, start, analysis.end() or 0))
                return upkeep.run()

    def status(self) -> Counts:
        return read_counts(self.store)

    def weights(self, *, identify: bool = False) -> Iterator[Edge]:
        """All-time counts. Followers are pseudonyms unless `identify`."""
        return read_edges(self.store, identify=identify)

    def leaders(self) -> dict[int, Leader]:
        """By the numbers that alerts and the series use."""
        return known_leaders(self.store)

    def communities(self) -> list[listing.Row]:
        """A row for each leader in each network."""
        if not (found := read_partitions(self.store)):
            return []
        return [row for one in (found.repost, found.stance) for row in listing.rows(one, self.leaders())]

    def polarization(self) -> list[Bucket]:
        return read_series(self.store)

    def alerts(self) -> list[Alert]:
        return read_alerts(self.store)


def _total(changes: Iterable[Counter[str]]) -> Counts:
    total: Counter[str] = Counter()
    for change in changes:
        total.update(change)
    return Counts.of(total)
