"""JointState messages as channels."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.limits import check_size
from trajsig_ros.io.merging import PATIENCE
from trajsig_ros.io.messages import POINT_TYPES, SCALAR_TYPES
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.types import Sample

JOINTS_TYPE = "sensor_msgs/msg/JointState"
# A joint's value stands this long (s) after its last message.
JOINT_HOLD = 2.0
# For the types that give only channels. Many scalars are published only when they change.
HOLDS = {JOINTS_TYPE: JOINT_HOLD} | dict.fromkeys(SCALAR_TYPES, math.inf)
MESSAGE_TYPES = (*POINT_TYPES, *HOLDS)

# A wrap is a step of a whole turn, give or take this much motion (rad).
_WRAP_MARGIN = 1.0
_NO_POINTS = np.empty((0, 3))


@dataclass(frozen=True)
class JointSettings(Settings):
    tool: str = setting("", "A link of the URDF, whose pose follows from the joints' values.")
    urdf: str = setting("", "The robot's URDF file. If empty, /robot_description is used.")
    base: str = setting("", "The link that the tool's pose is given in. If empty, the root.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.urdf or self.base) and not self.tool:
            raise TrajsigError("urdf and base serve only to find the pose of a link; give tool too")


class JointReader:
    """Matches one topic's joints by name, and unwraps their angles.

    Several publishers may share the topic, each with some of the joints. The one with the most
    sets the pace, and the others' latest values go along.
    """

    def __init__(self) -> None:
        # Each joint's stamp, its value as published, and the turns that wrapping took from it.
        self._joints: dict[str, tuple[float, float, float]] = {}
        self._leader, self._most = "", 0

    def read(self, message: Any, stamp: float) -> Sample | None:
        names, values = message.name, message.position.tolist()
        if not values:
            return None
        if len(names) != len(values):
            raise TrajsigError(f"a JointState has {len(names)} names and {len(values)} positions")
        check_size(1, len({*self._joints, *names}))
        for name, value in zip(names, values, strict=True):
            then, before, turns = self._joints.get(name, (-math.inf, math.nan, 0.0))
            if math.isfinite(value):
                turns = 0.0 if stamp < then - PATIENCE else turns + _wrap(name, before, value)
                self._joints[name] = stamp, value, turns
            else:
                self._joints[name] = -math.inf, before, turns
        if len(names) > self._most or abs(stamp - self._joints[self._leader][0]) > PATIENCE:
            self._leader, self._most = names[0], len(names)
        if self._leader not in names:
            return None
        channels = [
            value + turns * math.tau if abs(stamp - then) <= JOINT_HOLD else math.nan
            for then, value, turns in self._joints.values()
        ]
        return Sample(stamp, _NO_POINTS, (), None, "", None, np.array(channels), (*self._joints,))


def unwrapped(values: Floats, names: tuple[str, ...]) -> Floats:
    """(samples, channels) values without the wraps of those channels that can be radians."""
    values = values.copy()
    for column in np.flatnonzero(~(np.abs(values) > math.tau + 0.01).any(axis=0)):
        series, name = values[:, column].copy(), names[column]
        for row in np.flatnonzero(np.abs(np.diff(series)) > math.pi):
            values[row + 1 :, column] += math.tau * _wrap(name, series[row], series[row + 1])
    return values


def _wrap(name: str, before: float, after: float) -> float:
    """The turns that a step lost by wrapping: -1, 0 or 1."""
    # Grippers also report percent or millimetres, where a step of six is no turn.
    whole_turn = abs(abs(after - before) - math.tau) < _WRAP_MARGIN
    if whole_turn and max(abs(before), abs(after)) < math.tau + 0.01 and not is_gripper(name):
        return math.copysign(1, before - after)
    return 0


@lru_cache(maxsize=4096)
def is_gripper(name: str) -> bool:
    """By its name. A hand's digits count."""
    words = "grip|finger|jaw|knuckle|claw|suction|thumb|pinky|hand.*(index|middle|ring)"
    return bool(re.search(words, name, re.IGNORECASE))
