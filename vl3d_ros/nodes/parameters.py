"""ROS parameters from a dataclass that validates itself."""

from __future__ import annotations

import dataclasses
from typing import Generic, TypeVar

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from vl3d_ros.errors import InputError
from vl3d_ros.schema import from_dict

T = TypeVar("T")


def setting(default: T, description: str, live: bool = False) -> T:
    """A field of a settings dataclass. Only a `live` one can be set while the node runs."""
    return dataclasses.field(default=default, metadata={"help": description, "live": live})


def require_not_negative(settings: object, *names: str) -> None:
    for name in names:
        if not (value := getattr(settings, name)) >= 0:
            raise InputError(f"{name} must be zero or more, not {value}")


class Parameters(Generic[T]):
    """Declares a parameter for each field, named `group.field` if there is a group. `value` is always valid."""

    def __init__(self, node: Node, kind: type[T], group: str = "", **defaults: object) -> None:
        self._kind, self._group = kind, group
        self._prefix = f"{group}." if group else ""
        self._values: dict[str, object] = {}
        for field in dataclasses.fields(kind):  # type: ignore[arg-type]
            # With dynamic typing, `5` serves for `5.0`, and a wrong type gets our message instead of a traceback.
            descriptor = ParameterDescriptor(
                description=field.metadata["help"], read_only=not field.metadata.get("live"), dynamic_typing=True
            )
            default = defaults.get(field.name, field.default)
            default = list(default) if isinstance(default, tuple) else default
            self._values[field.name] = node.declare_parameter(self._prefix + field.name, default, descriptor).value
        self.value: T = from_dict(kind, self._values, group)
        node.add_on_set_parameters_callback(self._set)

    def _set(self, parameters: list[Parameter]) -> SetParametersResult:
        given = {parameter.name: parameter.value for parameter in parameters}
        values = {name: given.get(self._prefix + name, value) for name, value in self._values.items()}
        try:
            self.value = from_dict(self._kind, values, self._group)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._values = values
        return SetParametersResult(successful=True)
