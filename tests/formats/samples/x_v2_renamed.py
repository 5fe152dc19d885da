import json

from tests.formats.samples import x_v2_pages

RECORDS = json.loads(json.dumps(x_v2_pages.RECORDS).replace("_tweet", "_post").replace('"tweets"', '"posts"'))
EVENTS = x_v2_pages.EVENTS
