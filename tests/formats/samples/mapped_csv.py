from stream_stance.settings.inputs import InputSettings
from tests.builders import post, quote, repost

SETTINGS = InputSettings(
    columns=(
        "id=Tweet ID,handle=user, time=Date",
        "repost_id=rt repost_handle=rt_user quote_id=qt quote_handle=qt_user",
    )
)
TABLE = [
    ["Tweet ID", "User", "Date", "Text", "rt", "rt_user", "qt", "qt_user"],
    ["p", "@Ada", "2020-09-13 13:00", "a claim", "", "", "NA", "NA"],
    ["q", "Bo", "2020-09-13 13:00", "yes", "", "", "p", "ADA"],
    ["r", "fan", "2020-09-13 13:00", "yes", "q", "Bo", "p", "ADA"],
]
EVENTS = [post("p", "ada"), quote("q", "bo", "ada", ref_text=None), repost("r", "fan", "bo", ref_id="q")]
