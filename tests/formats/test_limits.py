"""Past a limit a record is refused, by a process that is capped in memory and processor time."""

import json
import subprocess
import sys

import msgspec
import pytest

from stream_stance.formats.blocks import zstd
from tests.builders import repost
from tests.formats.reading import lines, read
from tests.formats.samples.x_v2_pages import POST

GOOD = msgspec.json.encode(repost("1", "fan", "ada"))
TABLE = b"type,id,author,time,text\npost,1,ada,2020-01-01,x\n"
MIB = 1 << 20

_CAPPED = """
import resource, sys
from pathlib import Path
from stream_stance.archive import Archive
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))
events, reasons = 0, []
for batch in Archive([Path(sys.argv[1])]).batches():
    events += len(batch.events)
    reasons += [record.reason for record in batch.rejected]
print(events, *reasons)
"""

# Each is a beginning, a filler, how many MiB of it, an end, and what is to be printed.
CASES = {
    "endless line": (GOOD + b"\n", b"x", 512, b"\n" + GOOD, "2 too_large"),
    "endless first line": (b'{"a":"', b"x", 512, b"\n" + GOOD, "1 too_large"),
    "endless string in a list": (b"[" + GOOD + b',"', b"x", 512, b'"]', "1 too_large"),
    "endless cell": (TABLE + b"post,2,ada,2020-01-01,", b"x", 512, b"", "1 too_large"),
    "nesting": (GOOD + b'\n{"a":', b"[", 8, b"\n" + GOOD, "2 too_deep"),
    "nesting in a list": (b"[" + GOOD + b",", b'{"a":', 8, b"", "1 too_deep"),
    "nested wrappers": (GOOD + b"\n" + b'{"items":[' * 200, b" ", 12, b"]}" * 200, "1 too_deep"),
    "long text": (
        GOOD + b'\n{"id":"1440713966649417731","author_id":"1","text":"',
        b"x",
        8,
        b'"}',
        "1 invalid",
    ),
    "long number": (GOOD + b'\n{"type":"post","author":', b"9", 8, b"}", "1 invalid"),
    "a page of nothings": (GOOD + b'\n{"data":[', b"{},", 15, b"{}]}", "1 too_large"),
    "a list of nothings": (GOOD + b"\n[", b"{},", 15, b"{}]", "1 too_large"),
}


@pytest.mark.parametrize("case", CASES)
def test_past_a_limit(tmp_path, case):
    head, filler, size, tail, expected = CASES[case]
    middle = zstd.compress(filler * (MIB // len(filler))) * size
    (tmp_path / "bomb").write_bytes(zstd.compress(head) + middle + zstd.compress(tail))
    result = subprocess.run(
        [sys.executable, "-c", _CAPPED, tmp_path / "bomb"], capture_output=True, text=True
    )
    assert result.stdout.strip() == expected, result.stderr[-500:]


def test_just_inside_the_limits(tmp_path):
    nested = json.loads("[" * 200 + "]" * 200)
    [event], _ = read(tmp_path, lines([POST | {"note_tweet": {"text": "é" * 100_000}, "deep": nested}]))
    assert len(event.text) == 100_000


def test_an_export_larger_than_a_record_is_streamed(tmp_path):
    padded = GOOD[:-1] + b',"pad":"' + b"x" * 100_000 + b'"}'
    events, rejected = read(tmp_path, b'{"count":200,"events":[' + b",".join([padded] * 200) + b'],"end":{}}')
    assert (len(events), rejected) == (200, [])
