import pytest

from stream_stance.text import clean, has_words


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        ("Leggi https://t.co/AbC123 e www.example.org/x poi vota", "Leggi e poi vota"),
        ("@ada @bob_99 no", "no"),
        ("@ada.bsky.social e @bob-rossi.example.org: no.", "e : no."),
        ("grazie @ada@mastodon.example davvero", "grazie davvero"),
        ("Bravo @Ada.Ora basta", "Bravo .Ora basta"),
        ("qui: example.org/politica/2024/0... da leggere", "qui: da leggere"),
        ("RT @ada: vero https…", "vero"),
        ("uno\ndue\tè\r\n tre", "uno due è tre"),
        ("a\ud83db\ufffdc\x00d\u202ee", "abcde"),
        ("pane &amp; rose &lt;3", "pane & rose <3"),
    ],
)
def test_removes_what_the_paper_removes(raw, cleaned):
    assert clean(raw) == cleaned


@pytest.mark.parametrize(
    "text",
    [
        "sì/no e/o 3.5/10",
        "tutt@ a casa",
        "scrivi a ada@example.org",
        "#IoVotoNo 👩‍👩‍👧",
        "vero.Ma no",
        "R&D &copy",
    ],
)
def test_keeps_what_only_looks_like_a_link_or_a_mention(text):
    assert clean(text) == text


@pytest.mark.parametrize("unit", ["a", "a.", "a-", "@", "@a.", "@a-", "@a@a.", "www", "http", " ", "&amp"])
def test_a_million_characters_do_not_hang(unit):
    assert clean(unit * (1_000_000 // len(unit)) + " fine").endswith("fine")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("no", True),
        ("👏", True),
        ("🇮🇹", True),
        ("100", True),
        ("нет", True),
        ("", False),
        ("?!…", False),
        (".@ada https://t.co/x", False),
    ],
)
def test_has_words(text, expected):
    assert has_words(text) is expected
