import pytest

from stream_stance.store.log import last_time, read_log
from stream_stance.times import DAY, HOUR
from tests.builders import START, delete, feed, pipeline_for, repost


def test_a_reader_gets_only_what_was_added_since(store):
    pipeline, hour = pipeline_for(store), START // HOUR
    feed(pipeline, repost("1", "fan", "ada"), repost("2", "fan", "bo"))
    records, runs = read_log(store, {hour: 0})[hour]
    assert records["sign"].tolist() == [1, 1]
    feed(pipeline, delete("2", at=9 * DAY))
    records, _ = read_log(store, {hour: runs})[hour]
    assert (records["sign"].tolist(), records["leader"].tolist()) == ([-1], [1])


@pytest.mark.parametrize(
    ("extra", "now", "last"),
    [
        ([], 999 * DAY, 499),
        ([3 * DAY], 999 * DAY, 3 * DAY),
        ([300 * DAY, 600 * DAY], 999 * DAY, 499),
        ([3 * DAY], DAY, 499),
        (range(300 * DAY, 300 * DAY + 50), 999 * DAY, 300 * DAY + 49),
        ([], -9 * DAY, 499),
    ],
    ids=["plain", "quiet days", "strays", "future", "collection resumed", "all in the future"],
)
def test_stray_dates_do_not_end_an_archive(store, extra, now, last):
    feed(pipeline_for(store), *(repost(str(time), "fan", "ada", time) for time in [*range(500), *extra]))
    assert last_time(store, START + now) == START + last
