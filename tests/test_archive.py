import bz2
import gzip
import json
import os
import threading
import zlib

import msgspec
import pytest

from stream_stance.archive import Archive
from stream_stance.errors import StanceError
from stream_stance.formats import event_csv
from stream_stance.formats.blocks import zstd
from tests.builders import repost, write_events
from tests.formats.reading import gather, read

EVENTS = [repost(f"{n:x}" * 20, f"fan {n}", "ada", at=n) for n in range(12_000)]
LINES = msgspec.json.Encoder().encode_lines(EVENTS)
LAYOUTS = {
    "lines": LINES,
    "document": json.dumps(msgspec.to_builtins(EVENTS), indent=1).encode(),
    "table": (event_csv.HEADER + event_csv.encode_rows(EVENTS)).encode(),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_run_resumes_where_it_stopped(tmp_path, layout):
    (tmp_path / "input").write_bytes(LAYOUTS[layout])
    stored, events, runs = {}, [], 0
    while "done" not in stored.values():
        batch = next(Archive([tmp_path]).batches(lambda source: stored.get(source, "")))
        stored.update({position.source: position.after for position in batch.positions})
        events += batch.events
        runs += 1
    assert events == EVENTS
    assert runs > 2


def test_a_folder_may_hold_other_things(tmp_path, caplog):
    (tmp_path / "README.md").write_text("# Data\n\nCollected in May, by us.\n")
    (tmp_path / "roster.csv").write_text("id,name\nada,Ada\n")
    (tmp_path / "chart.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\r" + b"\xff\n" * 2_000)
    with pytest.raises(StanceError, match="No record was usable"):
        list(Archive([tmp_path]).batches())
    write_events(tmp_path / "events", EVENTS[:1])
    assert gather(Archive([tmp_path]).batches()) == (EVENTS[:1], [])
    assert "roster.csv is not JSON, and as CSV it lacks 'author'" in caplog.text
    with pytest.raises(StanceError, match="README"):
        list(Archive([tmp_path / "events", tmp_path / "README.md"]).batches())


def test_a_pipe_is_read_once(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    archive = Archive([pipe])
    threading.Thread(target=pipe.write_bytes, args=[gzip.compress(LINES, 1)], daemon=True).start()
    assert not list(archive.look_ahead(lambda source: "", ""))
    assert gather(archive.batches(lambda source: "")) == (EVENTS, [])
    with pytest.raises(StanceError, match="--leaders"):
        list(archive.batches())


def test_a_truncated_gzip_loses_no_readable_record(tmp_path, caplog):
    cut = gzip.compress(LINES, 1)[:-20_000]
    readable = zlib.decompressobj(31).decompress(cut).count(b"\n")
    events, rejected = read(tmp_path, cut)
    assert events == EVENTS[:readable]
    assert rejected[-1].reason == "truncated"
    assert "cut short" in caplog.text


@pytest.mark.parametrize("pack", [bz2.compress, zstd.compress, bytes])
def test_other_truncated_files_keep_their_beginning(tmp_path, pack):
    events, rejected = read(tmp_path, pack(LAYOUTS["document"])[:-200])
    assert len(EVENTS) / 2 < len(events) < len(EVENTS)
    assert events == EVENTS[: len(events)]
    assert "cut short" in rejected[-1].detail
