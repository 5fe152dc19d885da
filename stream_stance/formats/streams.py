"""A file or a pipe in any format, as batches."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from io import BufferedIOBase

import msgspec

from stream_stance.errors import BadRecord, StanceError
from stream_stance.events import Batch, Claim, Event
from stream_stance.formats import event_csv, twarc_csv
from stream_stance.formats.blocks import BLOCK_BYTES, Blocks, UnknownFormat, split_lines
from stream_stance.formats.cells import IdCells
from stream_stance.formats.documents import Document
from stream_stance.formats.fields import Parts, attempt, within_limits
from stream_stance.formats.health import Health
from stream_stance.formats.layout import find_layout
from stream_stance.formats.records import (
    LIKELY_A_PAGE,
    add_parts,
    decode_event,
    needs_care,
    read_foreign,
    read_record,
)
from stream_stance.formats.table import NoHeader, Row, Table
from stream_stance.settings.inputs import InputSettings

_FEW_EVENTS = 1_000


def read_stream(stream: BufferedIOBase, name: str, settings: InputSettings | None = None) -> Iterator[Batch]:
    """Whatever has arrived, as soon as it has. Raises at the end if no record was usable."""
    health = Health()
    for batch, _ in read_batches(stream, name, settings or InputSettings(), health, live=True):
        yield batch
    health.finish()


def read_batches(
    stream: BufferedIOBase,
    name: str,
    settings: InputSettings,
    health: Health,
    *,
    skip: int = 0,
    live: bool = False,
) -> Iterator[tuple[Batch, int]]:
    """Each batch, with the value of `skip` that resumes after it. Raises `UnknownFormat` before the first."""
    blocks = Blocks(stream, name, live=live)
    layout, content = find_layout(blocks)
    reading = _Reading(name, settings, health, skip, live=live)
    try:
        yield from {"lines": reading.lines, "document": reading.document, "table": reading.table}[layout](
            content
        )
    except UnknownFormat:
        if not blocks.damage:
            raise
    if blocks.damage:
        reading.break_off(BadRecord("truncated", f"the file is damaged or cut short: {blocks.damage}"))
    yield from reading.flush()


class _Reading:
    """Gathers one input's records into batches. `place` counts lines, or a document's records."""

    def __init__(self, name: str, settings: InputSettings, health: Health, skip: int, *, live: bool) -> None:
        self._name, self._settings, self._health, self._skip, self._live = name, settings, health, skip, live
        self._batch = Batch()
        self._place = self._line = self._blocks_held = 0
        self._stop: StanceError | None = None

    def lines(self, blocks: Iterable[bytes]) -> Iterator[tuple[Batch, int]]:
        health, order = self._health, self._settings.date_order
        for lines in split_lines(blocks):
            first, self._place = self._place, self._place + len(lines)
            skipped = max(self._skip - first, 0)
            append, careful = self._batch.events.append, needs_care(b"".join(lines))
            for line, record in enumerate(lines[skipped:], first + skipped + 1):
                if len(record) > LIKELY_A_PAGE or (careful and needs_care(record)):
                    self._add(read_record(record.removeprefix(BOM_UTF8), order), record, line)
                else:
                    try:
                        append(decode_event(record))
                        health.streak, health.usable = 0, True
                        continue
                    except (msgspec.DecodeError, ValueError, RecursionError):
                        if record := record.removeprefix(BOM_UTF8).strip():  # files may be joined
                            self._add(read_foreign(record, order), record, line)
                if self._stop:
                    self._place = line
                    break
            self._line = self._place
            if self._due():
                yield from self.flush()

    def document(self, blocks: Iterable[bytes]) -> Iterator[tuple[Batch, int]]:
        document, size = Document(blocks), 0
        try:
            for self._place, record in enumerate(document, 1):
                if self._place > self._skip:
                    self._add(read_record(record, self._settings.date_order), record, document.line)
                size += len(record)
                if self._live or self._stop or size > 4 * BLOCK_BYTES:
                    size = 0
                    yield from self.flush()
        except BadRecord as bad:
            self._line = document.line
            self.break_off(bad)

    def table(self, blocks: Iterable[bytes]) -> Iterator[tuple[Batch, int]]:
        ids = IdCells(self._name)
        table, read = _open_table(blocks, self._name, ids, self._settings)
        for row in table:
            self._place = table.line
            if row and table.line > self._skip:
                parts = [row] if isinstance(row, BadRecord) else attempt(read, row)
                self._add([within_limits(part) for part in parts], table.raw, table.line)
            if self._stop or (table.caught_up() and self._due()):
                ids.check()
                yield from self.flush()
        ids.check()

    def break_off(self, bad: BadRecord) -> None:
        """The rest cannot be read. What came before stands."""
        self._health.warn(f"{self._name} could be read only up to line {self._line:,}: {bad}.")
        self._place += 1
        if self._place > self._skip:
            self._add([bad], b"", self._line)

    def flush(self) -> Iterator[tuple[Batch, int]]:
        batch, self._batch = self._batch, Batch()
        self._health.ignored += batch.ignored
        if batch.events or batch.rejected or batch.ignored:
            yield batch, self._place
        if self._stop:
            raise self._stop

    def _due(self) -> bool:
        """A block of a wordy format holds few events, and a write for each would be slow."""
        batch = self._batch
        self._blocks_held += 1
        if self._live or self._stop or len(batch.events) >= _FEW_EVENTS or self._blocks_held >= 16:
            self._blocks_held = 0
            return True
        return False

    def _add(self, parts: Parts, record: bytes, line: int) -> None:
        health, faults = self._health, [part for part in parts if isinstance(part, BadRecord)]
        events: list[Event] = [part for part in parts if not isinstance(part, BadRecord)]
        self._line = line
        if not faults or not all(isinstance(event, Claim) for event in events):  # context alone is no success
            health.streak = 0
            health.usable |= bool(events)
        for event in events:
            health.notice(event)
        rejected = self._batch.rejected
        add_parts(self._batch, parts, record, self._name, line)
        for one in rejected[len(rejected) - len(faults) :]:
            self._stop = self._stop or health.reject(one)


def _open_table(
    blocks: Iterable[bytes], name: str, ids: IdCells, settings: InputSettings
) -> tuple[Table, Callable[[Row], Parts]]:
    """The table and the reader of its rows. The mapping applies only to tables that have its columns."""
    mapping = event_csv.parse_mapping(settings.columns)

    def mapped(columns: list[str]) -> bool:
        return bool(mapping) and not event_csv.missing_columns(columns, mapping)

    def known(columns: list[str]) -> bool:
        return mapped(columns) or twarc_csv.recognises(columns) or not event_csv.missing_columns(columns, {})

    try:
        table = Table(blocks, name, known)
    except NoHeader as error:
        missing = ", ".join(map(repr, event_csv.missing_columns(error.columns, mapping)))
        raise UnknownFormat(
            f"{name} is not JSON, and as CSV it lacks {missing}. {error} "
            "Say where each field is with --columns, as in id=tweet_id,author=user_id,time=created_at."
        ) from None
    if not mapped(table.columns):
        if twarc_csv.recognises(table.columns):
            return table, twarc_csv.TwarcRows(table, ids, settings.date_order)
        mapping = {}
    return table, event_csv.EventRows(table, ids, mapping, settings.date_order)
