"""`Settings` classes as ROS parameters."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import Field, asdict, fields
from typing import Any, cast

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from trajsig_ros.errors import TrajsigError
from trajsig_ros.settings import Settings, SomeSettings


def started_with(node: Node) -> dict[str, Parameter]:
    """The parameters of a new node that declares its overrides automatically."""
    return cast(dict[str, Parameter], node.get_parameters_by_prefix(""))


class Parameters:
    """Declares every field, and keeps one checked instance of each class up to date."""

    def __init__(
        self,
        node: Node,
        classes: Sequence[type[Settings]],
        live: Collection[str],
        on_change: Callable[[set[str]], None],
    ) -> None:
        self._on_change = on_change
        # Checking the values before they are declared gives the command line's messages.
        self.given = given = {name: item.value for name, item in started_with(node).items()}
        for name in given.keys() - {"use_sim_time", "start_type_description_service"}:
            node.undeclare_parameter(name)
        self._current = {cls: cls.from_mapping(given) for cls in classes}
        for settings in self._current.values():
            for spec in fields(settings):
                if not node.has_parameter(spec.name):
                    value = getattr(settings, spec.name)
                    value = list(value) if isinstance(value, tuple) else value
                    node.declare_parameter(spec.name, value, _described(spec, live), True)
        node.add_on_set_parameters_callback(self._set)

    def get(self, cls: type[SomeSettings]) -> SomeSettings:
        return cast(SomeSettings, self._current[cls])

    def _set(self, parameters: list[Parameter]) -> SetParametersResult:
        old = self._current
        names = {spec.name for cls in old for spec in fields(cls)}
        changes = {item.name: item.value for item in parameters if item.name in names}
        try:
            if changes:
                self._current = {cls: cls.from_mapping(asdict(old[cls]) | changes) for cls in old}
                self._on_change(set(changes))
        except (TrajsigError, OSError) as error:
            self._current = old
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)


def _described(spec: Field[Any], live: Collection[str]) -> ParameterDescriptor:
    # Settings checks the types, and takes 1 for 1.0, which rclpy's own check would refuse.
    descriptor = ParameterDescriptor(
        description=spec.metadata["description"],
        read_only=spec.name not in live,
        dynamic_typing=True,
    )
    low, high, choices = (spec.metadata[key] for key in ("low", "high", "choices"))
    if choices:
        descriptor.additional_constraints = f"One of: {', '.join(choices)}"
    if low is not None and spec.type is int:
        descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high), step=1)]
    if low is not None and spec.type is float:
        span = FloatingPointRange(from_value=float(low), to_value=float(high))
        descriptor.floating_point_range = [span]
    return descriptor
