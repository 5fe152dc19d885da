"""One simulated week with each kind of alert, in which every name and text is hostile markup."""

from contextlib import ExitStack

import httpx
import pytest

from stance_services.web.server import serving
from stream_stance.settings.web import WebSettings
from stream_stance.store import Store, scratch_store
from tests.services.web.week import fill


@pytest.fixture(scope="session")
def saved_week():
    with scratch_store() as store:
        fill(store)
        names = store.redis.keys()
        with store.redis.pipeline(transaction=False) as pipe:
            for name in names:
                pipe.dump(name)
            return dict(zip(names, pipe.execute(), strict=True))


@pytest.fixture(scope="session")
def unchanging(saved_week):
    """The week, for tests that only read."""
    with scratch_store() as store:
        yield restore(store, saved_week)


@pytest.fixture(scope="session")
def site(unchanging):
    with serving(unchanging, WebSettings(port=0)) as address, client_of(address) as client:
        yield client


@pytest.fixture
def week(store, saved_week):
    """A copy of the week that a test may change."""
    return restore(store, saved_week)


@pytest.fixture
def serve():
    """Call it with a store to get a client of a real server on loopback."""
    with ExitStack() as stack:

        def start(store, **settings):
            address = stack.enter_context(serving(store, WebSettings(port=0, **settings)))
            return stack.enter_context(client_of(address))

        yield start


def client_of(address):
    limits = httpx.Limits(keepalive_expiry=1)  # before the server closes an idle connection
    return httpx.Client(base_url=address, trust_env=False, timeout=120, limits=limits)


def restore(store, saved):
    with store.redis.pipeline(transaction=False) as pipe:
        for name, value in saved.items():
            pipe.restore(name, 0, value, replace=True)
        pipe.execute()
    return Store(store.redis, store.where)
