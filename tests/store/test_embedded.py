import os
import stat
from pathlib import Path

import pytest

from stream_stance.errors import StanceError
from stream_stance.settings.base import Secret
from stream_stance.settings.store import StoreSettings
from stream_stance.store import Store, keys, open_store
from tests.builders import delete, feed, pipeline_for, quote, repost, weights


def alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_users_share_one_server_and_the_last_stops_it(tmp_path):
    settings = StoreSettings(state=tmp_path / ("long " * 30) / "state")
    with open_store(settings, create=True, exclusive=True) as first:
        pid = first.redis.info()["process_id"]
        feed(pipeline_for(first), repost("1", "fan", "ada"))
        with open_store(settings) as second:
            assert second.redis.info()["process_id"] == pid
        with pytest.raises(StanceError, match="in use"), open_store(settings, exclusive=True):
            pass
        assert alive(pid)
        assert first.redis.info()["tcp_port"] == 0
    assert not alive(pid)
    assert stat.S_IMODE(settings.state.stat().st_mode) == 0o700
    with open_store(settings) as again:
        assert weights(again) == {("fan", "ada"): (1, 0, 0, 0)}


def test_a_deleted_text_leaves_the_disk(tmp_path):
    with open_store(StoreSettings(state=tmp_path), create=True) as store:
        store.redis.config_set("rdbcompression", "no")
        pipeline = pipeline_for(store)
        feed(
            pipeline, quote("1", "fan", "ada", "no, regretted"), quote("2", "fan", "ada", "no, and I mean it")
        )
        feed(pipeline, delete("1"))
    on_disk = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"I mean it" in on_disk
    assert b"regretted" not in on_disk


def test_reading_makes_no_state(tmp_path):
    with pytest.raises(StanceError, match="no state"), open_store(StoreSettings(state=tmp_path / "typo")):
        pass
    assert list(tmp_path.iterdir()) == []


def test_a_newer_format_is_refused(store):
    store.redis.hset(keys.META, "format", keys.FORMAT + 1)
    with pytest.raises(StanceError, match="Upgrade"):
        Store(store.redis, "It")


def test_a_server_that_evicts_is_refused(store):
    store.redis.config_set("maxmemory", "1gb")
    store.redis.config_set("maxmemory-policy", "allkeys-lru")
    try:
        with pytest.raises(StanceError, match="noeviction"):
            Store(store.redis, "It")
    finally:
        store.redis.config_set("maxmemory", 0)
        store.redis.config_set("maxmemory-policy", "noeviction")


def test_an_error_never_shows_the_password(tmp_path):
    url = Secret(f"unix://user:hunter2@{tmp_path}/none?password=hunter2")
    with pytest.raises(StanceError, match="cannot be reached") as error, open_store(StoreSettings(redis=url)):
        pass
    assert "hunter2" not in str(error.value)


def test_a_server_whose_socket_is_gone_is_reported_and_not_waited_for(tmp_path, monkeypatch):
    with open_store(StoreSettings(state=tmp_path), create=True) as store:
        socket = Path(store.redis.get_connection_kwargs()["path"])
        moved = socket.rename(f"{socket}.moved")
        try:
            with monkeypatch.context() as patch:
                patch.setattr("stream_stance.store.embedded._SOCKET_SECONDS", 0)
                with pytest.raises(StanceError, match="socket"), open_store(StoreSettings(state=tmp_path)):
                    pass
        finally:
            moved.rename(socket)
