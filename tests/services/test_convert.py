import json

import msgspec

from stream_stance.events import Event
from tests.formats.reading import lines, table
from tests.formats.samples import mapped_csv, x_v2_pages


def events(output):
    return msgspec.json.Decoder(Event).decode_lines(output)


def test_events_go_to_standard_output_and_rejects_to_standard_error(tmp_path, cli):
    (tmp_path / "pages").write_bytes(lines(x_v2_pages.RECORDS) + b"{oops\n")
    result = cli("convert", "pages")
    assert events(result.stdout) == x_v2_pages.EVENTS
    assert "Rejected pages, line 6" in result.stderr
    assert cli("convert", "-", input=cli("convert", "--csv", "pages").stdout).stdout == result.stdout


def test_a_mapping_can_be_a_table_in_the_settings_file(tmp_path, cli):
    (tmp_path / "export").write_bytes(table(mapped_csv.TABLE))
    assert "--columns" in cli("convert", "export", check=False).stderr
    (tmp_path / "stance.toml").write_text(
        'date-order = "DMY"\n[columns]\nid = "Tweet ID"\nhandle = "User"\ntime = "Date"\nrepost_id = "rt"\n'
        'repost_handle = "rt_user"\nquote_id = "qt"\nquote_handle = "qt_user"\n'
    )
    assert events(cli("convert", "export", "--config", "stance.toml").stdout) == mapped_csv.EVENTS


def test_the_monitor_matches_handles_and_reports_those_never_seen(tmp_path, cli, redis_url):
    (tmp_path / "pages").write_bytes(lines(x_v2_pages.RECORDS))
    (tmp_path / "roster.csv").write_text("Handle;Name\nhttps://x.com/ADA;Ada L.\n@typo;\n")
    summary = cli("monitor", ".", "--leaders", "roster.csv", "--redis", redis_url, "--once").stdout
    assert "1 roster entry never appeared in the data: typo" in summary
    rows = map(json.loads, cli("show", "leaders", "--json", "--redis", redis_url).stdout.splitlines())
    assert [(row["leader"], row["handle"], row["seen"]) for row in rows] == [
        ("1", "Ada", True),
        ("typo", "typo", False),
    ]
    assert "never" in cli("show", "leaders", "--redis", redis_url).stdout


def test_an_error_that_quotes_a_record_is_one_harmless_line(cli):
    result = cli("convert", "-", input='{"a\\n\\u001b[2J": 1}\n', check=False)
    assert result.stderr.splitlines()[-1].startswith("Error: No record was usable")
    assert "\x1b" not in result.stderr
