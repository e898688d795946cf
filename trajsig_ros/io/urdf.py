"""A robot's description: its joints' limits, and the pose of a link from joint values."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.extras import require_extra
from trajsig_ros.trajectory.types import Trajectory

MAX_BYTES = 16 << 20


@dataclass(frozen=True)
class Joint:
    """Radians, or metres if `kind` is prismatic. A limit that the URDF lacks is infinite.

    Its value is that of the joint `leader`, which is usually itself, times `gain` plus `offset`.
    """

    name: str
    kind: str
    lower: float
    upper: float
    speed: float
    leader: str
    gain: float = 1.0
    offset: float = 0.0


class Robot:
    """`joints` are those that move, by name. Meshes are never opened."""

    def __init__(self, urdf: str | bytes) -> None:
        require_extra("robots", "pytransform3d", "reading a URDF")
        from pytransform3d.urdf import UrdfException, parse_urdf

        try:
            root = _kinematics_only(urdf)
            _, links, joints = parse_urdf(ElementTree.tostring(root, "unicode"))
            found = (_joint(element) for element in root.iterfind("joint"))
            self.joints = {joint.name: joint for joint in found if joint.kind != "fixed"}
        except (ElementTree.ParseError, UrdfException, ValueError, LookupError) as error:
            raise TrajsigError(f"not a usable URDF: {error}") from error
        self.links = tuple(str(link.name) for link in links)
        self._above: dict[Any, Any] = {joint.child: joint for joint in joints}

    @classmethod
    def load(cls, path: str | Path) -> "Robot":
        with error_context(path):
            if not Path(path).is_file() or Path(path).stat().st_size > MAX_BYTES:
                raise TrajsigError(f"no such URDF file, or one over {MAX_BYTES >> 20} MiB")
            return cls(Path(path).read_bytes())

    def chain(self, tool: str, base: str = "") -> "Chain":
        """From the link `base`, by default the root, to the link `tool`."""
        down, up = self._from_root(tool), self._from_root(base) if base else []
        base = base or (down[0].parent if down else tool)
        while up and down and up[0] is down[0]:
            del up[0], down[0]
        chain = Chain(self.joints, up, down, tool, base)
        if not chain.joints:
            raise TrajsigError(f"no joint of the URDF moves {tool} relative to {base}")
        return chain

    def _from_root(self, link: str) -> list[Any]:
        if link not in self.links:
            raise TrajsigError(f"the URDF has no link {link}; it has {', '.join(self.links)}")
        joints: list[Any] = []
        while (joint := self._above.get(link)) is not None:
            if len(joints) > len(self._above):
                raise TrajsigError("the URDF's joints form a loop")
            joints.append(joint)
            link = joint.parent
        return joints[::-1]


class Chain:
    """`joints` are the names of the joints that decide the pose of `tool` in `base`."""

    def __init__(
        self, moving: dict[str, Joint], up: list[Any], down: list[Any], tool: str, base: str
    ) -> None:
        self.tool, self.base = tool, base
        self._moving, self._up, self._down = moving, up, down
        names = (joint.joint_name for joint in (*up, *down))
        self.joints = tuple(dict.fromkeys(moving[name].leader for name in names if name in moving))

    def poses(self, values: Floats) -> tuple[Floats, Floats]:
        """Positions and x, y, z, w quaternions, from (samples, `joints`) values."""
        from pytransform3d.trajectories import invert_transforms, pqs_from_transforms

        known = np.isfinite(values).all(axis=1)
        poses = np.full((len(values), 7), np.nan)
        if known.any():
            transforms = self._along(self._down, values[known])
            if self._up:
                transforms = invert_transforms(self._along(self._up, values[known])) @ transforms
            poses[known] = pqs_from_transforms(transforms)
        return poses[:, :3], poses[:, [4, 5, 6, 3]]

    def lacking(self, channel_names: tuple[str, ...]) -> str:
        """Which joints these channels lack, in words; empty if none."""
        absent = ", ".join(name for name in self.joints if name not in channel_names)
        have = ", ".join(channel_names) or "no joints"
        return absent and f"the pose of {self.tool} needs {absent}, but the input has {have}"

    def with_tool(self, joints: Trajectory, name: str = "") -> Trajectory:
        """The same channels, with the tool as the only point. It is missing where a joint is."""
        values = np.full((len(joints), len(self.joints)), np.nan)
        for column, joint in enumerate(self.joints):
            if joints.channels is not None and joint in joints.channel_names:
                values[:, column] = joints.channels[:, joints.channel_names.index(joint)]
        positions, orientations = self.poses(values)
        return replace(
            joints,
            names=(name or self.tool,),
            positions=positions[:, None],
            orientations=orientations[:, None],
            confidences=None,
            frame=self.base,
        )

    def _along(self, steps: list[Any], values: Floats) -> Floats:
        """All samples at once. The library's own manager takes one, and clips it to the limits."""
        from pytransform3d.batch_rotations import matrices_from_compact_axis_angles

        transforms = still = np.tile(np.eye(4), (len(values), 1, 1))
        for step in steps:
            transforms = transforms @ step.child2parent
            if joint := self._moving.get(step.joint_name):
                value = values[:, self.joints.index(joint.leader)] * joint.gain + joint.offset
                axis, motion = step.joint_axis / np.linalg.norm(step.joint_axis), still.copy()
                if joint.kind == "prismatic":
                    motion[:, :3, 3] = value[:, None] * axis
                else:
                    motion[:, :3, :3] = matrices_from_compact_axis_angles(value[:, None] * axis)
                transforms = transforms @ motion
        return transforms


def _kinematics_only(urdf: str | bytes) -> ElementTree.Element:
    root = ElementTree.fromstring(urdf.strip())
    if any("xacro" in str(element.tag) for element in root.iter()):
        raise ValueError("it is a xacro file; run xacro on it first")
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    root[:] = [element for element in root if element.tag in ("link", "joint")]
    for element in root:
        if element.tag == "link":
            del element[:]
        elif element.get("type") in ("floating", "planar"):
            # A JointState cannot hold such a joint, so its child is a root.
            element.tag = "unused"
    return root


def _joint(element: ElementTree.Element) -> Joint:
    name, kind = element.attrib["name"], element.attrib["type"]
    limit, mimic = (
        {} if part is None else part.attrib for part in map(element.find, ("limit", "mimic"))
    )
    bounds = {} if kind == "continuous" else limit
    return Joint(
        *(name, kind, float(bounds.get("lower", "-inf")), float(bounds.get("upper", "inf"))),
        float(limit.get("velocity", 0)) or math.inf,
        mimic.get("joint", name),
        float(mimic.get("multiplier", 1)),
        float(mimic.get("offset", 0)),
    )
