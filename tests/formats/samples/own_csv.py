from stream_stance.events import Stance
from tests.builders import delete, post, quote, repost

TABLE = [
    ["type", "id", "author", "time", "text", "ref_id", "ref_author", "stance", "replaces"],
    ["post", "p", "ada", "2020-09-13T13:00:00Z", 'Perché; "no",\n\tok', "", "", "", "o"],
    ["Repost", '="1307530654519832577"', " fan ", "13/09/2020 13:00", "", "p", "ada", "", ""],
    ["quote", "q", "fan", "Sep 13, 2020 1:00 PM", "NA", "p", "ada", "Favor", "NA"],
    ["delete", "q", "fan", "1600002000", "", "", "", "", ""],
]
EVENTS = [
    post("p", "ada", 'Perché; "no",\n\tok', replaces="o"),
    repost("1307530654519832577", "fan", "ada"),
    quote("q", "fan", "ada", "NA", ref_text=None, stance=Stance.FAVOR),
    delete("q", "fan"),
]
