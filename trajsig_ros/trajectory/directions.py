"""Which way is up and which is forward, from a body's joints or from a frame's name."""

import re

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.trajectory.types import Sample, Trajectory

AXES = ("+x", "-x", "+y", "-y", "+z", "-z")
HIP, SHOULDERS = "hip_center", ("left_shoulder", "right_shoulder")
# REP 103: a robot's frames have x forward, and a camera's optical frame has z.
USUAL_FORWARD = {"+z": "+x", "-y": "+z"}
_ROBOT_FRAME = re.compile(r"(^|[/_])(world|map|odom|base|base_link|base_footprint|link_?0)$")


def axis_vector(axis: str) -> Floats:
    return np.asarray(np.eye(3)["xyz".index(axis[1])] * (1 if axis[0] == "+" else -1))


def has_body(names: tuple[str, ...]) -> bool:
    return {HIP, *SHOULDERS} <= set(names)


def find_up(raw: Sample | Trajectory) -> str:
    """Empty if nothing tells."""
    if "optical" in raw.frame:
        return "-y"
    if _ROBOT_FRAME.search(raw.frame):
        return "+z"
    return _nearest_axis(sum((_usual_way(raw, HIP, name) for name in SHOULDERS), np.zeros(3)))


def find_forward(raw: Sample | Trajectory, up: str) -> str:
    """The way that the shoulders face, or else the usual one for this `up`; empty if neither."""
    facing = np.cross(_usual_way(raw, SHOULDERS[1], SHOULDERS[0]), axis_vector(up))
    return _nearest_axis(facing) or USUAL_FORWARD.get(up, "")


def _usual_way(raw: Sample | Trajectory, start: str, end: str) -> Floats:
    """From one point to another; zero if they are never seen together."""
    if start not in raw.names or end not in raw.names:
        return np.zeros(3)
    positions = raw.positions.reshape(-1, len(raw.names), 3)
    ways = positions[:, raw.names.index(end)] - positions[:, raw.names.index(start)]
    ways = ways[np.isfinite(ways).all(axis=1)]
    return np.asarray(np.median(ways, axis=0)) if len(ways) else np.zeros(3)


def _nearest_axis(vector: Floats) -> str:
    axis = int(np.abs(vector).argmax())
    return AXES[2 * axis + (vector[axis] < 0)] if vector.any() else ""
