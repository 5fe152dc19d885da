from pathlib import Path

import pytest

from stream_stance.errors import StanceError
from stream_stance.settings.inputs import InputSettings
from stream_stance.settings.loading import Sources, groups
from stream_stance.settings.sources import LiveSettings
from stream_stance.settings.store import StoreSettings


def toml(tmp_path, text):
    path = tmp_path / "stance.toml"
    path.write_text(text, encoding="utf-8")
    return path


def test_a_flag_beats_the_environment_which_beats_the_file(tmp_path):
    file = toml(tmp_path, '\ufefflateness = "1m"\r\n')
    assert Sources({}, file).load(LiveSettings, {}).lateness == 60
    sources = Sources({"STANCE_LATENESS": "2h"}, file)
    assert sources.load(LiveSettings, {"lateness": None}).lateness == 7_200
    assert sources.load(LiveSettings, {"lateness": "0s"}).lateness == 0


def test_a_secret_can_come_from_a_file_and_is_not_printed(tmp_path):
    (tmp_path / "password").write_text("hunter2\n")
    settings = Sources({"STANCE_REDIS_PASSWORD_FILE": str(tmp_path / "password")}).load(StoreSettings, {})
    assert settings.redis_password == "hunter2"
    assert "hunter2" not in repr(settings)


def test_a_misspelt_name_is_refused_with_a_suggestion(tmp_path):
    with pytest.raises(StanceError, match="Did you mean 'lateness'"):
        Sources({}, toml(tmp_path, 'latenes = "1m"'))
    with pytest.raises(StanceError, match="Did you mean STANCE_REDIS"):
        Sources({"STANCE_REDDIS": "x"})


def test_other_programs_variables_are_left_alone():
    environ = {"STANCE_DATA": "x", "STANCE_SERVICE_HOST": "x", "STANCE_STATE": "here"}
    assert Sources(environ).load(StoreSettings, {}).state == Path("here")


def test_a_duration_needs_its_unit():
    with pytest.raises(StanceError, match=r"'lateness'.*such as 90s"):
        Sources({}).load(LiveSettings, {"lateness": "5"})


def test_no_name_is_defined_twice():
    names = [name for group in groups() for name in group.__struct_fields__]
    assert len(names) == len(set(names))


def test_a_choice_may_be_in_any_case_and_a_wrong_one_lists_the_rest():
    assert Sources({}).load(InputSettings, {"date_order": "DMY"}).date_order == "dmy"
    with pytest.raises(StanceError, match="'ymd' is not one of dmy, mdy"):
        Sources({}).load(InputSettings, {"date_order": "ymd"})
