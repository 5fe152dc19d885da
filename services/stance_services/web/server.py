"""Serves the pages, the API and `/metrics` beside other work."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from stance_services.web.app import make_app
from stream_stance.errors import StanceError
from stream_stance.settings.web import WebSettings
from stream_stance.store import Store

_GRACE_SECONDS = 2
_EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@contextmanager
def serving(store: Store, settings: WebSettings) -> Iterator[str]:
    """Listen, in a thread, until the block ends. Yields the address of the first page, without a slash."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        reason = str(error.strerror or error).partition(" (while")[0]
        raise StanceError(
            f"Cannot listen on {settings.host} port {settings.port}: {reason}. Set --port or --host."
        ) from None
    # Connections inherit it. Without it a reply's body waits 40 ms for the acknowledgement of its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        make_app(store, settings.token),
        log_config=None,
        log_level="error",
        access_log=False,  # addresses hold what analysts search for
        server_header=False,
        proxy_headers=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="web", daemon=True)
    with listener:
        thread.start()
        host = _EVERYWHERE.get(settings.host, settings.host)
        try:
            yield f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
