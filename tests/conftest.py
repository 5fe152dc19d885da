import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from stream_stance.store import Store
from stream_stance.store.connection import scratch_store

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests' models are tiny, and more threads only spin

COMMAND = [str(Path(sys.executable).parent / "stream-stance")]


@pytest.fixture(scope="session")
def server():
    with scratch_store() as store:
        yield store


@pytest.fixture
def new_store(server):
    """Call it to empty the real server and get a store on it."""

    def new():
        server.redis.flushall()
        return Store(server.redis, "The test store")

    return new


@pytest.fixture
def store(new_store):
    return new_store()


@pytest.fixture
def redis_url(store):
    """The address of `store`, for `--redis`."""
    return f"unix://{store.redis.get_connection_kwargs()['path']}"


@pytest.fixture
def cli(tmp_path):
    """Runs the installed command in `tmp_path`. Unless `check=False`, it must succeed."""

    def run(*arguments, check=True, **options):
        result = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=600,
            **options,
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert not check or result.returncode == 0, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def shared_data():
    """The public corpora, which are not part of the repository."""
    if not (folder := os.environ.get("STANCE_DATA")):
        pytest.skip("STANCE_DATA does not name the public corpora")
    return Path(folder).resolve()
