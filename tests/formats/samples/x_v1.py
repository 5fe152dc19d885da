from tests.formats.story import ALL, CUT, ESCAPED, HANDLES, LINK, WORDY


def status(id, author, text, **more):
    user = {"id": int(author), "id_str": author, "screen_name": HANDLES[author]}
    return {"id": float(id), "id_str": id, "user": user, "created_at": WORDY, "text": text, **more}


_POST = status("10", "1", CUT, extended_tweet={"full_text": ESCAPED}, is_quote_status=False)
_QUOTING = {"is_quote_status": True, "quoted_status_id_str": "10", "quoted_status": _POST}
_QUOTE = status("11", "2", "No.", **_QUOTING)

RECORDS = [
    _POST,
    {"statuses": [_QUOTE], "search_metadata": {}},
    status("12", "3", "RT @Bo: N…", retweeted_status=_QUOTE, **_QUOTING),
    status("13", "3", "Gone", quoted_status_id_str="99", quoted_status_permalink={"expanded": LINK}),
    status("16", "1", None, full_text="Third try", edit_history={"edit_tweet_ids": ["14", "15", "16"]}),
]
EVENTS = ALL
