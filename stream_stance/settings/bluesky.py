"""Following Bluesky."""

from typing import Annotated

from msgspec import Meta

from stream_stance.settings.base import Duration, Settings
from stream_stance.times import DAY


class BlueskySettings(Settings, frozen=True):
    bluesky_list: Annotated[
        str | None, Meta(description="A Bluesky list, by its web address or at:// URI, whose members lead.")
    ] = None
    backfill: Annotated[
        Duration,
        Meta(description="How far back to fetch a new leader's posts from Bluesky; 0s for not at all."),
    ] = Duration(14 * DAY)
    backfill_posts: Annotated[
        int,
        Meta(ge=0, le=100, description="How many of each leader's posts to fetch reposts and quotes for."),
    ] = 5
    jetstream: Annotated[
        tuple[str, ...],
        Meta(
            min_length=1,
            description="Jetstream servers, tried in turn. A path of /subscribe means version 1.",
        ),
    ] = (
        "wss://jetstream.us-east.bsky.network",
        "wss://jetstream.us-west.bsky.network",
        "wss://jetstream1.us-east.bsky.network/subscribe",
        "wss://jetstream2.us-west.bsky.network/subscribe",
    )
    jetstream_silence: Annotated[
        Duration, Meta(description="How long a Jetstream server may send nothing before the next is tried.")
    ] = Duration(30)
    bluesky_api: Annotated[str, Meta(description="Where handles, lists and posts are looked up.")] = (
        "https://public.api.bsky.app"
    )
