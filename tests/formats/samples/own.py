from stream_stance.events import Account, Claim, Gap, Stance
from tests.builders import delete, moment, post, quote, repost

_TIME = "2020-09-13T13:00:00Z"
_ANSWER = {"author": "fan", "ref_id": "p", "ref_author": "ada"}

RECORDS = [
    {
        "type": "post",
        "id": "p",
        "author": "ada",
        "time": _TIME,
        "text": '=1+1, "so"\r\n🙂',
        "replaces": ["n", "o"],
    },
    {"type": "repost", "id": 1307530654519832577, "time": 1_600_002_001_000, **_ANSWER},
    {"type": "Quote", "id": "q", "time": "2020-09-13 13:00", "text": " no", "stance": "AGAINST", **_ANSWER},
    {"type": "quote", "id": "r", "time": _TIME, "text": "", "stance": "", "ref_text": "'-1", **_ANSWER},
    {"type": "delete", "id": "007", "author": "fan", "time": "2020-09-13T15:00:00+02:00"},
    {"type": "claim", "id": "c", "author": "@bo", "text": "12"},
    {"type": "account", "author": "fan", "time": _TIME, "status": "suspended"},
    {"type": "gap", "time": _TIME, "until": "2020-09-13T14:00:00Z"},
]
EVENTS = [
    post("p", "ada", '=1+1, "so"\r\n🙂', replaces=("n", "o")),
    repost("1307530654519832577", "fan", "ada", at=1),
    quote("q", "fan", "ada", " no", ref_text=None, stance=Stance.AGAINST),
    quote("r", "fan", "ada", "", ref_text="'-1"),
    delete("007", "fan"),
    Claim(id="c", author="@bo", text="12"),
    Account(author="fan", time=moment(), status="suspended"),
    Gap(time=moment(), until=moment(3_600)),
]
