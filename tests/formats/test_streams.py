import gzip
import io

import msgspec
import pytest

from stream_stance.archive import Archive
from stream_stance.errors import StanceError
from stream_stance.formats import read_stream
from stream_stance.formats.fields import MAX_RECORD_BYTES
from tests.builders import post, repost

GOOD = msgspec.json.encode(repost("1", "fan", "ada"))


def read(tmp_path, content):
    path = tmp_path / "events.jsonl"
    path.write_bytes(content)
    batches = list(Archive([path]).batches())
    return [e for batch in batches for e in batch.events], [r for batch in batches for r in batch.rejected]


@pytest.mark.parametrize(
    "content",
    [
        GOOD,
        GOOD + b"\n",
        b"\xef\xbb\xbf" + GOOD + b"\r\n\r\n",
        gzip.compress(GOOD),
        GOOD[:-1] + b',"new":[1]}',
    ],
    ids=["no newline", "newline", "BOM and CRLF", "gzip", "unknown field"],
)
def test_these_all_read_alike(tmp_path, content):
    assert read(tmp_path, content) == ([repost("1", "fan", "ada")], [])


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (b"{not json", "not_json"),
        (GOOD.replace(b'"ref_author"', b'"other"'), "invalid"),
        (GOOD.replace(b"2020-", b"9020-"), "invalid"),
        (GOOD.replace(b'"id":"1"', b'"id":1.3e18'), "damaged_id"),
        (GOOD.replace(b'"fan"', b'"1.30753e+18"'), "damaged_id"),
        (msgspec.json.encode(post("p", "ada", replaces=tuple(map(str, range(1_001))))), "invalid"),
        (b" " * MAX_RECORD_BYTES + GOOD, "too_large"),
    ],
    ids=["syntax", "missing field", "year", "float id", "float id as text", "versions", "size"],
)
def test_a_bad_record_costs_only_itself(tmp_path, bad, reason):
    events, [rejected] = read(tmp_path, b"\n".join([GOOD, b"", bad, GOOD]))
    assert len(events) == 2
    assert (rejected.source, rejected.line, rejected.reason) == (str(tmp_path / "events.jsonl"), 3, reason)
    assert rejected.raw[:20] == bad[:20].decode()


def test_a_thousand_bad_records_in_a_row_stop_the_run(tmp_path):
    events, rejected = read(tmp_path, (GOOD + b"\n" + b"{\n" * 999) * 2)
    assert (len(events), len(rejected)) == (2, 1_998)
    with pytest.raises(StanceError, match=r"1,000 bad records in a row.*line 2"):
        read(tmp_path, GOOD + b"\n" + b"{\n" * 1_000 + GOOD)


@pytest.mark.parametrize(("content", "message"), [(b"{\n{\n", "No record was usable"), (b"", "empty")])
def test_an_input_with_nothing_usable_is_an_error(tmp_path, content, message):
    with pytest.raises(StanceError, match=message):
        read(tmp_path, content)
    with pytest.raises(StanceError, match=message):
        list(read_stream(io.BytesIO(content), "standard input"))


@pytest.mark.parametrize(
    "beginning",
    [
        [b"oops", b"{broken"],
        [b"oops"] * 999,
        [b"[" * 5_000],
        [b'{"text": ['],
        [b"{", b"}"],
        [b"\0\xff", b"7"],
    ],
    ids=["two", "many", "nested", "cut at a list", "braces", "binary"],
)
def test_bad_records_at_the_beginning_do_not_hide_json_lines(tmp_path, beginning):
    events, rejected = read(tmp_path, b"\n".join([*beginning, GOOD, GOOD, b"{", GOOD]))
    assert len(events) == 3
    assert [record.line for record in rejected] == [*range(1, len(beginning) + 1), len(beginning) + 3]


def test_the_examples_in_a_folder_s_readme_are_not_data(tmp_path):
    (tmp_path / "README.txt").write_bytes(b"Each line looks like this:\n" + GOOD.replace(b"fan", b"example"))
    assert read(tmp_path, GOOD)[0] == [e for batch in Archive([tmp_path]).batches() for e in batch.events]
