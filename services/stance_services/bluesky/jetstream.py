"""One unbroken stream of frames, from whichever Jetstream server is answering."""

import logging
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from itertools import cycle
from urllib.parse import urlencode, urlsplit

from websockets.exceptions import ConnectionClosed, InvalidStatus, InvalidURI, WebSocketException
from websockets.sync.client import connect
from websockets.uri import parse_uri

from stance_services.bluesky.api import asked_pause
from stream_stance.errors import StanceError, Unavailable
from stream_stance.formats.bluesky import POSTS, REPOSTS

log = logging.getLogger(__name__)

_VERSION_2 = "/xrpc/network.bsky.jetstream.subscribeEvents"
_BUFFERED_FRAMES = 20_000  # keeps the socket drained while the model works
_LARGEST_FRAME = 8 << 20  # a record is at most 1 MB before it is spelt as JSON
_GATHER_SECONDS = 0.5
_GATHER_FRAMES = 5_000
_LONGEST_PAUSE = 60


def subscription(server: str, since: float) -> str:
    """The address that replays from `since`.

    The cursor is a time, which any server understands; sequence numbers belong to one. No filter on kinds or
    sizes is set, as either would hide account removals, and none on DIDs, as that selects authors.
    """
    try:
        parse_uri(server)
    except (InvalidURI, ValueError):
        raise StanceError(f"A Jetstream address looks like wss://HOST, and {server!r} does not.") from None
    parts = urlsplit(server)
    path = parts.path.rstrip("/") or _VERSION_2
    collections = "wantedCollections" if path.endswith("/subscribe") else "collections"
    query = urlencode({collections: [POSTS, REPOSTS], "cursor": int(since * 1e6)}, doseq=True)
    return parts._replace(path=path, query=query).geturl()


def follow(
    servers: Sequence[str], since: Callable[[], float], silence: float, rounds: float = float("inf")
) -> Generator[list[bytes], None, None]:
    """Frames in small groups, at least once each. `since` says where to resume, and rises with progress.

    A server that makes no progress is left for the next. After `rounds` of all failing, raises `Unavailable`.
    """
    failures, turn = 0, cycle(servers)
    server = next(turn)
    while True:
        began, pause = since(), 0.0
        try:
            yield from _listen(subscription(server, began), silence)
        except InvalidStatus as error:
            problem, pause = f"answered {error.response.status_code}", asked_pause(error.response.headers)
        except (WebSocketException, OSError) as error:
            problem = f"was lost ({error})"
        else:
            problem = "fell silent"
        failures = 0 if since() > began else failures + 1
        if failures >= rounds * len(servers):
            raise Unavailable(f"No Jetstream server is answering. The last, {server}, {problem}.")
        log.warning("Jetstream at %s %s. Reconnecting.", server, problem)
        if failures:
            server = next(turn)
        time.sleep(pause or min(0.1 * 2 ** min(failures, 10), _LONGEST_PAUSE))


def _listen(address: str, silence: float) -> Iterator[list[bytes]]:
    with connect(
        address,
        compression=None,
        ping_interval=None,  # a server can answer pings and still send nothing
        close_timeout=1,
        max_size=_LARGEST_FRAME,
        max_queue=_BUFFERED_FRAMES,
    ) as socket:
        while True:
            try:
                frames = [socket.recv(silence, decode=False)]
            except TimeoutError:
                return
            deadline = time.monotonic() + _GATHER_SECONDS
            # A lost connection shows again at the next wait, once these frames are handed on.
            with suppress(TimeoutError, ConnectionClosed):
                while len(frames) < _GATHER_FRAMES and (left := deadline - time.monotonic()) > 0:
                    frames.append(socket.recv(left, decode=False))
            yield frames
