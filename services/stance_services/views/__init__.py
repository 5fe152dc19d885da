"""What `show` can print. Each module is one WHAT, and fits `View`."""

import importlib
import pkgutil
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, cast

if TYPE_CHECKING:
    from rich.console import RenderableType

    from stream_stance.store import Store


@dataclass(frozen=True)
class Query:
    """`at` is a past moment in Unix seconds; `last` limits a view to so many seconds of event time."""

    identify: bool = False
    at: int | None = None
    last: int | None = None


class View(Protocol):
    def rows(self, store: "Store", query: Query) -> Iterable[object]:
        """The lines of `--json`."""

    def render(self, store: "Store", query: Query) -> "RenderableType":
        """The same for a person."""


def names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]


def load(name: str) -> View:
    return cast(View, importlib.import_module(f"{__name__}.{name}"))
