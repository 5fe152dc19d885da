"""Fetches the texts that quotes answer, since a quote carries only a pointer."""

import logging
import re
from collections.abc import Iterable, Set
from datetime import datetime

from stance_services.bluesky.api import PER_LOOKUP, Api, Refused
from stream_stance.errors import Unavailable
from stream_stance.events import Claim, Event, Post, Quote
from stream_stance.times import HOUR

log = logging.getLogger(__name__)

_LOOKUPS_A_BATCH = 4
_POST_URI = re.compile(r"at://[^/]+/[^/]+/(?!\.\.?$)[A-Za-z0-9._:~-]{1,512}")


class ClaimFetcher:
    """Holds no text: the store does. It remembers for an hour which posts the store has been given."""

    def __init__(self, api: Api, leaders: Set[str], awaited: Iterable[str]) -> None:
        self.awaited = dict.fromkeys(awaited)
        self._api = api
        self._leaders = leaders
        self._given: set[str] = set()
        self._hour = 0

    def claims_for(self, events: Iterable[Event], now: datetime) -> list[Event]:
        """Claims that these events, or earlier ones, lack. What cannot be had now stays in `awaited`."""
        if (hour := int(now.timestamp()) // HOUR) != self._hour:
            self._hour, self._given = hour, set()
        for event in events:
            if isinstance(event, Post | Quote) and event.author in self._leaders:
                self._given.add(event.id)
            if (
                isinstance(event, Quote)
                and event.ref_author in self._leaders
                and event.ref_id not in self._given
            ):
                self.awaited[event.ref_id] = None
        claims: list[Event] = []
        for _ in range(_LOOKUPS_A_BATCH):
            uris = list(self.awaited)[:PER_LOOKUP]
            try:
                # Anyone can quote a malformed URI, and one would make the API refuse them all.
                views = self._api.posts([uri for uri in uris if _POST_URI.fullmatch(uri)])
            except Unavailable:
                break
            except Refused as error:
                log.warning("%s", error)
                views = []
            claims += (
                Claim(id=view.uri, author=view.author.did, text=view.record.text, time=now) for view in views
            )
            self._given.update(uris)
            self.awaited = dict.fromkeys(list(self.awaited)[PER_LOOKUP:])
        return claims
