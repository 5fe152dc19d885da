from tests.formats.samples.zeeschuimer import POSTS
from tests.formats.story import ALL, ESCAPED, WORDY

_ADAPTIVE = {
    "type": "adaptive",
    "user": {"screen_name": "Ada"},
    "legacy": {"id_str": "10", "user_id_str": "1", "created_at": WORDY, "full_text": ESCAPED},
}

RECORDS = [post | {"__import_meta": {"source_platform": "twitter.com"}} for post in (_ADAPTIVE, *POSTS[1:])]
EVENTS = ALL
