"""Who may ask: the checks that every request passes, and the headers that every reply carries.

Without a token the server is on loopback, and answers only to loopback names, so that a site which points its
own name at this machine learns nothing. With a token any name will do, since such a site has no credentials.
"""

import hmac
from collections.abc import Callable
from urllib.parse import quote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stream_stance.settings.web import is_loopback
from stream_stance.times import DAY

COOKIE = "stance_session"
SESSION_SECONDS = 30 * DAY

_MAX_BODY = 32_768
_OPEN = ("/login", "/static/")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def same_secret(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def session(token: str, expiry: int | str) -> str:
    """A cookie's value. It does not reveal the token, and a new token ends every session."""
    return f"{expiry}.{hmac.new(token.encode(), f'session {expiry}'.encode(), 'sha256').hexdigest()}"


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, clock: Callable[[], float]) -> None:
        self._app = app
        self._token = token
        self._clock = clock

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(Request(scope)) or self._app)(scope, receive, send_guarded)

    def _refusal(self, request: Request) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        if path == "/healthz":
            return None
        host, reads = headers.get("host", "").lower(), request.method in ("GET", "HEAD")
        if not self._token and not _names_loopback(host):
            return _error(403, "This server answers only as localhost. To use another name, set a token.")
        foreign = headers.get("origin", f"://{host}").lower().partition("://")[2] != host
        from_link = reads and headers.get("sec-fetch-dest") == "document"
        if foreign or (headers.get("sec-fetch-site") in ("cross-site", "same-site") and not from_link):
            return _error(403, "Other sites may not use this server. A proxy must pass the Host header on.")
        if self._token and not path.startswith(_OPEN) and not self._admitted(request, self._token):
            if reads and "text/html" in headers.get("accept", ""):
                wanted = f"{quote(path)}?{request.scope['query_string'].decode('latin-1')}".removesuffix("?")
                return RedirectResponse(f"/login?next={quote(wanted, safe='')}", 303)
            refusal = _error(401, "Send the token as `Authorization: Bearer TOKEN`.")
            refusal.headers["WWW-Authenticate"] = "Bearer"
            return refusal
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > _MAX_BODY:
            return _error(413, f"A request must state its length, and hold at most {_MAX_BODY:,} bytes.")
        return None

    def _admitted(self, request: Request, token: str) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return same_secret(given.strip(), token)
        cookie = request.cookies.get(COOKIE, "")
        expiry = cookie.partition(".")[0]
        return same_secret(cookie, session(token, expiry)) and self._clock() < int(expiry)


def _names_loopback(host: str) -> bool:
    try:
        return "@" not in host and is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False


def _error(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)
