"""Faust's consumer, changed to read from Redis's offsets and to hand agents whole runs of records.

Faust spends more on a message than the pipeline does on ten events, so here one message is a run from one
partition. The next comes only once it is released: that bounds memory, gives partitions their turns, and lets
one role go on while another is behind. This uses the insides of Faust and aiokafka, so both are pinned.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from typing import Any

from aiokafka import TopicPartition
from aiokafka.errors import KafkaError, NoOffsetForPartitionError, OffsetOutOfRangeError
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, ConsumerMessage
from mode.threads import WorkerThread

from stance_services.cluster.connection import Partition
from stance_services.cluster.counting import Run

Resume = Callable[[Sequence[Partition]], Awaitable[Mapping[Partition, int]]]

_FETCH_WAIT_MS = 100  # a released partition joins only the next fetch, so none may be long


class _Daemon(WorkerThread):
    def __init__(self, service: Any) -> None:
        super().__init__(service)
        self.daemon = True


class _Thread(driver.AIOKafkaConsumerThread):
    """All its state belongs to the thread's own event loop."""

    Worker = _Daemon
    resume: Resume
    run_bytes: Mapping[str, int]

    def __post_init__(self) -> None:
        super().__post_init__()
        self._assignment: Any = None
        self._placed: set[Partition] = set()  # known to be positioned at Redis's offset
        self._out: dict[Partition, Run] = {}
        self._waiter: Any = None

    async def on_start(self) -> None:
        await super().on_start()
        self.add_future(self._watch_group())

    async def _watch_group(self) -> None:
        """When the group refuses us for good, aiokafka waits to be asked about it, and Faust never asks."""
        try:
            while not self.should_stop:
                self._ensure_consumer()._coordinator.check_errors()
                await asyncio.sleep(1)
        except KafkaError as error:
            await self.app.crash(error)

    def _create_worker_consumer(self, transport: Any) -> Any:
        consumer = super()._create_worker_consumer(transport)
        consumer._isolation_level = "read_committed"
        consumer._fetch_max_wait_ms = _FETCH_WAIT_MS
        return consumer

    def release(self, run: Run, stored: bool) -> None:
        if self._out.get(run.partition) is run:
            del self._out[run.partition]
            if not stored:
                self._placed.discard(run.partition)
            self._wake()

    def rewind(self, partitions: Collection[Partition] | None = None) -> None:
        for partition in {*self._placed, *self._out} if partitions is None else partitions:
            self._placed.discard(partition)
            if run := self._out.pop(partition, None):
                run.abandoned = True
        self._wake()

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    async def _fetch_records(
        self, consumer: Any, active_partitions: Any, timeout: Any = None, max_records: Any = None
    ) -> Any:
        if consumer._closed:
            raise driver.ConsumerStoppedError()  # type: ignore[attr-defined]
        subscriptions = consumer._subscription
        with subscriptions.fetch_context():  # tells the coordinator that we are still polling
            assignment = subscriptions.subscription.assignment
            if assignment is not self._assignment:
                self._assignment = assignment
                self.rewind()

            def usable() -> bool:
                active = assignment and assignment.active and not subscriptions.reassignment_in_progress
                return bool(active and self.consumer.flow_active)

            if usable() and (lost := [Partition(*one) for one in assignment.tps - self._placed]):
                offsets = await self.resume(lost)
                for partition, offset in offsets.items() if usable() else ():
                    consumer.seek(TopicPartition(*partition), offset)
                    self._placed.add(partition)
            if usable() and (runs := await self._take(consumer._fetcher, assignment, max_records)):
                return runs
            self._waiter = consumer._fetcher._create_fetch_waiter()
            await asyncio.wait([self._waiter], timeout=timeout)
            self._waiter.cancel()
            return {}

    async def _take(self, fetcher: Any, assignment: Any, max_records: int) -> dict[TP, list[Run]]:
        """What has been fetched already. It never suspends, so no seek can come between the positions."""
        runs = {}
        for partition in self._placed - self._out.keys():
            state = assignment.state_value(partition)
            start, room = state.position, self.run_bytes[partition.topic]
            records: list[Any] = []
            try:  # aiokafka limits by count, so take twice as many each time
                while room > 0 and len(records) < max_records:
                    fetched = await fetcher.fetched_records({partition}, max_records=len(records) + 1)
                    if not fetched:
                        break
                    records += fetched[partition]
                    room -= sum(record.serialized_value_size for record in fetched[partition])
            except (OffsetOutOfRangeError, NoOffsetForPartitionError):
                self._placed.discard(partition)
                continue
            if state.position != start:
                self._out[partition] = Run(partition, start, state.position, records)
                runs[TP(*partition)] = [self._out[partition]]
        return runs

    async def report(self, offsets: Mapping[Partition, int]) -> None:
        with contextlib.suppress(KafkaError, TimeoutError):
            async with asyncio.timeout(5):
                await self._ensure_consumer().commit({TopicPartition(*at): n for at, n in offsets.items()})


class RunConsumer(driver.Consumer):
    """Agents get each `Run` as a message's value, and must `release` it. Their topics take `acks=False`."""

    _thread: _Thread

    def __init__(self, *arguments: Any, resume: Resume, run_bytes: Mapping[str, int], **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._thread.resume, self._thread.run_bytes = resume, run_bytes

    def release(self, run: Run, *, stored: bool) -> None:
        """Fetch on: after the run if it was stored, else from wherever Redis says."""
        self._in_thread(self._thread.release, run, stored)

    def rewind(self, partitions: Collection[Partition] | None = None) -> None:
        """Abandon what was fetched of these partitions, or of all, and ask Redis again."""
        self._in_thread(self._thread.rewind, partitions)

    def report(self, offsets: Mapping[Partition, int]) -> None:
        """Commit offsets to the group, for tools that watch its lag. Nothing of ours reads them."""
        self._in_thread(lambda: self._thread.add_future(self._thread.report(offsets)))

    async def seek_to_committed(self) -> Mapping[TP, int]:
        self.rewind()
        return {}

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust's warnings go by its own commits. The health check takes their place."""

    async def _wait_next_records(self, timeout: float) -> Any:
        """Faust's own stops polling while it holds no partition, and so drops out of the group for good."""
        if not self.flow_active:
            await self.wait(self.can_resume_flow)  # type: ignore[arg-type]
        return await self._getmany(None, timeout), None

    def _in_thread(self, function: Callable[..., object], *arguments: object) -> None:
        if not self._thread.thread_loop.is_closed():
            self._thread.thread_loop.call_soon_threadsafe(function, *arguments)

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    def _to_message(self, tp: TP, record: Any) -> ConsumerMessage:
        # Always offset 0: Faust drops a message whose offset is below the last, as after a rewind.
        generation = self.app.consumer_generation_id
        return ConsumerMessage(*tp, 0, 0.0, 0, [], None, record, None, 0, 0, tp, generation_id=generation)
