"""Turns handles, or a Bluesky list, into leaders keyed by DID. A handle can change hands; a DID cannot."""

import logging
import re
from collections.abc import Sequence

from msgspec.structs import replace

from stance_services.bluesky.api import PER_PAGE, Api
from stream_stance.errors import StanceError
from stream_stance.formats.bluesky_views import Profile
from stream_stance.roster import MAX_LEADERS, Leader

log = logging.getLogger(__name__)

_HANDLE = re.compile(r"([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z]([a-z0-9-]{0,61}[a-z0-9])?")
_LIST = re.compile(
    r"(?:https?://[^/]+/profile/|at://)([^/]+)/(?:lists|app\.bsky\.graph\.list)/([\w.:~-]+)/?(\?.*)?"
)


def resolve(api: Api, leaders: Sequence[Leader]) -> list[Leader]:
    """The same leaders under their DIDs. One that cannot be found is reported, and left as it is."""
    handles = {leader.id: leader.id.removeprefix("@").lower() for leader in leaders if not is_did(leader.id)}
    # One malformed handle would make the API refuse the 24 sent with it.
    found = {
        one.handle: one for one in api.profiles([one for one in handles.values() if _HANDLE.fullmatch(one)])
    }
    if unknown := [name for name, handle in handles.items() if handle not in found]:
        message = f"Bluesky knows no account by {', '.join(map(repr, unknown[:10]))}" + "..." * (
            len(unknown) > 10
        )
        if len(unknown) == len(leaders):
            raise StanceError(f"{message}. Give whole handles, such as name.bsky.social, or DIDs.")
        log.warning("%s. If a handle has changed, give the new one or the DID.", message)
    return [
        _leader(profile, leader) if (profile := found.get(handles.get(leader.id, ""))) else leader
        for leader in leaders
    ]


def list_members(api: Api, address: str) -> list[Leader]:
    if not (match := _LIST.fullmatch(address.strip())):
        raise StanceError(
            f"{address!r} is not a Bluesky list, such as https://bsky.app/profile/NAME/lists/KEY."
        )
    [owner] = resolve(api, [Leader(match[1])])
    members = api.members(f"at://{owner.id}/app.bsky.graph.list/{match[2]}", MAX_LEADERS + PER_PAGE)
    if not members:
        raise StanceError(f"The Bluesky list {address} has no members.")
    return [_leader(profile, Leader(profile.did)) for profile in members]


def is_did(account: str) -> bool:
    return account.startswith("did:")


def _leader(profile: Profile, row: Leader) -> Leader:
    return replace(
        row, id=profile.did, handle=profile.valid_handle or "", name=row.name or profile.display_name or ""
    )
