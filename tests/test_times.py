from datetime import UTC, datetime

import pytest

from stream_stance.times import AmbiguousDate, parse_time

MOMENT = datetime(2024, 3, 25, 18, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        *("2024-03-25T18:30:00Z", " 2024-03-25 18:30 ", "2024-03-25t18:30:00z", "2024-03-25T19:30:00+0100"),
        *("2024-03-25 18:30:00 UTC", "2024-03-25 20:30 UTC+2", "2024/03/25 19:30 CET", "20240325T183000Z"),
        *("25/03/2024 18:30", "3/25/24 6:30 PM", "25.03.2024, 18:30:00", "25-Mar-24 18:30", "20240325183000"),
        *(
            "Mon Mar 25 18:30:00 +0000 2024",
            "Mon, 25 Mar 2024 13:00:00 -0530",
            "March 25th, 2024 at 6:30 p.m.",
        ),
        "Mon Mar 25 2024 19:30:00 GMT+0100 (Central European Standard Time)",
        *("1711391400", "1711391400.0", "1711391400000", "1711391400000000", "1711391400000000000"),
    ],
)
def test_spellings_of_one_moment(text):
    assert parse_time(text) == MOMENT


def test_twelve_is_the_first_hour_of_its_half():
    assert [parse_time(f"2024-03-25 12:05 {half}").hour for half in ("am", "pm")] == [0, 12]


def test_day_and_month_are_not_guessed():
    with pytest.raises(AmbiguousDate, match=r"01/02/2024.*--date-order"):
        parse_time("01/02/2024 10:00")
    assert [parse_time("01/02/2024", order).month for order in ("dmy", "mdy")] == [2, 1]
    assert [parse_time(text).month for text in ("02/02/2024", "01.02.2024")] == [2, 2]
    with pytest.raises(ValueError, match="not a time"):
        parse_time("25/03/2024", "mdy")


@pytest.mark.parametrize(
    "text", ["", "18:30", "2024", "45376.77", "1.71E+09", "March 2024", "2024-03-25 18:30 IST", "2024-02-30"]
)
def test_what_is_not_a_moment_is_refused(text):
    with pytest.raises(ValueError, match="not a time"):
        parse_time(text)
