"""Settings as frozen dataclasses: the one source of ROS parameters, YAML keys and their docs."""

import math
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from numbers import Integral, Real
from typing import Any, TypeVar, get_args, get_origin

from trajsig_ros.errors import TrajsigError

Value = TypeVar("Value")
SomeSettings = TypeVar("SomeSettings", bound="Settings")


def setting(
    default: Value,
    description: str,
    *,
    low: float | None = None,
    high: float | None = None,
    choices: tuple[str, ...] = (),
) -> Value:
    """Declare a field of a `Settings` class. A number gives both `low` and `high`, inclusive."""
    metadata = {"description": description, "low": low, "high": high, "choices": choices}
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Settings:
    """Checks its fields on creation.

    As in ROS, a field is a bool, int, float or str, or a `tuple[X, ...]` of one of them.
    """

    def __post_init__(self) -> None:
        for spec in fields(self):
            object.__setattr__(self, spec.name, _checked(spec, getattr(self, spec.name)))

    @classmethod
    def from_mapping(cls: type[SomeSettings], values: Mapping[str, Any]) -> SomeSettings:
        """Take this class's fields from `values`, which may hold other settings too."""
        return cls(**{spec.name: values[spec.name] for spec in fields(cls) if spec.name in values})


def _checked(spec: Field[Any], value: Any) -> Any:
    if get_origin(spec.type) is not tuple:
        return _checked_scalar(spec, spec.type, value)
    if isinstance(value, str) or not hasattr(value, "__iter__"):
        raise TrajsigError(f"{spec.name} must be a list, not {value!r}")
    # A ROS parameter file cannot hold an empty list, so [""] stands for one.
    items = (item for item in value if item != "")
    return tuple(_checked_scalar(spec, get_args(spec.type)[0], item) for item in items)


def _checked_scalar(spec: Field[Any], kind: Any, value: Any) -> Any:
    accepted = {int: Integral, float: Real}.get(kind, kind)
    if not isinstance(value, accepted) or (isinstance(value, bool) and kind is not bool):
        raise TrajsigError(f"{spec.name} must be of type {kind.__name__}, not {value!r}")
    low, high, choices = (spec.metadata[key] for key in ("low", "high", "choices"))
    if low is not None and not low <= value <= high:
        raise TrajsigError(f"{spec.name} must be between {low:g} and {high:g}, not {value}")
    if kind is float and not math.isfinite(value):
        raise TrajsigError(f"{spec.name} must be finite, not {value}")
    if choices and value not in choices:
        raise TrajsigError(f"{spec.name} must be one of {', '.join(choices)}, not {value!r}")
    return kind(value)
