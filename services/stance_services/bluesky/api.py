"""The few calls that we make to Bluesky's public API, which needs no key."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

import httpx
import msgspec

from stream_stance.errors import StanceError, Unavailable
from stream_stance.formats.bluesky_views import FeedItem, PostView, Profile

log = logging.getLogger(__name__)

T = TypeVar("T")

PER_LOOKUP = 25  # the most that getPosts and getProfiles take
PER_PAGE = 100

_SECONDS_APART = 0.125  # 2,400 calls in five minutes, under the 3,000 allowed
_LONGEST_PAUSE = 300.0
_PASSING = httpx.codes.REQUEST_TIMEOUT, httpx.codes.TOO_MANY_REQUESTS


class Refused(StanceError):
    """Asking again will not help: the account, list or post is not there."""


class _Member(msgspec.Struct):
    subject: Profile


def asked_pause(headers: Mapping[str, str]) -> float:
    """The seconds that a server wants us to stay away, by either header in use; 0 if it does not say."""
    if (after := headers.get("retry-after", "")).isdecimal():
        return min(int(after), _LONGEST_PAUSE)
    if (reset := headers.get("ratelimit-reset", "")).isdecimal():
        return min(max(int(reset) - time.time(), 0), _LONGEST_PAUSE)
    return 0


class Api:
    """Paces its calls, and waits out a 429 or an outage for up to `patience` seconds before `Unavailable`."""

    def __init__(self, address: str, patience: float) -> None:
        self._address = address.rstrip("/")
        self._patience = patience
        self._client = httpx.Client(timeout=10, headers={"User-Agent": "stream-stance"})
        self._next_call = 0.0
        self._failures = 0

    def close(self) -> None:
        self._client.close()

    def profiles(self, actors: Sequence[str]) -> list[Profile]:
        """Those that exist, of some handles or DIDs."""
        return list(self._look_up("app.bsky.actor.getProfiles", "actors", actors, "profiles", Profile))

    def posts(self, uris: Sequence[str]) -> list[PostView]:
        """Those that still exist."""
        return list(self._look_up("app.bsky.feed.getPosts", "uris", uris, "posts", PostView))

    def members(self, list_uri: str, most: int) -> list[Profile]:
        return [
            one.subject
            for one in self._pages("app.bsky.graph.getList", "items", _Member, most, list=list_uri)
        ]

    def feed(self, did: str, most: int) -> Iterator[FeedItem]:
        """An account's posts and reposts, newest first."""
        return self._pages(
            "app.bsky.feed.getAuthorFeed", "feed", FeedItem, most, actor=did, filter="posts_no_replies"
        )

    def reposters(self, uri: str, most: int) -> Iterator[Profile]:
        return self._pages("app.bsky.feed.getRepostedBy", "repostedBy", Profile, most, uri=uri)

    def quotes(self, uri: str, most: int) -> Iterator[PostView]:
        return self._pages("app.bsky.feed.getQuotes", "posts", PostView, most, uri=uri)

    def _look_up(
        self, method: str, name: str, values: Sequence[str], field: str, kind: type[T]
    ) -> Iterator[T]:
        for first in range(0, len(values), PER_LOOKUP):
            yield from _items(self._call(method, {name: values[first : first + PER_LOOKUP]}), field, kind)

    def _pages(self, method: str, field: str, kind: type[T], most: int, **query: str) -> Iterator[T]:
        """A page may be short or empty and still not be the last, so only a missing cursor ends it."""
        for _ in range(0, most, PER_PAGE):
            page = self._call(method, query | {"limit": PER_PAGE})
            yield from _items(page, field, kind)
            if not page.get("cursor"):
                return
            query["cursor"] = page["cursor"]

    def _call(self, method: str, query: Mapping[str, Any]) -> dict[str, Any]:
        deadline, problem = time.monotonic() + self._patience + _SECONDS_APART, "asked us to wait"
        while self._next_call <= deadline:
            time.sleep(max(self._next_call - time.monotonic(), 0))
            self._next_call, pause = time.monotonic() + _SECONDS_APART, 0.0
            try:
                reply = self._client.get(f"{self._address}/xrpc/{method}", params=query)
                if reply.is_success:
                    page = dict(reply.json())
                    self._failures = 0
                    return page
                if reply.status_code < 500 and reply.status_code not in _PASSING:
                    raise Refused(
                        f"{self._address} refused {method}: {reply.status_code} {reply.text[:200]!r}"
                    )
                problem, pause = f"answered {reply.status_code}", asked_pause(reply.headers)
            except httpx.InvalidURL as error:
                raise StanceError(f"Setting 'bluesky_api' is not a web address: {error}.") from None
            except (httpx.HTTPError, ValueError, TypeError) as error:
                problem = f"cannot be reached ({error})"
            self._failures += 1
            self._next_call = time.monotonic() + (pause or min(0.25 * 2 ** min(self._failures, 8), 60))
            log.warning("Bluesky's API %s.", problem)
        raise Unavailable(f"Bluesky's API at {self._address} {problem}.")


def _items(page: Mapping[str, Any], field: str, kind: type[T]) -> Iterator[T]:
    """Anyone can post a malformed record, so one bad item costs only itself."""
    for item in page.get(field) or ():
        try:
            yield msgspec.convert(item, kind)
        except msgspec.ValidationError as error:
            log.warning("Skipped one of Bluesky's %s: %s", field, error)
