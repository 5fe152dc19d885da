from msgspec.structs import replace

from tests.formats import story
from tests.formats.story import ESCAPED, ISO, LINK

TABLE = [
    [
        *("id", "author_id", "author.username", "created_at", "text", "edit_history_tweet_ids"),
        *("referenced_tweets.retweeted.id", "retweeted_user_id", "retweeted_username"),
        *("referenced_tweets.quoted.id", "quoted_user_id", "quoted_username", "entities.urls"),
    ],
    ["10", "1", "Ada", ISO, ESCAPED, '["10"]', "", "", "", "", "", "", ""],
    ["11", "2", "Bo", ISO, "No.", "", "", "", "", "10", "1", "Ada", ""],
    ["12", "3", "fan", ISO, "No.", "", "11", "2", "Bo", "10", "1", "Ada", ""],
    ["13", "3", "fan", ISO, "Gone", "", "", "", "", "99", "", "", f'[{{"expanded_url": "{LINK}"}}]'],
    ["16", "1", "Ada", ISO, "Third\\ntry", '["14", "15", "16"]', "", "", "", "", "", "", ""],
]
EVENTS = [
    story.POST,
    replace(story.QUOTE, ref_text=None),
    replace(story.QUOTE_AS_CONTEXT, time=None),
    story.REPOST_OF_QUOTE,
    story.QUOTE_OF_DELETED,
    replace(story.EDIT, text="Third\ntry"),
]
