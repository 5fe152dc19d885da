"""A sample of one leader's recent past: enough to place it in a community at once."""

import logging
from collections.abc import Iterator
from heapq import nlargest

from stance_services.bluesky.api import PER_PAGE, Api, Refused
from stream_stance.events import Event
from stream_stance.formats.bluesky import repost_event, stand_in_uri
from stream_stance.formats.bluesky_views import PostView

log = logging.getLogger(__name__)

_FEED_ITEMS = 2 * PER_PAGE
_REPOSTERS = 2 * PER_PAGE
_QUOTES = PER_PAGE


def recent_events(api: Api, did: str, since: float, posts: int) -> list[Event]:
    """Its posts since then, with reposts of the `posts` most reposted and quotes of the `posts` most quoted.

    The API says who reposted but not when, so those reposts take their post's time, and a stand-in id.
    """
    try:
        own = list(_own_posts(api, did, since))
    except Refused as error:
        log.warning("No backfill for the leader %s. %s", did, error)
        return []
    events = [view.event() for view in own]
    try:
        for view in nlargest(
            posts, (view for view in own if view.repost_count), lambda view: view.repost_count
        ):
            events += (
                repost_event(stand_in_uri(profile.did, view.uri), view.time(), view.uri)
                for profile in api.reposters(view.uri, _REPOSTERS)
            )
        for view in nlargest(
            posts, (view for view in own if view.quote_count), lambda view: view.quote_count
        ):
            events += (quote.event() for quote in api.quotes(view.uri, _QUOTES))
    except Refused as error:
        log.warning("Only part of the backfill for the leader %s. %s", did, error)
    return events


def _own_posts(api: Api, did: str, since: float) -> Iterator[PostView]:
    for item in api.feed(did, _FEED_ITEMS):
        if item.reason is None:
            if item.post.time().timestamp() < since:
                return
            yield item.post
