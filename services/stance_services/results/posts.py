"""Leaders' posts as they are shown, and links to posts on their platforms."""

import re
from collections.abc import Sequence

from msgspec import Struct

from stance_services.results.polarization import Sides
from stance_services.results.snapshot import LeaderRef, Snapshot
from stream_stance.store.quotes import find_quotes, read_claims
from stream_stance.times import DAY

_BLUESKY = re.compile(r"at://([\w:.%-]+)/app\.bsky\.feed\.post/([\w~-]+)", re.ASCII)
_X_ID = re.compile(r"[0-9]{15,19}")
_X_EPOCH_MS = 1_288_834_974_657


class Post(Struct, frozen=True):
    """A leader's post. `text` is null if it is unknown, deleted or hidden."""

    leader: LeaderRef | None
    text: str | None
    link: str | None
    quotes: Sides


def describe_posts(snapshot: Snapshot, posts: Sequence[tuple[int, Sides, tuple[int, int]]]) -> list[Post]:
    """Each is given as its claim, its counts, and the (time, key) of one of its quotes."""
    texts = read_claims(snapshot.store, [claim for claim, _, _ in posts])
    quotes = {quote.claim: quote for quote in find_quotes(snapshot.store, [place for _, _, place in posts])}
    described = []
    for claim, sides, _ in posts:
        quote, text = quotes.get(claim), texts.get(claim)
        link = link_to(quote.ref_id, quote.id, quote.time) if quote and text else None
        described.append(Post(snapshot.leader(quote.leader) if quote else None, text, link, sides))
    return described


def link_to(post_id: str, quote_id: str, quote_time: int) -> str | None:
    """The address of a Bluesky or X post. A number is X's only if the quote's id encodes the quote's time."""
    if found := _BLUESKY.fullmatch(post_id):
        return f"https://bsky.app/profile/{found[1]}/post/{found[2]}"
    if _X_ID.fullmatch(post_id) and _X_ID.fullmatch(quote_id):
        made = ((int(quote_id) >> 22) + _X_EPOCH_MS) / 1_000
        return f"https://x.com/i/status/{post_id}" if abs(made - quote_time) < DAY else None
    return None
