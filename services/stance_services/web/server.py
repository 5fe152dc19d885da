"""Serves `/metrics` beside other work."""

from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import REGISTRY, start_http_server

from stream_stance.errors import StanceError
from stream_stance.metrics import StoreCollector
from stream_stance.settings.web import WebSettings
from stream_stance.store import Store


@contextmanager
def serving(store: Store, settings: WebSettings) -> Iterator[str]:
    """Listen on loopback, in a thread, until the block ends. Yields the address."""
    try:
        server, _ = start_http_server(settings.port, "127.0.0.1")
    except OSError as error:
        raise StanceError(f"Cannot listen on port {settings.port}: {error.strerror}. Set --port.") from None
    REGISTRY.register(collector := StoreCollector(store))
    try:
        yield f"http://127.0.0.1:{server.server_port}/metrics"
    finally:
        server.shutdown()
        server.server_close()
        REGISTRY.unregister(collector)
