"""A plan for an arm's joints, within its limits, in the form that a controller takes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trajsig_ros.errors import TrajsigError
from trajsig_ros.feedback.planning.planner import End, Planner
from trajsig_ros.feedback.reproduction import check_duration
from trajsig_ros.io.joints import is_gripper
from trajsig_ros.io.urdf import Joint, Robot
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.retiming import Profile, within_limits
from trajsig_ros.trajectory.types import Trajectory

# A path that is further beyond a joint's range than this (rad) is refused, and not cut to fit.
MOST_CLIPPED = 0.02
# A prismatic joint may be off by this many metres for each radian that another may.
METRES_A_RADIAN = 0.1


@dataclass(frozen=True)
class ArmSettings(Settings):
    urdf: str = setting("", "The robot's URDF file. If empty, /robot_description is used.")
    arm_joints: tuple[str, ...] = setting(
        (), "The joints that the controller drives; empty for the URDF's, less grippers."
    )
    max_acceleration: float = setting(
        2.0, "Limit for each joint (rad/s², or m/s²).", low=0.001, high=1000.0
    )
    start_tolerance: float = setting(
        0.01, "How far a joint may be from a plan's start (rad).", low=0.0, high=0.1
    )


@dataclass(frozen=True, eq=False)
class JointPlan:
    """`profile` has a column for each of the `channels`. A controller gets the `driven` ones."""

    channels: tuple[str, ...]
    driven: tuple[Joint, ...]
    profile: Profile

    @property
    def trajectory(self) -> Trajectory:
        times, values = self.profile.times, self.profile.values
        nowhere = np.empty((len(times), 0, 3))
        return Trajectory(times, nowhere, (), channels=values, channel_names=self.channels)

    def fields(self) -> dict[str, Any]:
        """Those of a trajectory_msgs/JointTrajectory. Without a stamp, it starts on arrival."""
        names, profile = [joint.name for joint in self.driven], self.profile
        columns = [self.channels.index(name) for name in names]
        arrays = profile.values, profile.velocities, profile.accelerations
        points = []
        for row, time in enumerate(profile.times.tolist()):
            values = (each[row, columns].tolist() for each in arrays)
            point = dict(zip(("positions", "velocities", "accelerations"), values, strict=True))
            due = zip(("sec", "nanosec"), divmod(round(time * 1e9), 10**9), strict=True)
            points.append({**point, "time_from_start": dict(due)})
        return {"joint_names": names, "points": points}

    def starting_at(self, arm: Mapping[str, float], tolerance: float) -> "JointPlan":
        """This plan, with endless joints in the arm's own turn. Refused if the arm is elsewhere."""
        values = self.profile.values.copy()
        for joint in self.driven:
            column, now = values[:, self.channels.index(joint.name)], arm[joint.name]
            column += _whole_turns(joint, now - column[0])
            allowed = tolerance * (METRES_A_RADIAN if joint.kind == "prismatic" else 1)
            if not abs(now - column[0]) <= allowed:
                raise TrajsigError(
                    f"the arm is not at the plan's start: {joint.name} is at {now:.3f} and not "
                    f"{column[0]:.3f}; move it there, or plan from where it is"
                )
        return replace(self, profile=replace(self.profile, values=values))


def driven_joints(planner: Planner, robot: Robot, settings: ArmSettings) -> tuple[Joint, ...]:
    channels = () if planner.space.points else planner.space.channels
    own = [name for name, joint in robot.joints.items() if joint.leader == name]
    names = settings.arm_joints or [c for c in channels if c in own and not is_gripper(c)]
    if not names or not set(names) <= set(channels) & set(own):
        raise TrajsigError(
            f"the joints to drive ({', '.join(names) or 'none'}) must be among the plan's "
            f"({', '.join(channels) or 'none'}) and the URDF's ({', '.join(own)})"
        )
    return tuple(robot.joints[name] for name in dict.fromkeys(names))


def plan_joints(
    planner: Planner,
    robot: Robot,
    start: End = None,
    goal: End = None,
    duration: float = 0.0,
    force: bool = False,
    settings: ArmSettings = ArmSettings(),
) -> JointPlan:
    """As `Planner.plan`, and within the robot's limits, which `force` does not lift."""
    check_duration(duration)
    channels, driven = planner.space.channels, driven_joints(planner, robot, settings)
    times, stations = planner.stations(start, goal, force)
    speeds, accelerations = np.full((2, len(channels)), np.inf)
    for joint in driven:
        column = channels.index(joint.name)
        speeds[column], accelerations[column] = joint.speed, settings.max_acceleration
        beyond = np.maximum(joint.lower - stations[:, column], stations[:, column] - joint.upper)
        allowed = np.full(len(times), MOST_CLIPPED)
        allowed *= METRES_A_RADIAN if joint.kind == "prismatic" else 1
        # An end that is asked for must be met.
        allowed[[row for row, end in ((0, start), (-1, goal)) if end is not None]] = 1e-4
        worst = (beyond - allowed).argmax()
        if beyond[worst] > allowed[worst]:
            raise TrajsigError(
                f"{joint.name} would reach {stations[worst, column]:.3f}, outside its range of "
                f"{joint.lower:g} to {joint.upper:g}"
            )
        stations[:, column] = stations[:, column].clip(joint.lower, joint.upper)
    rate = planner.settings.path_rate
    profile = within_limits(times, stations, speeds, accelerations, rate, duration)
    return JointPlan(channels, driven, profile)


def start_from(planner: Planner, driven: tuple[Joint, ...], arm: Mapping[str, float]) -> End:
    """Where the arm is, with endless joints in the demonstrations' turn."""
    usual = dict(zip(planner.space.channels, planner.stations(None, None, True)[1][0], strict=True))
    return {j.name: arm[j.name] + _whole_turns(j, usual[j.name] - arm[j.name]) for j in driven}


def _whole_turns(joint: Joint, angle: float) -> float:
    return math.tau * round(angle / math.tau) if joint.kind == "continuous" else 0.0
