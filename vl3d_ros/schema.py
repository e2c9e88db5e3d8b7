"""Build dataclasses from parsed JSON or YAML with pydantic, naming the key of a value that does not fit."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Sequence
from functools import cache
from types import NoneType
from typing import TYPE_CHECKING, TypeVar, get_args, get_type_hints

from vl3d_ros.errors import InputError

if TYPE_CHECKING:  # Importing pydantic takes a tenth of a second, which `vl3d --help` need not spend.
    from pydantic import TypeAdapter
    from pydantic_core import ErrorDetails

T = TypeVar("T")
_EXPECTED = {
    "bool_type": "of type bool",
    "int_type": "of type int",
    "float_type": "of type float",
    "float_parsing": "of type float",
    "string_type": "of type str",
    "tuple_type": "a list",
    "dict_type": "a mapping",
    "dataclass_type": "a mapping",
}


def from_dict(cls: type[T], data: object, where: str = "") -> T:
    """The inverse of `dataclasses.asdict`. `where` is the dotted path that errors begin with."""
    from pydantic import ValidationError

    adapter = _adapter(cls)  # type: ignore[arg-type]
    try:
        # Strict, so that `true` is no number. As JSON, so that a list still makes a tuple and a mapping a dataclass.
        return adapter.validate_json(json.dumps([data], default=str), strict=True)[0]
    except ValidationError as error:
        problems = [problem for problem in error.errors() if not _is_text_for_a_float(problem)]
    if not problems:
        try:
            return adapter.validate_python([data])[0]
        except ValidationError as error:
            problems = error.errors()
    # A misspelt key also shows as a missing one, but its spelling is the cause.
    first = min(problems, key=lambda problem: problem["type"] != "unexpected_keyword_argument")
    raise InputError(_describe(first, cls, where))


def require_positive(config: object, *names: str) -> None:
    for name in names:
        if not (value := getattr(config, name)) > 0:
            raise InputError(f"{name} must be above zero, not {value}")


@cache
def _adapter(cls: type) -> TypeAdapter:
    """For a list of `cls`, because pydantic takes no config for a bare dataclass."""
    from pydantic import TypeAdapter

    return TypeAdapter(list[cls], config={"extra": "forbid"})  # type: ignore[valid-type]


def _is_text_for_a_float(problem: ErrorDetails) -> bool:
    """YAML reads 1e-4 as text."""
    return problem["type"] == "float_type" and isinstance(problem["input"], str)


def _describe(problem: ErrorDetails, cls: type, where: str) -> str:
    location, kind, value = problem["loc"][1:], problem["type"], problem["input"]
    key = where + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location)
    key = key.lstrip(".")
    if kind == "value_error":  # From a dataclass's own check, whose message begins with the field's name.
        return f"{key}.{problem['ctx']['error']}".lstrip(".")
    if kind == "unexpected_keyword_argument":
        return f"unknown key {key}; the keys there are {', '.join(_keys_at(cls, location[:-1]))}"
    if kind == "missing":
        return f"{key} is missing"
    if kind == "literal_error":
        choices = problem["ctx"]["expected"].replace("'", "").replace(" or ", ", ")
        return f"{key} must be one of {choices}, not {value!r}"
    if kind in _EXPECTED:
        return f"{key or cls.__name__} must be {_EXPECTED[kind]}, not {value!r}"
    return f"{key or cls.__name__}: {problem['msg']}"


def _keys_at(kind: type, location: Sequence[str | int]) -> list[str]:
    """The fields of the dataclass that lies at `location` within `kind`."""
    for part in location:
        if dataclasses.is_dataclass(kind):
            kind = get_type_hints(kind)[str(part)]
        else:  # A tuple's items or a mapping's values.
            kind = [argument for argument in get_args(kind) if argument is not ...][-1]
        if NoneType in get_args(kind):
            kind = get_args(kind)[0]
    return list(get_type_hints(kind))
