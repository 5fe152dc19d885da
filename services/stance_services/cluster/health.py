"""Whether a worker is getting anywhere, and the two pages that say so."""

import hmac
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from stream_stance.errors import StanceError
from stream_stance.settings.web import is_loopback


class Health:
    """Each duty must be found in order again and again. One that is not, for whatever reason, is stalled."""

    def __init__(self, stall: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._stall = stall
        self._clock = clock
        self._in_order: dict[str, float] = {}

    def in_order(self, duty: str) -> None:
        """It has made progress, or has nothing to do."""
        self._in_order[duty] = self._clock()

    def trouble(self, times: int = 1) -> str | None:
        """What has been stalled for `times` the time allowed, if anything."""
        for duty, when in list(self._in_order.items()):
            if (waited := self._clock() - when) > times * self._stall:
                return f"The {duty} role has work to do and has made no progress for {waited:.0f} s."
        return None


@contextmanager
def serving_health(health: Health, host: str, port: int, token: str | None) -> Iterator[str]:
    """Serves /healthz to anyone, and /metrics to the token's holders. Yields the address."""

    class Pages(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            given = self.headers.get("Authorization", "").encode("latin-1")
            if path == "/healthz":
                trouble = health.trouble()
                self._answer(503 if trouble else 200, f"{trouble or 'ok'}\n".encode())
            elif path != "/metrics":
                self._answer(404, b"There are /healthz and /metrics.\n")
            elif token and not hmac.compare_digest(given, f"Bearer {token}".encode()):
                self._answer(401, b"Send the token as Authorization: Bearer.\n")
            else:
                self._answer(200, generate_latest(), CONTENT_TYPE_LATEST)

        def _answer(self, status: int, body: bytes, kind: str = "text/plain; charset=utf-8") -> None:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        def handle_error(self, request: object, client_address: object) -> None:
            """A scraper that hangs up is not worth a traceback."""

    if not token and not is_loopback(host):
        raise StanceError(f"Listening on {host} needs a token. Set STANCE_WORKER_TOKEN.")
    try:
        server = Server((host, port), Pages)
    except OSError as error:
        raise StanceError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --worker-port, or 0."
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, name="health", daemon=True).start()
        try:
            yield f"http://{f'[{host}]' if ':' in host else host}:{server.server_port}"
        finally:
            server.shutdown()
