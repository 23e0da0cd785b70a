"""Parameters are a dataclass's fields: their bounds, their search spaces, and reading them from text."""

import dataclasses
import math
import types
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias, Union, get_args, get_origin, get_type_hints

from tnbench.errors import InputError, unknown_name


@dataclass(frozen=True)
class Bounds:
    low: float
    high: float
    wording: str


Count: TypeAlias = Annotated[int, Bounds(1, math.inf, "a whole number of 1 or more")]
Whole: TypeAlias = Annotated[int, Bounds(0, math.inf, "a whole number of 0 or more")]
Positive: TypeAlias = Annotated[float, Bounds(math.ulp(0), math.inf, "a number above 0")]
NonNegative: TypeAlias = Annotated[float, Bounds(0, math.inf, "a number of 0 or more")]
Fraction: TypeAlias = Annotated[float, Bounds(0, 1, "a number from 0 to 1")]


@dataclass(frozen=True)
class Range:
    """An interval to search; of whole numbers if both ends are `int`s."""

    low: float
    high: float
    log: bool = False


Space: TypeAlias = Mapping[str, Range | Sequence[bool | int | float | str | None]]
"""What `--tune` searches: for each parameter a `Range`, or the values to choose from."""

_WORDING = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    types.NoneType: "none",
}
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def split(text: str) -> tuple[str, dict[str, str]]:
    """``"trrn:memories=3,gamma=0.25"`` as a name and its settings."""
    name, colon, tail = text.rpartition(":")
    if not colon or name.endswith(".py"):
        return text, {}
    settings: dict[str, str] = {}
    for item in tail.split(","):
        key, equals, value = (part.strip() for part in item.partition("="))
        if not equals:
            raise InputError(f"in {text!r}: expected PARAMETER=VALUE, got {item!r}")
        if key in settings:
            raise InputError(f"in {text!r}: {key} is given twice")
        settings[key] = value
    return name, settings


def build(cls: type, name: str, settings: Mapping[str, str]) -> Any:
    """An instance of `cls`, with each setting read as its field's type."""
    fields = [field.name for field in dataclasses.fields(cls) if field.init] if _has_fields(cls) else []
    hints = get_type_hints(cls, include_extras=True) if settings else {}
    values = {}
    for key, text in settings.items():
        if key not in fields:
            raise unknown_name(f"parameter of {name}", key, fields)
        try:
            values[key] = _read(text, hints[key])
        except (KeyError, ValueError):
            raise InputError(f"{name}: {key} must be {describe(hints[key])}, not {text!r}") from None
    try:
        return cls(**values)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: {error}") from None


def values_of(instance: object) -> dict[str, Any]:
    """The parameters of an instance, defaults included."""
    if not _has_fields(type(instance)):
        return dict(vars(instance))
    return {field.name: getattr(instance, field.name) for field in dataclasses.fields(instance)}  # type: ignore[arg-type]


def _has_fields(cls: type) -> bool:
    return dataclasses.is_dataclass(cls)


def _read(text: str, hint: Any) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        value = _read(text, arguments[0])
        if any(not b.low <= value <= b.high for b in arguments if isinstance(b, Bounds)):
            raise ValueError(text)
        return value
    if origin is Literal:
        return {str(choice): choice for choice in arguments}[text]
    if origin in (Union, types.UnionType):
        for option in sorted(arguments, key=lambda option: option is str):  # str would take any text
            try:
                return _read(text, option)
            except (KeyError, ValueError):
                continue
        raise ValueError(text)
    if hint is types.NoneType:
        return {"none": None}[text.lower()]
    if hint is bool:
        return _TRUTHS[text.lower()]
    if hint not in (int, float, str) or (hint is float and not math.isfinite(float(text))):
        raise ValueError(text)
    return hint(text)


def describe(hint: Any) -> str:
    """The values that a field takes, in words."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return next((b.wording for b in arguments if isinstance(b, Bounds)), describe(arguments[0]))
    if origin is Literal:
        return " or ".join(map(str, arguments))
    if origin in (Union, types.UnionType):
        return " or ".join(map(describe, arguments))
    return _WORDING.get(hint, f"set from Python, as {hint}")
