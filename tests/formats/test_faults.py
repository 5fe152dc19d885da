"""What has gone wrong with similar tools. The samples cover reposts of quotes, long texts and edits."""

import json

import pytest

from stream_stance.archive import Archive
from stream_stance.errors import StanceError
from stream_stance.events import UNKNOWN, Batch, Repost
from stream_stance.formats import add_record, event_csv
from stream_stance.formats.rows import read_objects
from stream_stance.settings.inputs import InputSettings
from stream_stance.store.status import read_counts
from tests.builders import KeywordJudge, moment, pipeline_for, post, quote, repost, weights
from tests.formats import story
from tests.formats.reading import decode_record, lines, read, table
from tests.formats.samples import bluesky_views, twarc_csv, x_v2_pages
from tests.formats.samples.x_v2_pages import POST, QUOTE, page, tweet

HEADER = ["type", "id", "author", "time", "ref_id", "ref_author"]


def row(id="1", time="2020-09-13 13:00"):
    return ["repost", id, "fan", time, "p", "ada"]


def count(store, tmp_path, content, leaders=("@ada", "@bo")):
    (tmp_path / "input").write_bytes(content)
    judge = KeywordJudge()
    list(pipeline_for(store, leaders, judge).process_archive(Archive([tmp_path / "input"])))
    return judge.asked


@pytest.mark.parametrize(
    "id",
    ["1.30753E+18", "1.3075306545198326e+18", "4203239195.0", "77,001", "420.323.919", "420\xa0323\xa0919"],
)
def test_an_id_that_became_a_number_is_refused_by_row_and_column(tmp_path, id):
    events, [rejected] = read(tmp_path, table([HEADER, row("12e45"), row(id)]))
    assert events == [repost("12e45", "fan", "ada")]
    assert (rejected.line, rejected.reason) == (3, "damaged_id")
    assert f"`id` is {id}" in rejected.detail


def test_ids_whose_last_digits_were_zeroed_stop_the_run(tmp_path):
    with pytest.raises(StanceError, match="line 2: `id` is 1307530654519830000"):
        read(tmp_path, table([HEADER, row("1307530654519830000"), row("1307530660043720000")]))


def test_our_csv_leaves_a_spreadsheet_no_number_or_formula():
    written = event_csv.encode_rows([quote("1307530654519832577", "@fan", "-1", "=cmd()", ref_text=" +1")])
    assert written.startswith(""""quote","'1307530654519832577","'@fan","2020-09-13T13:00:00Z","'=cmd()",""")
    assert """"'-1","' +1",""" in written


@pytest.mark.parametrize("content", [lines(x_v2_pages.RECORDS), table(twarc_csv.TABLE)], ids=["pages", "csv"])
def test_only_a_quote_with_its_claim_is_classified(store, tmp_path, caplog, content):
    assert count(store, tmp_path, content) == [(story.LONG, "No.")]
    assert weights(store) == {("2", "1"): (0, 0, 0, 1), ("3", "2"): (1, 0, 0, 0), ("3", "1"): (0, 0, 0, 1)}
    assert "came without the post they answer: 1" in caplog.text


def test_an_answer_to_nobody_known_is_reported(tmp_path, caplog):
    [event], _ = read(tmp_path, lines([{"data": [tweet("5", "3", "hm", quoted="4")]}]))
    assert (event.ref_id, event.ref_author, event.ref_text) == ("4", UNKNOWN, None)
    assert "do not say whose post they answer: 1" in caplog.text


@pytest.mark.parametrize("order", [1, -1])
def test_an_edit_replaces_every_earlier_version(store, tmp_path, order):
    ids = ["20", "21", "22"]
    versions = [
        tweet(id, "3", text, quoted="10", edit_history_tweet_ids=ids)
        for id, text in zip(ids, ["yes", "yes", "no"], strict=True)
    ]
    count(store, tmp_path, lines(page([version], POST) for version in versions[::order]))
    assert weights(store) == {("3", "1"): (0, 0, 1, 0)}


def test_included_posts_count_nothing(store, tmp_path):
    count(store, tmp_path, lines(page([tweet(f"9{n}", "3", "hello")], POST, QUOTE) for n in range(55)))
    assert (weights(store), read_counts(store).posts) == ({}, 0)


def test_one_bad_post_costs_a_page_only_that_post():
    posts = [POST, QUOTE | {"text": 5}, QUOTE | {"author_id": None}, QUOTE | {"id": 1.1e18}, None, QUOTE]
    add_record(batch := Batch(), json.dumps(page(posts, {"id": []})).encode(), "topic", 7)
    assert batch.events == [story.POST, story.QUOTE]
    assert sorted(one.reason for one in batch.rejected) == ["damaged_id", "invalid", "invalid", "invalid"]


def test_a_post_without_a_date_takes_the_one_in_its_id():
    [event] = decode_record(b'{"id": "1307530654519832576", "author_id": "1", "text": ""}')
    assert f"{event.time:%F %T}" == "2020-09-20 04:02:55"


def test_half_an_emoji_does_not_cost_the_record():
    [event] = decode_record(json.dumps(POST | {"note_tweet": {"text": "a\ud83d 🙂 \ude42 \\ud83d"}}).encode())
    assert event.text == "a\ufffd 🙂 \ufffd \\ud83d"


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([{"postId": 1, "body": "x"}] * 3, "3 unknown_format.*postId, body"),
        ([page([{"id": "1", "body": "x"}], POST)], "1 invalid.*no author id"),
        ([{"errors": [{"title": "Too Many Requests"}]}], "none of the 1 is a post"),
    ],
)
def test_an_import_with_nothing_in_it_is_an_error(tmp_path, records, message):
    with pytest.raises(StanceError, match=f"No record was usable.*{message}"):
        read(tmp_path, lines(records))


def test_a_repeated_column_is_named_and_can_be_chosen(tmp_path):
    content = table([[*HEADER, "ID"], [*row("first"), "second"]])
    with pytest.raises(StanceError, match=r"two columns named 'id'.*id=id_2"):
        read(tmp_path, content)
    for column, id in (("id", "first"), ("id_2", "second")):
        assert read(tmp_path, content, InputSettings((f"id={column}",)))[0] == [repost(id, "fan", "ada")]


def test_an_ambiguous_date_stops_the_run_until_the_order_is_given(tmp_path):
    content = table([HEADER, row("1", "13/09/2020"), row("2", "01/10/2020")])
    with pytest.raises(StanceError, match="line 3: '01/10/2020' could have the day or the month first"):
        read(tmp_path, content)
    assert [e.time.month for e in read(tmp_path, content, InputSettings(date_order="dmy"))[0]] == [9, 10]


def test_a_mapping_works_out_the_type(tmp_path):
    mapping = InputSettings(("id=n,author=who,time=when,ref_author=whom",))
    rows = [
        ["n", "who", "when", "whom", "text"],
        *(["1", "a", moment(), *rest] for rest in (["", "x"], ["b", "x"])),
    ]
    events, _ = read(tmp_path, table([*rows, ["1", "a", moment(), "b", "RT @b: x"]]), mapping)
    assert events == [
        post("1", "a", "x"),
        quote("1", "a", "b", "x", ref_id="?1", ref_text=None),
        repost("1", "a", "b", ref_id="?1"),
    ]
    [event], _ = read(tmp_path, table(rows[::2]), InputSettings((*mapping.columns, "type=repost")))
    assert isinstance(event, Repost)


@pytest.mark.parametrize(
    ("columns", "message"),
    [("autor=who", "Did you mean 'author'"), ("id", "FIELD=COLUMN"), ("id=m", "lacks 'm'")],
)
def test_a_wrong_mapping_is_explained(tmp_path, columns, message):
    with pytest.raises(StanceError, match=message):
        read(tmp_path, b"n,who,when\n1,a,2020-01-01\n", InputSettings((columns,)))


@pytest.mark.parametrize(
    "text", ["Claim\tText\na\tb\n", '{"Claim": "a", "text": "b"}', '[\n{"claim": "a", "text": "b"}]']
)
def test_pairs_are_known_by_content(tmp_path, text):
    (tmp_path / "pairs").write_text(text)
    assert [row for _, row in read_objects(tmp_path / "pairs", ["claim", "text"])] == [
        {"claim": "a", "text": "b"}
    ]


@pytest.mark.parametrize("padding", [0, 90_000], ids=["to the end", "past the size limit"])
def test_a_quotation_mark_that_is_never_closed_costs_only_its_row(tmp_path, padding):
    rows = [",".join([*row(str(number)), "x" * padding]) for number in range(200)]
    rows[1] = rows[1].replace("fan", '"fan')
    events, [rejected] = read(tmp_path, "\n".join([",".join([*HEADER, "note"]), *rows]).encode())
    assert [int(event.id) for event in events] == [0, *range(2, 200)]
    assert (rejected.line, rejected.raw.strip()) == (3, rows[1][: 16 << 10])


def test_a_bluesky_post_of_an_impossible_date_takes_another_or_costs_only_itself(tmp_path):
    sound, never = bluesky_views.RECORDS[3]["post"], "0000-10-14T15:06:10.730Z"

    def dated(key, indexed, created):
        uri = f"{sound['uri'].rpartition('/')[0]}/{key}"
        return sound | {"uri": uri, "indexedAt": indexed, "record": {"text": "", "createdAt": created}}

    views = [
        dated("a", never, "2024-05-06T07:08:09Z"),
        dated("b", never, never),
        dated("3kao2cl6lyj2p", "1900-01-01T00:00:00Z", "1900-01-01T00:00:00Z"),
    ]
    events, [rejected] = read(tmp_path, lines([{"posts": views}]))
    assert [f"{event.time:%Y-%m-%d}" for event in events] == ["2024-05-06", "2023-10-01"]
    assert "indexedAt" in rejected.detail
