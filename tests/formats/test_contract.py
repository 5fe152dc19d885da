"""What holds for every format. Each module in `samples` is one."""

import bz2
import copy
import csv
import gzip
import importlib
import io
import json
import lzma
import pkgutil
import random
from contextlib import suppress

import msgspec
import pytest

from stream_stance.errors import BadRecord, StanceError
from stream_stance.events import Event
from stream_stance.formats import event_csv, read_stream
from stream_stance.formats.blocks import zstd
from tests.formats import samples
from tests.formats.reading import decode_record, gather, lines, read, table

ALL = {
    found.name: importlib.import_module(f"{samples.__name__}.{found.name}")
    for found in pkgutil.iter_modules(samples.__path__)
}
HOSTILE = [None, True, 0, -1, 1.5, 1e300, 10**30, "", " ", "x", "9" * 40, "\ud83d", "\0", "é" * 1_001, [], {}]
HOSTILE += [[None], [[]], [{}], {"id": {}}, "0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00", "²"]


def each(attribute):
    chosen = {name: sample for name, sample in ALL.items() if hasattr(sample, attribute)}
    return pytest.mark.parametrize("sample", chosen.values(), ids=chosen)


def content(sample):
    return table(sample.TABLE) if hasattr(sample, "TABLE") else lines(sample.RECORDS)


def settings(sample):
    return getattr(sample, "SETTINGS", None)


class Trickle(io.BytesIO):
    def read1(self, size=-1):
        return super().read1(3)


@each("EVENTS")
@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, zstd.compress, lzma.compress])
def test_plain_or_compressed_in_two_members(tmp_path, sample, pack):
    data = content(sample)
    assert read(tmp_path, pack(data[:50]) + pack(data[50:]), settings(sample)) == (sample.EVENTS, [])


@each("EVENTS")
def test_a_stream_that_comes_a_few_bytes_at_a_time(sample):
    assert gather(read_stream(Trickle(content(sample)), "-", settings(sample))) == (sample.EVENTS, [])


@each("RECORDS")
@pytest.mark.parametrize(
    "write",
    [
        json.dumps,
        lambda records: json.dumps(records, indent=2, ensure_ascii=False),
        lambda records: "\n".join(json.dumps(record, indent=1) for record in records),
        lambda records: json.dumps({"count": 1, "items": records}, indent="\t"),
        lambda records: "\ufeff\r\n" + "\r\n\r\n".join(map(json.dumps, records)),
        lambda records: lines(
            record | {"new": None, "newer": [{"x": float("nan")}]} for record in records
        ).decode(),
    ],
    ids=["list", "indented list", "indented records", "wrapped", "BOM and CRLF", "unknown fields"],
)
def test_any_layout_of_json(tmp_path, sample, write):
    data = write(sample.RECORDS).encode()
    assert read(tmp_path, data) == (sample.EVENTS, [])
    assert gather(read_stream(Trickle(data), "-")) == (sample.EVENTS, [])


@each("TABLE")
@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_any_layout_of_a_table(tmp_path, sample, delimiter, ending):
    header, *rows = sample.TABLE
    header = [f" {name.upper()} " for name in header]
    untidy = [["Export, May 2024"], [], header, [""] * len(header), *rows[:2], header, *rows[2:], []]
    data = b"\xef\xbb\xbf" + table(untidy, delimiter=delimiter, lineterminator=ending, quoting=csv.QUOTE_ALL)
    assert read(tmp_path, data, settings(sample)) == (sample.EVENTS, [])
    assert gather(read_stream(Trickle(data), "-", settings(sample))) == (sample.EVENTS, [])


@each("RECORDS")
def test_each_record_stands_alone_as_a_message(sample):
    assert [e for line in content(sample).splitlines() for e in decode_record(line)] == sample.EVENTS


def test_formats_can_be_mixed_in_one_file(tmp_path):
    mixed = [sample for sample in ALL.values() if hasattr(sample, "RECORDS")]
    assert read(tmp_path, b"".join(map(content, mixed))) == ([e for one in mixed for e in one.EVENTS], [])


@each("EVENTS")
def test_a_bad_record_costs_only_itself(tmp_path, sample):
    first, rest = content(sample).split(b"\n", 1)
    events, [rejected] = read(tmp_path, first + b'\n{"cut": "off\n' + rest, settings(sample))
    assert events == sample.EVENTS
    assert rejected.line == 2
    assert rejected.raw.startswith('{"cut"')


@each("EVENTS")
def test_what_convert_writes_reads_back_the_same(tmp_path, sample):
    as_csv = event_csv.HEADER + event_csv.encode_rows(sample.EVENTS)
    assert read(tmp_path, msgspec.json.Encoder().encode_lines(sample.EVENTS)) == (sample.EVENTS, [])
    assert read(tmp_path, as_csv.encode()) == (sample.EVENTS, [])


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from places(inner)


def assert_valid(events):
    assert msgspec.json.decode(msgspec.json.encode(events), type=list[Event]) == events


@each("EVENTS")
def test_no_change_to_a_field_crashes_a_reader(sample):
    rng, is_table = random.Random(1), hasattr(sample, "TABLE")
    for _ in range(600):
        records = copy.deepcopy(sample.TABLE if is_table else [rng.choice(sample.RECORDS)])
        for holder, key in rng.sample(
            [place for record in records for place in places(record)], rng.randint(1, 2)
        ):
            holder[key] = copy.deepcopy(rng.choice(HOSTILE))
            if isinstance(holder, dict) and rng.random() < 0.3:
                del holder[key]
        if is_table:
            data = table([[str(cell).replace("\ud83d", "") for cell in row] for row in records])
            with suppress(StanceError):
                assert_valid(gather(read_stream(io.BytesIO(data), "-", settings(sample)))[0])
        else:
            with suppress(BadRecord):
                assert_valid(decode_record(lines(records)))


@each("EVENTS")
def test_no_change_to_the_bytes_crashes_a_reader(sample):
    rng, forms = random.Random(2), [content(sample), gzip.compress(content(sample), mtime=0)]
    forms += [zstd.compress(forms[0]), bz2.compress(forms[0])]
    if hasattr(sample, "RECORDS"):
        forms.append(json.dumps(sample.RECORDS, indent=1).encode())
    for _ in range(300):
        data = bytearray(rng.choice(forms))
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data) + 1)
            data[at : at + rng.choice([0, 1, 1, 20, 10_000])] = rng.choices(
                b'{}[]",:\\\n\r\0\xff\xc3 0e', k=rng.randrange(3)
            )
        with suppress(StanceError):
            assert_valid(gather(read_stream(io.BytesIO(data), "-", settings(sample)))[0])
