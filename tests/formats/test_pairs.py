import pytest

from stream_stance.errors import StanceError
from stream_stance.events import Stance
from stream_stance.formats.pairs import Pair, read_pairs, write_pairs

PAIRS = [
    Pair("Sì, subito", 'Mai "così"\ne poi', Stance.AGAINST, {"lang": "it"}),
    Pair("b", "", None, {"lang": "en"}),
]


def test_csv_and_json_lines_give_the_same_pairs(tmp_path):
    table = '\ufeffClaim,text,label,lang\n"Sì, subito","Mai ""così""\ne poi", Against,it\n\nb,,,en\n'
    (tmp_path / "pairs.csv").write_text(table, encoding="utf-8")
    write_pairs(tmp_path / "pairs.jsonl", PAIRS)
    assert read_pairs(tmp_path / "pairs.csv", labelled=False) == PAIRS
    assert read_pairs(tmp_path / "pairs.jsonl", labelled=False) == PAIRS


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"claim": "a", "text": "b", "label": "pro"}', "line 2: unknown label 'pro'"),
        (b'{"claim": "a", "text": "b", "label": 0}', "line 2: unknown label 0"),
        (b'{"claim": "a", "text": "b"}', "line 2: no label"),
        (b'{"claim": "a", "text": null}', "line 2: 'text' is missing"),
        (b'{"claim": "\xff"}', "line 2: not a JSON object"),
        (b"[1]", "line 2: not a JSON object"),
        (b"", "holds no pairs"),
    ],
)
def test_a_bad_row_is_named(tmp_path, line, message):
    (tmp_path / "pairs.jsonl").write_bytes(b"\n" + line)
    with pytest.raises(StanceError, match=message):
        read_pairs(tmp_path / "pairs.jsonl")
