"""Turns a function into a subcommand, and its `Settings` parameters into flags."""

import dataclasses
import functools
import inspect
import os
from collections.abc import Callable
from enum import EnumMeta, StrEnum
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from msgspec.structs import FieldInfo, fields

from stream_stance.settings.base import Settings
from stream_stance.settings.loading import Sources, description, value_type

app = typer.Typer(
    help="Watch how people answer political leaders: communities, polarization and coordinated campaigns.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Identify = Annotated[bool, typer.Option("--identify", help="Show followers' real ids, not pseudonyms.")]
_Config = Annotated[
    Path | None, typer.Option(envvar="STANCE_CONFIG", help="A TOML file of settings.", show_envvar=False)
]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"stream-stance {metadata.version('stream-stance')}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


class Panel(StrEnum):
    """The headings under which `--help` lists commands."""

    MONITOR = "Monitor"
    OFFLINE = "Archives and models"
    CLUSTER = "Cluster"


def command(panel: Panel) -> Callable[[Callable[..., None]], None]:
    """Register a subcommand. A parameter typed as `Settings`, or a dataclass of them, arrives loaded."""

    def register(function: Callable[..., None]) -> None:
        declared = inspect.signature(function).parameters.values()
        loaded = {one.name: one.annotation for one in declared if _groups(one.annotation)}
        parameters = [one.replace(kind=one.KEYWORD_ONLY) for one in declared if one.name not in loaded]
        groups = [group for kind in loaded.values() for group in _groups(kind)]
        flags = [_flag(group, field) for group in dict.fromkeys(groups) for field in fields(group)]

        @functools.wraps(function)
        def run(config: Path | None, **arguments: Any) -> None:
            sources = Sources(os.environ, config)
            given = {flag.name: arguments.pop(flag.name) for flag in flags}
            for name, kind in loaded.items():
                values = [sources.load(group, given) for group in _groups(kind)]
                arguments[name] = values[0] if issubclass(kind, Settings) else kind(*values)
            function(**arguments)

        parameters += [*flags, _option("config", _Config)]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        app.command(rich_help_panel=panel)(run)

    return register


def _groups(kind: Any) -> list[type[Settings]]:
    parts = [field.type for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else [kind]
    return [part for part in parts if isinstance(part, type) and issubclass(part, Settings)]


def _flag(group: type[Settings], field: FieldInfo) -> inspect.Parameter:
    kind = value_type(field)
    option = typer.Option(
        help=description(field),
        metavar=_metavar(kind),
        show_default=False if field.default in (None, (), "") else str(field.default),
        rich_help_panel=group.__name__.removesuffix("Settings"),
    )
    typed = bool | None if kind is bool else list[str] | None if get_origin(kind) is tuple else str | None
    return _option(field.name, Annotated[typed, option])


def _metavar(kind: Any) -> str | None:
    if get_origin(kind) is Literal:
        return "|".join(map(str, get_args(kind)))
    if isinstance(kind, EnumMeta):
        return "|".join(map(str, kind))
    names = {"Path": "PATH", "Duration": "TIME", "int": "N", "float": "X", "bool": None}
    return names.get(getattr(kind, "__name__", ""), "TEXT")


def _option(name: str, annotation: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
