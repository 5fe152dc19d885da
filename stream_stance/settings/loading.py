"""Finds each setting's value: a flag, else a `STANCE_*` variable, else the TOML file, else its default."""

import difflib
import importlib
import pkgutil
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import msgspec
from msgspec.structs import FieldInfo, fields

from stream_stance import settings
from stream_stance.errors import StanceError
from stream_stance.settings.base import Duration, Secret, Settings

S = TypeVar("S", bound=Settings)

PREFIX = "STANCE_"


def groups() -> list[type[Settings]]:
    """Every group of settings that the product has."""
    for module in pkgutil.iter_modules(settings.__path__):
        importlib.import_module(f"{settings.__name__}.{module.name}")
    return sorted(Settings.__subclasses__(), key=lambda group: group.__name__)


def description(field: FieldInfo) -> str:
    return str(get_args(field.type)[-1].description)


def value_type(field: FieldInfo) -> Any:
    """The field's type without its annotations and without `| None`."""
    kind = field.type
    while get_origin(kind) is Annotated or type(None) in get_args(kind):
        kind = get_args(kind)[0]
    return kind


class Sources:
    """The environment and the settings file, checked for misspelt names."""

    def __init__(self, environ: Mapping[str, str], file: Path | None = None) -> None:
        self._environ = environ
        self._file = _read_toml(file) if file else {}
        known = {name for group in groups() for name in group.__struct_fields__} | {"config"}
        for name in self._file.keys() - known:
            near = difflib.get_close_matches(name, known, n=1, cutoff=0.5)
            raise StanceError(
                f"{file}: {name!r} is not a setting." + (f" Did you mean {near[0]!r}?" if near else "")
            )
        # Other programs set STANCE_* variables too (Kubernetes does), so only near misses are refused.
        for variable in environ:
            name = variable.removeprefix(PREFIX).lower()
            if not variable.startswith(PREFIX) or known & {name, name.removesuffix("_file")}:
                continue
            if near := difflib.get_close_matches(name, known, n=1, cutoff=0.8):
                raise StanceError(f"{variable} is not a setting. Did you mean {PREFIX}{near[0].upper()}?")

    def load(self, group: type[S], flags: Mapping[str, object]) -> S:
        """Build `group`. A flag that is None was not given."""
        values = {}
        for field in fields(group):
            found = (flags.get(field.name), self._from_environment(field), self._file.get(field.name))
            value = next((value for value in found if value is not None), None)
            if value is None:
                continue
            if get_origin(value_type(field)) is tuple and isinstance(value, str):
                value = value.split()
            elif get_origin(value_type(field)) is tuple and isinstance(value, dict):
                value = [f"{key}={one}" for key, one in value.items()]
            if get_origin(value_type(field)) is Literal and isinstance(value, str):
                value = _choice(field.name, value, get_args(value_type(field)))
            try:
                values[field.name] = msgspec.convert(value, field.type, strict=False, dec_hook=_parse)
            except msgspec.ValidationError as error:
                raise StanceError(f"Setting {field.name!r}: {error}.") from None
        return group(**values)

    def _from_environment(self, field: FieldInfo) -> str | None:
        variable = PREFIX + field.name.upper()
        if path := self._environ.get(f"{variable}_FILE"):
            return Path(path).read_text(encoding="utf-8-sig").strip()
        return self._environ.get(variable) or None


def _read_toml(file: Path) -> dict[str, object]:
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise StanceError(f"{file} is not UTF-8 text. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise StanceError(f"{file} is not valid TOML: {error}. Text values need quotes.") from None
    return {name.strip().lower().replace("-", "_"): value for name, value in values.items()}


def _choice(name: str, value: str, choices: tuple[object, ...]) -> object:
    for choice in choices:
        if str(choice).lower() == value.strip().lower():
            return choice
    raise StanceError(f"Setting {name!r}: {value!r} is not one of {', '.join(map(str, choices))}.")


def _parse(kind: type, value: object) -> object:
    if kind is Duration:
        return Duration.parse(str(value))
    if kind is Path:
        return Path(str(value)).expanduser()
    if kind is Secret:
        return Secret(value)
    raise NotImplementedError(kind)
