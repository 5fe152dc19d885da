from tests.formats.samples.x_v2_pages import EDIT, ORPHAN, POST, QUOTE, REPOST
from tests.formats.story import ALL, HANDLES


def _flat(tweet, *parents):
    known = {parent["id"]: _flat(parent) for parent in parents}
    references = [one | known.get(one["id"], {}) for one in tweet["referenced_tweets"] or []]
    author = {"id": tweet["author_id"], "username": HANDLES[tweet["author_id"]]}
    return tweet | {"author": author, "referenced_tweets": references, "__twarc": {}}


RECORDS = [_flat(POST), _flat(QUOTE, POST), _flat(REPOST, QUOTE), _flat(ORPHAN), _flat(EDIT)]
EVENTS = ALL
