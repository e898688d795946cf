import math

import numpy as np
import pytest
from geometry_msgs.msg import Point
from nav_msgs.msg import Path
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

from trajsig_ros import Trajectory, build_reference, srv
from trajsig_ros.simulation.pour import pour

URDF = """<robot name="r"><link name="a"/><link name="b"/><link name="c"/>
<joint name="turn" type="continuous"><parent link="a"/><child link="b"/></joint>
<joint name="lift" type="revolute"><parent link="b"/><child link="c"/>
<limit lower="-1" upper="1" velocity="0.2"/></joint></robot>"""


def test_a_pour_is_planned_to_a_goal_with_its_gripper(ros, tmp_path):
    build_reference([pour(seed) for seed in range(3)]).save(tmp_path / "pour")
    ros.start("quality", reference=tmp_path / "pour")
    paths = ros.collect(Path, "reference_path", latched=True)
    found = ros.call(srv.PlanPath, "quality/plan", goal=[goal := Point(x=0.5, y=-0.3, z=0.3)])
    last = found.path.poses[-1].pose.position
    assert (last.x, last.y, last.z) == pytest.approx((0.5, -0.3, 0.3), abs=1e-5)
    assert (found.channel_names, len(found.channels)) == (["gripper"], len(found.path.poses))
    ros.wait(lambda: paths and paths[-1] == found.path)
    assert "force the plan" in ros.call(srv.PlanPath, "quality/plan", goal=[Point(x=5.0)]).message
    assert not ros.call(srv.PlanPath, "quality/plan", goal=[goal], scale=2.0).success
    assert not ros.call(srv.PlanPath, "quality/plan", goal=[goal], execute=True).success


def test_a_controller_gets_only_the_plan_that_is_asked_for_from_where_the_arm_is(ros, tmp_path):
    pytest.importorskip("pytransform3d")
    times = np.linspace(0, 3, 90)
    values = np.outer((1 - np.cos(times / 3 * np.pi)) / 2, [1.0, 0.6])
    shown = Trajectory(times, np.empty((90, 0, 3)), (), None, "", None, values, ("turn", "lift"))
    build_reference([shown]).save(tmp_path / "arm")
    ros.start("quality", reference=tmp_path / "arm")

    def plan(**wish):
        return ros.call(srv.PlanPath, "quality/plan", **wish)

    assert "no URDF" in plan().message
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    ros.publisher(String, "robot_description", qos=latched).publish(String(data=URDF))
    ros.wait(lambda: plan().success)
    assert "does not say where turn, lift is" in plan(execute=True).message
    # The endless joint is a whole turn from where it was demonstrated.
    state = JointState(name=["lift", "turn"], position=[0.1, math.tau])
    states = ros.publisher(JointState, "joint_states")
    ros.node.create_timer(0.02, lambda: states.publish(state))
    ros.wait(lambda: "not at the plan's start: lift is at 0.100" in plan().message)
    ros.wait(lambda: "nothing listens" in plan(from_here=True, execute=True).message)

    sent = ros.collect(JointTrajectory, "quality/joint_trajectory")
    ros.wait(lambda: plan(from_here=True).message == "not sent")
    assert not plan(execute=True, force=True).success
    wish = {"from_here": True, "execute": True, "joint_names": ["lift"], "goal_joints": [0.7]}
    found = ros.wait(lambda: (each := plan(**wish)).success and each).joint_trajectory
    assert ros.wait(lambda: sent) == [found]
    ends = [[*point.positions, *point.velocities] for point in (found.points[0], found.points[-1])]
    expected = [[math.tau, 0.1, 0, 0], [math.tau + 1, 0.7, 0, 0]]
    assert np.array(ends) == pytest.approx(np.array(expected), abs=1e-3)
    assert max(point.velocities[1] for point in found.points) <= 0.2
    state.velocity = [0.3, 0.0]
    ros.wait(lambda: "lift is moving" in plan(from_here=True).message)
