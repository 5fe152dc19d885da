"""How a setting is declared."""

import re
from typing import Self

from msgspec import Struct

_UNITS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}


class Settings(Struct, frozen=True):
    """A group of settings. Each field is `Annotated[type, Meta(description=...)]` and has a default.

    Names are unique across groups: `window` is `--window`, `STANCE_WINDOW` and `window` in the file.
    """


class Duration(int):
    """Seconds, written as `90s`, `10m`, `6h`, `30d` or `2w`."""

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([wdhms])", text.strip().lower())
        if not match:
            raise ValueError(f"{text!r} is not a duration such as 90s, 10m, 6h or 30d")
        return cls(float(match[1]) * _UNITS[match[2]])

    def __str__(self) -> str:
        unit = next(unit for unit in "dhms" if self % _UNITS[unit] == 0)
        return f"{self // _UNITS[unit]}{unit}"


class Secret(str):
    """Text that is never printed. It can also be read from the file named by `STANCE_<NAME>_FILE`."""

    def __repr__(self) -> str:
        return "Secret(...)"
