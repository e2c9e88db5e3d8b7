"""Build dataclasses from parsed JSON or YAML, naming the key of a value that does not fit."""

from __future__ import annotations

import dataclasses
import types
from functools import cache
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from vl3d_ros.errors import InputError

T = TypeVar("T")
_hints = cache(get_type_hints)


def from_dict(cls: type[T], data: Any, where: str = "") -> T:
    """The inverse of `dataclasses.asdict`. `where` is the dotted path that errors begin with."""
    if not isinstance(data, dict):
        raise InputError(f"{where or cls.__name__} must be a mapping, not {data!r}")
    prefix = f"{where}." if where else ""
    hints = _hints(cls)  # type: ignore[arg-type]
    if unknown := data.keys() - hints.keys():
        raise InputError(f"unknown key {prefix}{min(map(str, unknown))}; the keys there are {', '.join(hints)}")
    for field in dataclasses.fields(cls):  # type: ignore[arg-type]
        if field.name not in data and field.default is field.default_factory is dataclasses.MISSING:
            raise InputError(f"{prefix}{field.name} is missing")
    values = {key: _convert(hints[key], value, prefix + key) for key, value in data.items()}
    try:
        return cls(**values)
    except InputError as error:
        raise InputError(f"{prefix}{error}") from None


def require_positive(config: object, *names: str) -> None:
    for name in names:
        if not (value := getattr(config, name)) > 0:
            raise InputError(f"{name} must be above zero, not {value}")


def _convert(kind: Any, value: Any, where: str) -> Any:
    origin, args = get_origin(kind), get_args(kind)
    if kind is Any:
        return value
    if origin in (Union, types.UnionType):  # Always `X | None`.
        return None if value is None else _convert(args[0], value, where)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return from_dict(kind, value, where)
    if origin is Literal:
        if value not in args:
            raise InputError(f"{where} must be one of {', '.join(map(str, args))}, not {value!r}")
        return value
    if origin is tuple:
        if not isinstance(value, list | tuple):
            raise InputError(f"{where} must be a list, not {value!r}")
        kinds = args[:1] * len(value) if args[-1] is ... else args
        if len(kinds) != len(value):
            raise InputError(f"{where} must have {len(kinds)} items, not {len(value)}")
        return tuple(_convert(k, v, f"{where}[{i}]") for i, (k, v) in enumerate(zip(kinds, value, strict=True)))
    if origin is dict and isinstance(value, dict):
        return {key: _convert(args[1], item, f"{where}.{key}") for key, item in value.items()}
    if kind is float and type(value) in (int, str):  # YAML reads 1e-4 as a string.
        try:
            return float(value)
        except ValueError:
            pass
    if type(value) is not kind:
        raise InputError(f"{where} must be of type {(origin or kind).__name__}, not {value!r}")
    return value
