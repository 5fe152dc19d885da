"""The debate's texts, and how a quote is put together from them."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files
from random import Random
from typing import NamedTuple

from stream_stance.events import Stance

_DATA = files(__package__).joinpath("data")

_SLOGAN_SHARE = 0.1
_ARGUMENT_SHARE = 0.75
_OPENER_SHARE = 0.9
_CLOSER_SHARE = 0.3

Lines = tuple[str, ...]


class Side(NamedTuple):
    """One side of a topic: what its leaders claim, and what is argued for and against them."""

    claims: Lines
    arguments: dict[Stance, Lines]


class Reactions(NamedTuple):
    """Texts of one stance that fit any claim."""

    openers: Lines
    remarks: Lines
    closers: Lines


class Texts:
    """The contents of the data files."""

    def __init__(self) -> None:
        _, *topics = _read("topics.txt").strip().split("\n\n")
        self.topics = [(_side(topic, "A", "B"), _side(topic, "B", "A")) for topic in topics]
        self.reactions = {
            Stance(stance): Reactions(**{part: _lines(text) for part, text in parts.items()})
            for stance, parts in tomllib.loads(_read("reactions.toml")).items()
        }
        incidents = tomllib.loads(_read("incidents.toml"))
        pile_on, campaign = incidents["pile_on"], incidents["campaign"]
        self.gaffe = Side((pile_on["claim"],), {stance: _lines(pile_on[stance]) for stance in self.reactions})
        self.scripts, self.endings = _lines(campaign["scripts"]), _lines(campaign["endings"])


class Composer:
    """Writes one day's quotes. Lines are dealt like cards, so each comes round again as late as it can.

    A sentence that a leader has already been told today never makes up most of a second quote.
    """

    def __init__(self, texts: Texts, rng: Random) -> None:
        self._texts = texts
        self._rng = rng
        self._decks: dict[Lines, list[str]] = {}
        self._told: set[tuple[str, str]] = set()

    def quote(self, leader: str, side: Side, stance: Stance) -> str:
        chance, reactions = self._rng.random, self._texts.reactions[stance]
        if chance() < _SLOGAN_SHARE:
            return f"{self._deal(reactions.openers)} {self._deal(reactions.closers)}"
        fresh = [argument for argument in side.arguments[stance] if (leader, argument) not in self._told]
        argues = fresh and chance() < _ARGUMENT_SHARE
        parts = [self._rng.choice(fresh) if argues else self._deal(reactions.remarks)]
        if repeated := (leader, parts[0]) in self._told:
            parts.append(self._deal(reactions.remarks))
        self._told.update((leader, part) for part in parts)
        if repeated or chance() < _OPENER_SHARE:
            parts.insert(0, self._deal(reactions.openers))
        if chance() < _CLOSER_SHARE:
            parts.append(self._deal(reactions.closers))
        return " ".join(parts)

    def _deal(self, lines: Lines) -> str:
        if not self._decks.get(lines):
            self._decks[lines] = self._rng.sample(lines, len(lines))
        return self._decks[lines].pop()


def _read(name: str) -> str:
    return _DATA.joinpath(name).read_text(encoding="utf-8")


def _lines(text: str) -> Lines:
    return tuple(text.splitlines())


def _side(topic: str, own: str, other: str) -> Side:
    rows = [line.split(" ", 1) for line in topic.splitlines()]
    claims, favor, against = (_marked(rows, mark) for mark in (f"{own}>", own, other))
    return Side(claims, {Stance.FAVOR: favor, Stance.AGAINST: against})


def _marked(rows: Sequence[Sequence[str]], wanted: str) -> Lines:
    return tuple(text for mark, text in rows if mark == wanted)
