from tests.formats.story import ALL, CUT, ESCAPED, HANDLES, LINK, WORDY


def web_post(id, author, text, names_in="legacy", legacy=None, **more):
    user = {"rest_id": author, names_in: {"screen_name": HANDLES[author]}}
    fields = {"id_str": id, "user_id_str": author, "created_at": WORDY, "full_text": text, **(legacy or {})}
    return {"id": 1.7e18, "rest_id": id, "core": {"user_results": {"result": user}}, "legacy": fields, **more}


_POST = web_post("10", "1", CUT, note_tweet={"note_tweet_results": {"result": {"text": ESCAPED}}})
_QUOTE = web_post("11", "2", "No.", "core", quoted_status_result={"result": {"tweet": _POST}})
_REPOSTING = {"retweeted_status_result": {"result": _QUOTE}, "quoted_status_id_str": "10"}
_QUOTING = {"quoted_status_id_str": "99", "quoted_status_permalink": {"expanded": LINK}}

POSTS = [
    _POST,
    _QUOTE,
    web_post("12", "3", "RT @Bo: N…", legacy=_REPOSTING),
    web_post("13", "3", "Gone", legacy=_QUOTING, quoted_status_result={"result": {"tombstone": {}}}),
    web_post(
        "16", "1", "Third try", edit_control={"edit_control_initial": {"edit_tweet_ids": ["14", "15", "16"]}}
    ),
]
RECORDS = [{"item_id": post["rest_id"], "source_platform": "twitter.com", "data": post} for post in POSTS]
EVENTS = ALL
