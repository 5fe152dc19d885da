from stream_stance.events import UNKNOWN, Account
from tests.builders import START, delete, moment
from tests.formats.story import ISO

_MILLISECONDS = str(START * 1_000)
_SNOWFLAKE = str((START * 1_000 - 1_288_834_974_657) << 22)
_STATUSES = {
    "user_delete": "deactivated",
    "user_undelete": "active",
    "user_protect": "protected",
    "user_unprotect": "active",
    "user_suspend": "suspended",
    "user_unsuspend": "active",
}

RECORDS = [
    {"delete": {"status": {"id": 1e1, "id_str": "10", "user_id_str": "1"}, "timestamp_ms": _MILLISECONDS}},
    {"delete": {"status": {"id_str": _SNOWFLAKE, "user_id": 1}}},
    {"limit": {"track": 12}},
    {"data": {"delete": {"tweet": {"id": "11", "author_id": "2"}, "quote_tweet_id": "5", "event_at": ISO}}},
    {"data": {"tweet_edit": {"tweet": {"id": "15"}, "edit_tweet_ids": ["14", "15"], "event_at": ISO}}},
    {"data": {"withheld": {"tweet": {"id": "15"}, "withheld_in_countries": ["XY"], "event_at": ISO}}},
    {"id": "12", "action": "delete", "created_at": ISO, "reason": "protected"},
    {"id": "13", "action": "scrub_geo", "created_at": ISO},
    {"id": "16", "action": "delete", "created_at": ISO, "reason": "scrub_geo"},
    {"user_protect": {"id": 3, "timestamp_ms": _MILLISECONDS}},
    *({"data": {kind: {"user": {"id": "3"}, "event_at": ISO}}} for kind in _STATUSES),
]
EVENTS = [
    delete("10", "1"),
    delete(_SNOWFLAKE, "1"),
    delete("11", "2"),
    delete("12", UNKNOWN),
    *(Account(author="3", time=moment(), status=status) for status in ("protected", *_STATUSES.values())),
]
