import pytest

from stream_stance.errors import StanceError
from stream_stance.roster import Leader, Roster, read_roster

ID = "1307530654519832577"


def roster(tmp_path, text, encoding="utf-8"):
    (tmp_path / "roster.csv").write_bytes(text.encode(encoding))
    return read_roster(tmp_path / "roster.csv")


@pytest.mark.parametrize(
    "text",
    [
        f"id,name,kind,party\n{ID},Nicolò Rossi,news,PD\n",
        f"\ufeffsep=;\r\nLeaders\r\n\r\n ID ;Name;KIND;Party;\r\n;\r\n'{ID};Nicolò\xa0Rossi ;News;PD;\r\n",
        f'party\tkind\tname\tUser ID\rPD\tnews\t"Nicolò Rossi"\thttps://x.com/i/user/{ID}',
        f'```csv\nid, name, kind, party\n="{ID}", Nicolò Rossi, news., PD\n{ID},again,,\n```\n',
    ],
)
def test_a_roster_as_people_save_it(tmp_path, text):
    assert roster(tmp_path, text) == [Leader(ID, "Nicolò Rossi", kind="news", extra={"party": "PD"})]


def test_handles_in_any_spelling(tmp_path):
    text = "Username\n@Ada\nBo\nhttps://twitter.com/Cy?lang=it\nbsky.app/profile/di.example/\nada\n"
    assert [(one.id, one.handle) for one in roster(tmp_path, text)] == [
        (name, name) for name in ("Ada", "Bo", "Cy", "di.example")
    ]
    assert roster(tmp_path, "id,handle\n1,@Ada\n,Bo\n") == [
        Leader("1", handle="Ada"),
        Leader("Bo", handle="Bo"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id\nada\n1.30753E+18\n", r"line 3: `id` is 1.30753E\+18: a spreadsheet"),
        ("id;name\n1,30753E+18;x\n", "line 2.*spreadsheet"),
        ("id\n4203239195.0\n", "line 2.*spreadsheet"),
        ("id\n12\n1307530654519830000\n1440716895355760000\n", "line 3.*ends in zeros"),
        ("id,name,ID\n1,a,2\n", "two columns named 'id'"),
        ("name,party\nAda,PD\n", "no 'id' column. Its columns: 'name', 'party'"),
        ("id,name\n,Ada\n", "line 2: this leader has no id"),
        ("id,name\n1,Lovelace, Ada\n", "line 2: 3 cells under 2 columns"),
        ('id,name\n1,"Ada\n2,Bo\n', "line 2: a quotation mark"),
        ("id\n", "lists no leaders"),
    ],
)
def test_what_is_doubtful_is_named(tmp_path, text, message):
    with pytest.raises(StanceError, match=message):
        roster(tmp_path, text)


def test_an_id_may_end_in_zeros_by_chance(tmp_path):
    assert len(roster(tmp_path, f"id\n1307530654519830000\n1440716895355760000\n{ID}\n")) == 3


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_are_refused_with_the_cure(tmp_path, encoding):
    with pytest.raises(StanceError, match="CSV UTF-8"):
        roster(tmp_path, "id,name\n1,Nicolò\n", encoding)


def test_who_is_found():
    known = Roster({0: Leader("Ada"), 1: Leader("12"), 2: Leader("7", handle="Bo")})
    assert [known.find("@ADA"), known.find("5", "ada"), known.find("12"), known.find("@bo", "bo")] == [
        0,
        0,
        1,
        2,
    ]
    assert known.find("5", "12") is None
    assert known.find("5", "Bo") is None
