"""The Faust app: an agent for each reading role, and timers for late quotes, lag and analysis."""

import asyncio
import logging
import signal
import threading
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import faust
import mode
from mode.utils.futures import maybe_set_result

from stance_services.cluster import metrics
from stance_services.cluster.analysis import AnalysisLease, ProcessSettings
from stance_services.cluster.app import StanceApp
from stance_services.cluster.connection import Kafka, Partition
from stance_services.cluster.counting import Counting
from stance_services.cluster.health import Health
from stance_services.cluster.places import Place, lag, read_places
from stance_services.cluster.rosters import Board, RosterKeeper
from stream_stance.errors import Conflict, StanceError, Unavailable
from stream_stance.pipeline import Judge
from stream_stance.store import Store
from stream_stance.store.connection import reaching
from stream_stance.store.leaders import load_roster

log = logging.getLogger(__name__)

T = TypeVar("T")

_WATCH_SECONDS = 2.0
_LATE_QUOTES_SECONDS = 0.5
_LEAVE_SECONDS = 8
_WARN_SECONDS = 10


class Worker:
    """It waits out Redis and Kafka for as long as its health allows. Any other error ends it."""

    def __init__(
        self, store: Store, kafka: Kafka, classifier: Judge | None, settings: ProcessSettings, health: Health
    ) -> None:
        self._store = store
        self._kafka = kafka
        self._settings = settings
        self._health = health
        worker = settings.worker
        everything = kafka.topics.by_role(worker)
        kafka.survey([name for names in everything.values() for name in names])  # they must exist
        self._topics = {role: names for role, names in everything.items() if role in worker.roles}
        self._role_of = {name: role for role, names in self._topics.items() for name in names}
        self._roster = RosterKeeper(Board(kafka), store)
        self._counting: dict[str, Counting] = {
            role: Counting(
                store,
                kafka,
                self._roster,
                classifier if role == "quotes" else None,
                lateness=settings.live.lateness,
                accept_loss=worker.accept_loss,
            )
            for role in self._topics
        }
        self._lease = AnalysisLease(store, settings) if "analysis" in worker.roles else None
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # a pipeline has one user
        self._places: dict[Partition, Place | None] = {}
        self._suspect: set[Partition] = set()
        self._warned = 0.0

    def run(self) -> None:
        """Returns on Ctrl-C or SIGTERM."""
        with suppress(KeyboardInterrupt):
            self._wait_for_roster()
            loop = asyncio.new_event_loop()
            asyncio.set_event_loop(loop)
            try:
                loop.run_until_complete(self._serve())
            finally:
                if self._lease:
                    self._lease.close()

    def _wait_for_roster(self) -> None:
        self._roster.refresh()
        if not load_roster(self._store).leaders:
            log.info("Waiting for a roster, from `ingest` or from another worker's --leaders.")
        while not load_roster(self._store).leaders:
            time.sleep(1)
            with suppress(Unavailable):
                self._roster.refresh()

    async def _serve(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._outcome: asyncio.Future[BaseException | None] = self._loop.create_future()
        run_bytes = {name: self._counting[role].batch_bytes for name, role in self._role_of.items()}
        self._app = app = StanceApp(self._kafka, self._settings.worker, self._resume, run_bytes, self._end)
        for role, names in self._topics.items():
            topic = app.topic(*names, value_serializer="raw", acks=False)
            app.agent(topic, name=role, supervisor_strategy=mode.CrashingSupervisor)(self._agent(role))
        if self._topics:
            self._every(_WATCH_SECONDS, self._watch)
        if "quotes" in self._topics:
            self._every(_LATE_QUOTES_SECONDS, self._judge_late_quotes)
        if self._lease:
            self._every(min(self._settings.worker.session_timeout / 4, _WATCH_SECONDS), self._keep_lease)
        metrics.HEALTHY.set_function(lambda: self._health.trouble() is None)
        for role in self._settings.worker.roles:
            self._health.in_order(role)
        for number in (signal.SIGINT, signal.SIGTERM):
            self._loop.add_signal_handler(number, self._end, None)
        starting = asyncio.ensure_future(app.start())
        while not (await asyncio.wait([self._outcome], timeout=1))[0]:
            if starting.done() and (failure := starting.exception()):
                self._end(StanceError(f"Could not start reading from Kafka: {failure!r}"))
            if trouble := self._health.trouble(times=2):
                self._end(StanceError(f"{trouble} Stopping, so as to be started afresh."))
        await app.leave(_LEAVE_SECONDS)
        if failure := self._outcome.result():
            raise failure

    def _end(self, failure: BaseException | None) -> None:
        """From any thread. The first reason stands."""
        self._loop.call_soon_threadsafe(maybe_set_result, self._outcome, failure)

    def _agent(self, role: str) -> Any:
        async def count(runs: faust.StreamT[Any]) -> None:
            async for run in runs:
                stored = False
                with self._waiting_out():
                    async with self._turns[role]:
                        await _in_thread(partial(self._counting[role].count, run))
                    stored = True
                self._app.runs.release(run, stored=stored)

        return count

    def _every(self, seconds: float, duty: Callable[[], Awaitable[None]]) -> None:
        async def tick() -> None:
            with self._waiting_out():
                await duty()

        self._app.timer(seconds, name=duty.__name__, traced=False)(tick)

    async def _resume(self, partitions: Sequence[Partition]) -> Mapping[Partition, int]:
        offsets: dict[Partition, int] = {}
        for role, counting in self._counting.items():
            if own := [one for one in partitions if self._role_of[one.topic] == role]:
                with self._waiting_out():
                    offsets |= await _in_thread(partial(counting.resume, own))
        return offsets

    async def _judge_late_quotes(self) -> None:
        if not self._turns["quotes"].locked():  # else the batch under way does it
            async with self._turns["quotes"]:
                await _in_thread(self._counting["quotes"].judge_late_quotes)

    async def _keep_lease(self) -> None:
        assert self._lease
        await _in_thread(self._lease.keep)
        self._health.in_order("analysis")

    async def _watch(self) -> None:
        """Measure lag, and read again whatever is behind without being worked on, as after a restore."""
        held = [Partition(*one) for one in self._app.runs.assignment()]

        def look() -> Any:
            with reaching(self._store.where):
                self._roster.refresh()
                return read_places(self._store, held), self._kafka.survey(list(self._role_of))

        places, extents = await _in_thread(look)
        places = {one: place for one, place in places.items() if one in extents}
        lags = {one: lag(place, extents[one]) for one, place in places.items()}
        moved = {one for one, place in places.items() if place and place != self._places.get(one)}
        for one in self._places.keys() - places.keys():
            metrics.LAG.remove(*one)
        for one, records in lags.items():
            metrics.LAG.labels(*one).set(records)
        for role in self._topics:
            own = [one for one in places if self._role_of[one.topic] == role]
            if moved.intersection(own) or not (self._app.rebalancing or any(lags[one] for one in own)):
                self._health.in_order(role)
        suspect = {
            one
            for one, place in places.items()
            if (place is None or place.topic_id != extents[one].topic_id)
            or (lags[one] and one not in moved and not self._turns[self._role_of[one.topic]].locked())
        }
        self._app.runs.rewind(suspect & self._suspect)
        self._places, self._suspect = places, suspect - self._suspect
        if offsets := {one: place.offset for one, place in places.items() if place}:
            self._app.runs.report(offsets)  # moved or not, since a rebalance may have lost the last report

    @contextmanager
    def _waiting_out(self) -> Iterator[None]:
        try:
            yield
        except Conflict:  # a restore, or a worker that held the partition before: Redis is asked again
            pass
        except Unavailable as error:
            if time.monotonic() - self._warned > _WARN_SECONDS:
                self._warned = time.monotonic()
                log.warning("%s Waiting.", error)
        except Exception as error:
            self._end(error)


def _in_thread(function: Callable[[], T]) -> "asyncio.Future[T]":
    """Unlike an executor's thread, this one cannot keep a stalled worker from exiting."""
    result: Future[T] = Future()

    def call() -> None:
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(function())
            except Exception as error:
                result.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return asyncio.wrap_future(result)
