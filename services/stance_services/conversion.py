"""Files of any format to our events on standard output, with an account of them on standard error."""

import logging
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from io import BufferedIOBase
from pathlib import Path
from typing import cast

import msgspec

from stance_services.terminal import plain
from stream_stance.archive import Archive
from stream_stance.events import Batch
from stream_stance.formats import event_csv, read_stream
from stream_stance.settings.inputs import InputSettings

log = logging.getLogger(__name__)

_REJECTED_SHOWN = 20  # of each reason


def print_events(names: Sequence[str], settings: InputSettings, *, as_csv: bool) -> None:
    """In the order read. Duplicates stay, since whatever reads the events counts each id once."""
    output, encoder = sys.stdout.buffer, msgspec.json.Encoder()
    kinds: Counter[type] = Counter()
    reasons: Counter[str] = Counter()
    ignored = 0
    for batch in _batches(names, settings):
        if as_csv and batch.events:
            output.write((("" if kinds else event_csv.HEADER) + event_csv.encode_rows(batch.events)).encode())
        else:
            output.write(encoder.encode_lines(batch.events))
        output.flush()
        kinds.update(map(type, batch.events))
        ignored += batch.ignored
        for record in batch.rejected:
            reasons[record.reason] += 1
            if reasons[record.reason] <= _REJECTED_SHOWN:
                log.warning("Rejected %s", plain(f"{record.source}, line {record.line}: {record.detail}"))
    log.info("Events: %s.", ", ".join(f"{n:,} {kind.__name__.lower()}" for kind, n in kinds.most_common()))
    if ignored:
        log.info("Records that hold no event: %s.", f"{ignored:,}")
    if reasons:
        log.warning("Rejected: %s.", ", ".join(f"{n:,} {reason}" for reason, n in reasons.most_common()))


def _batches(names: Sequence[str], settings: InputSettings) -> Iterator[Batch]:
    if paths := [Path(name) for name in names if name != "-"]:
        yield from Archive(paths, settings).batches()
    if "-" in names:
        yield from read_stream(cast(BufferedIOBase, sys.stdin.buffer), "standard input", settings)
