"""The whole product in one process: sources, pipeline, analysis and the server."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from stance_services.analyst import Analyst
from stance_services.progress import RunProgress
from stance_services.sources import Sources
from stance_services.summary import print_summary
from stream_stance.classifier import Classifier
from stream_stance.engine import Engine
from stream_stance.settings.analysis import AnalysisSettings
from stream_stance.settings.web import WebSettings
from stream_stance.store import Store
from stream_stance.store.log import hours_changed, read_marks
from stream_stance.store.progress import read_progress
from stream_stance.store.writer import read_position
from stream_stance.times import HOUR, rfc3339

log = logging.getLogger(__name__)


def _announce(address: str) -> None:
    log.info("Serving %s", address)


class Monitor:
    """If the sources bring no leaders it uses the stored roster, or picks one from the files."""

    def __init__(
        self, store: Store, sources: Sources, classifier: Classifier, settings: AnalysisSettings
    ) -> None:
        self._store = store
        self._sources = sources
        self._settings = settings
        self._engine = Engine(store, classifier, sources.leaders, settings)
        if not sources.archive:
            self._engine.require_roster()
        self._progress = RunProgress()

    def run_once(self) -> None:
        """Read everything, analyse it to the end, and return."""
        with self._reporting():
            self._read_files()
            self._read_live(lambda watermark: None)
            self._engine.analyse(self._progress.analysed)

    def run(self, web: WebSettings, announce: Callable[[str], None] = _announce) -> None:
        """Analyse while reading, and keep serving the results. Returns on Ctrl-C."""
        from stance_services.web.server import serving

        with suppress(KeyboardInterrupt), serving(self._store, web) as address:
            announce(address)
            with self._reporting():
                with Analyst(self._store, self._settings) as analyst:
                    self._read_files()
                    self._read_live(analyst.reach)
                self._engine.analyse(self._progress.analysed)
            log.info("All input has been read. Still serving %s; Ctrl-C stops.", address)
            with Analyst(self._store, self._settings):
                threading.Event().wait()

    def _read_files(self) -> None:
        if not (archive := self._sources.archive):
            return
        version, analysed = read_marks(self._store)[0], read_progress(self._store).until
        for changes in self._engine.read_archive(archive):
            self._progress.stored(changes, archive.bytes_read / max(archive.size, 1))
        if archive.finished_earlier:
            log.info(
                "%d of %d files had been imported already.", len(archive.finished_earlier), len(archive.files)
            )
        if analysed and any(hour < analysed // HOUR for hour in hours_changed(self._store, version)):
            log.warning(
                "This state was already analysed up to %s. Earlier events now count in weights and "
                "communities, but past alerts and series stand. To analyse afresh, use a new --state.",
                rfc3339(analysed),
            )

    def _read_live(self, on_watermark: Callable[[int], None]) -> None:
        if live := self._sources.live:
            for batch in live.batches(self._engine.pipeline.roster, partial(read_position, self._store)):
                self._progress.stored(self._engine.pipeline.process(batch))
                if batch.watermark is not None:
                    on_watermark(batch.watermark)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Shows progress, and a summary when the work ends or is interrupted."""
        try:
            with self._progress:
                yield
        except KeyboardInterrupt:
            log.info("Stopped.")
            print_summary(self._store, self._progress.counts)
            raise
        print_summary(self._store, self._progress.counts)
