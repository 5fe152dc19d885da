from tests.formats import story
from tests.formats.story import CUT, ESCAPED, HANDLES, ISO, LINK


def tweet(id, author, text, **more):
    references = [{"type": kind, "id": more.pop(kind)} for kind in ("quoted", "retweeted") if kind in more]
    fields = {"id": id, "author_id": author, "created_at": ISO, "text": text, "edit_history_tweet_ids": [id]}
    return fields | {"referenced_tweets": references or None} | more


def page(data, *included):
    users = [{"id": id, "username": handle} for id, handle in HANDLES.items()]
    return {"data": data, "includes": {"tweets": list(included), "users": users}, "meta": {}}


POST = tweet("10", "1", CUT, note_tweet={"text": ESCAPED})
QUOTE = tweet("11", "2", "No.", quoted="10")
REPOST = tweet("12", "3", "RT @Bo: N…", quoted="10", retweeted="11")
ORPHAN = tweet("13", "3", "Gone", quoted="99", entities={"urls": [{"expanded_url": LINK}]})
EDIT = tweet("16", "1", "Third try", edit_history_tweet_ids=["14", "15", "16"])

RECORDS = [
    page([POST, QUOTE], POST),
    {"errors": [{"title": "operational-disconnect"}]},
    page([REPOST, ORPHAN], QUOTE) | {"errors": [{"resource_id": "99", "title": "Not Found Error"}]},
    page(EDIT) | {"matching_rules": [{"id": "1"}]},
    {"meta": {"result_count": 0}},
]
EVENTS = story.ALL
