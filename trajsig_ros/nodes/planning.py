"""The quality node's plan service, and what it needs to know of the arm."""

import math
import time
from collections import deque
from typing import Any

from builtin_interfaces.msg import Duration
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from trajsig_ros.errors import TrajsigError
from trajsig_ros.feedback.planning.joints import ArmSettings, driven_joints, plan_joints, start_from
from trajsig_ros.feedback.planning.planner import End, Planner
from trajsig_ros.feedback.reference import Reference
from trajsig_ros.feedback.reproduction import PathSettings, reproduce
from trajsig_ros.io.urdf import Joint, Robot
from trajsig_ros.nodes.base import TrajsigNode
from trajsig_ros.nodes.qos import latching
from trajsig_ros.trajectory.types import Trajectory

# A joint's state is no longer known after this many seconds.
FRESH_SECONDS = 1.0
# A joint that reports more than this speed (rad/s) is not at rest.
REST_SPEED = 0.05
# Enough messages to hold one of each publisher that shares the topic.
STATES_KEPT = 100


class PlanService:
    def __init__(self, node: TrajsigNode) -> None:
        self._node, self._settings = node, node.settings(ArmSettings)
        self._robot = Robot.load(self._settings.urdf) if self._settings.urdf else None
        self._description, self._listening = "", False
        self._states: deque[tuple[float, bytes]] = deque(maxlen=STATES_KEPT)
        self._planners: dict[tuple[str, bool], Planner] = {}
        # Never latched, or a controller that starts later would get an old plan.
        self._commands = node.create_publisher(JointTrajectory, "~/joint_trajectory", 1)

    def use(self, reference: Reference | None) -> None:
        """The arm is listened to only for a reference that can have joints."""
        self._planners.clear()
        if reference and reference.space.channels and not self._listening:
            self._listening, subscribe = True, self._node.create_subscription
            subscribe(String, "robot_description", self._on_description, latching())
            # At 1 kHz, decoding each message would slow the feedback down.
            subscribe(JointState, "joint_states", self._on_state, qos_profile_sensor_data, raw=True)

    def plan(self, reference: Reference, request: Any, response: Any) -> Trajectory:
        """Fills all of the response but its `path`."""
        way = request.direction
        direction = [way.x, way.y, way.z] if way.x or way.y or way.z else None
        rebuilt = direction or request.scale or request.generalised
        turns = request.start_orientation, request.goal_orientation
        conditioned = request.goal or request.object or any(turns)
        switches = request.joints, request.from_here, request.execute, not reference.points
        if any((*switches, request.joint_names, request.start_joints, request.goal_joints)):
            if rebuilt or conditioned or request.start:
                raise TrajsigError("a plan for joints takes start_joints and goal_joints alone")
            path = self._for_joints(
                self._planner(reference, request.point, True), request, response
            )
        elif conditioned:
            if rebuilt:
                raise TrajsigError("a plan to a goal takes no direction, scale or generalised")
            start, goal = _pose(request.start, turns[0]), _pose(request.goal, turns[1])
            wish = start, goal, request.duration, request.force, _pose(request.object, ())
            path = self._planner(reference, request.point, False).plan(*wish)
        else:
            placing = _pose(request.start, ()), direction, request.scale or 1.0, request.duration
            settings = self._node.settings(PathSettings)
            path = reproduce(reference, request.point, *placing, request.generalised, settings)
        if path.channels is not None:
            response.channel_names = list(path.channel_names)
            response.channels = path.channels.ravel().tolist()
        return path

    def _planner(self, reference: Reference, point: str, joints: bool) -> Planner:
        # Any name stands for a lone point, so the names that were asked for must not pile up.
        if (point, joints) not in self._planners:
            settings = self._node.settings(PathSettings)
            self._planners = {(point, joints): Planner.of(reference, point, joints, settings)}
        return self._planners[point, joints]

    def _for_joints(self, planner: Planner, request: Any, response: Any) -> Trajectory:
        if not (self._robot or self._description):
            raise TrajsigError("no URDF has come on robot_description; publish it, or set urdf")
        robot, settings = self._robot or Robot(self._description), self._settings
        driven = driven_joints(planner, robot, settings)
        start, goal = (
            _joints(request, each) for each in (request.start_joints, request.goal_joints)
        )
        arm = self._arm(driven, needed=request.execute or request.from_here)
        if request.from_here:
            if start is not None:
                raise TrajsigError("give from_here or start_joints, not both")
            start = start_from(planner, driven, arm)
        plan = plan_joints(planner, robot, start, goal, request.duration, request.force, settings)
        if arm:
            plan = plan.starting_at(arm, settings.start_tolerance)
        if request.execute and not self._commands.get_subscription_count():
            raise TrajsigError(
                f"nothing listens on {self._commands.topic_name}; remap it to a controller"
            )
        fields = plan.fields()
        points = [
            JointTrajectoryPoint(**{**each, "time_from_start": Duration(**each["time_from_start"])})
            for each in fields["points"]
        ]
        response.joint_trajectory = JointTrajectory(
            joint_names=fields["joint_names"], points=points
        )
        if request.execute:
            self._commands.publish(response.joint_trajectory)
        response.message = "sent" if request.execute else "not sent"
        response.message += "" if arm else "; where the arm is was not checked"
        return plan.trajectory

    def _arm(self, driven: tuple[Joint, ...], needed: bool) -> dict[str, float]:
        """The joints as the controller knows them, never unwrapped; empty if they are unknown."""
        positions, speeds = dict[str, float](), dict[str, float]()
        oldest = time.monotonic() - FRESH_SECONDS
        for arrival, data in self._states:
            if arrival > oldest:
                state = deserialize_message(data, JointState)
                if len(state.position) == len(state.name):
                    positions.update(zip(state.name, state.position, strict=True))
                speeds.update(zip(state.name, state.velocity, strict=False))
        names = [joint.name for joint in driven]
        if unknown := [name for name in names if not math.isfinite(positions.get(name, math.nan))]:
            if needed:
                topic = self._node.resolve_topic_name("joint_states")
                raise TrajsigError(f"{topic} does not say where {', '.join(unknown)} is now")
            return {}
        if moving := [name for name in names if abs(speeds.get(name, 0.0)) > REST_SPEED]:
            raise TrajsigError(f"a plan starts at rest, but {', '.join(moving)} is moving")
        return positions

    def _on_state(self, data: bytes) -> None:
        self._states.append((time.monotonic(), data))

    def _on_description(self, message: String) -> None:
        self._description = message.data


def _pose(points: Any, turns: Any) -> list[float] | None:
    if turns and not points:
        raise TrajsigError("an orientation needs its position too")
    values = [value for each in points for value in (each.x, each.y, each.z)]
    return [*values, *(value for q in turns for value in (q.x, q.y, q.z, q.w))] or None


def _joints(request: Any, values: Any) -> End:
    names = request.joint_names
    if values and names and not len(set(names)) == len(names) == len(values):
        raise TrajsigError(f"{len(values)} joint values need as many different names")
    return (dict(zip(names, values, strict=True)) if names and values else list(values)) or None
