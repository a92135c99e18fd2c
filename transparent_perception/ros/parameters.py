"""A settings class as a node's parameters."""

from dataclasses import replace
from typing import Any, Generic, TypeVar

from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor, SetParametersResult
from rclpy.exceptions import ParameterException
from rclpy.node import Node

from transparent_perception.errors import UserError
from transparent_perception.settings import Settings, declarations

S = TypeVar("S", bound=Settings)


class Parameters(Generic[S]):
    """`current` always holds valid settings; a change that is not valid is refused."""

    def __init__(self, node: Node, kind: type[S]) -> None:
        self._defaults = {name: default for name, default, _ in declarations(kind)}
        values = {}
        for name, default, declared in declarations(kind):
            descriptor = ParameterDescriptor(
                description=declared.description, read_only=not declared.live
            )
            if declared.choices:
                descriptor.additional_constraints = ", ".join(declared.choices)
            if declared.limits:
                low, high = map(float, declared.limits)
                descriptor.floating_point_range = [
                    FloatingPointRange(from_value=low, to_value=high)
                ]
                descriptor.dynamic_typing = True  # people write 1 for 1.0
            try:
                values[name] = node.declare_parameter(name, default, descriptor).value
            except ParameterException as error:
                raise UserError(f"{error.args[0]}. Correct the parameter '{name}'.") from error
        self.current = self._changed(kind(), values)
        node.add_on_set_parameters_callback(self._on_set)

    def _changed(self, settings: S, values: dict[str, Any]) -> S:
        for name, value in values.items():
            if isinstance(self._defaults[name], float) and type(value) not in (int, float):
                raise UserError(f"{name} is {value!r}. Give a number.")
        return replace(settings, **values)

    def _on_set(self, parameters: list[Any]) -> Any:
        values = {p.name: p.value for p in parameters if p.name in self._defaults}
        try:
            self.current = self._changed(self.current, values)
        except UserError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
