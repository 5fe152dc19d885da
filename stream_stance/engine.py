"""The product as a Python object: put events in, analyse, and read typed results."""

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
from stream_stance.discovery import stand_in_roster
from stream_stance.errors import Conflict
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
from stream_stance.store.leaders import known_leaders, load_roster, save_roster
from stream_stance.store.log import first_time
from stream_stance.store.partitions import list_communities
from stream_stance.store.progress import read_progress
from stream_stance.store.series import read_series
from stream_stance.store.status import Counts, read_counts
from stream_stance.store.weights import Edge, read_edges
from stream_stance.upkeep import Upkeep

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
        self.require_roster(archive)
        return self.pipeline.process_archive(archive)

    def add(self, events: Iterable[Event]) -> Counts:
        """Count events, in any order. Returns what changed."""
        self.require_roster()
        remaining = iter(events)
        batches = iter(lambda: list(islice(remaining, _EVENTS_A_BATCH)), [])
        return _total(self.pipeline.process(Batch(events=batch)) for batch in batches)

    def require_roster(self, archive: Archive | None = None) -> None:
        if not load_roster(self.store).leaders:
            save_roster(self.store, stand_in_roster(archive))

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
        return list_communities(self.store)

    def polarization(self) -> list[Bucket]:
        return read_series(self.store)

    def alerts(self) -> list[Alert]:
        return read_alerts(self.store)


def _total(changes: Iterable[Counter[str]]) -> Counts:
    total: Counter[str] = Counter()
    for change in changes:
        total.update(change)
    return Counts.of(total)
