import json
from dataclasses import replace

import numpy as np
import pytest
import yaml
from scipy.spatial.transform import Rotation

from trajsig_ros import Planner, Preprocessing, Trajectory, TrajsigError, build_reference
from trajsig_ros.cli.main import main
from trajsig_ros.feedback.planning.joints import ArmSettings, plan_joints
from trajsig_ros.feedback.reference import ReferenceSettings
from trajsig_ros.feedback.reproduction import mean_path, reproduce
from trajsig_ros.io.archive import read_archive
from trajsig_ros.io.inputs import read_trajectory
from trajsig_ros.io.urdf import Robot
from trajsig_ros.simulation.pour import BOWL, CUP, pour

NEW = np.array([0.55, -0.3, 0.3])


@pytest.fixture(scope="module")
def pours():
    return build_reference([pour(seed) for seed in range(6)])


def tilts(path):
    upright = Rotation.from_quat(path.orientations[:, 0]).apply([0, 0, 1])[:, 2]
    return np.degrees(np.arccos(upright.clip(-1, 1)))


def test_a_plan_is_the_pour_that_would_have_been_shown_for_its_ends(pours):
    truth = pour(99, bowl=NEW)
    path = Planner.of(pours).plan(truth.positions[0, 0], NEW)
    xyz, gripper = path.positions[:, 0], path.channels[:, 0]
    assert xyz[[0, -1]] == pytest.approx(np.array([truth.positions[0, 0], NEW]), abs=1e-5)
    assert np.linalg.norm(xyz[:, None] - truth.positions[:, 0], axis=2).min(axis=1).max() < 0.03
    assert (path.frame, path.names, path.channel_names) == ("base_link", ("tool",), ("gripper",))
    # It grips before it leaves, and tilts only over the bowl.
    assert np.linalg.norm(xyz[gripper > 0.042] - xyz[0], axis=1).max() < 0.005
    assert np.linalg.norm(xyz[tilts(path) > 10] - NEW, axis=1).max() < 0.01
    assert (*gripper[[0, -1]], tilts(path)[-1] / 1000) == pytest.approx(
        (0.08, 0.04, 0.1), abs=0.003
    )
    assert np.linalg.norm(np.diff(xyz, axis=0)[[0, -1]], axis=1).max() < 1e-4


def test_a_far_goal_is_refused_unless_forced_and_then_the_cup_stays_upright(pours):
    planner, far = Planner.of(pours), np.array([0.45, 3.0, 0.25])
    with pytest.raises(TrajsigError, match=r"the goal is 3\.\d+ m from the nearest"):
        planner.plan(goal=far)
    path = planner.plan(goal=far, force=True)
    assert path.positions[-1, 0] == pytest.approx(far, abs=1e-5)
    assert np.ptp(path.positions[:, 0, 0]) < 0.15 and path.positions[:, 0, 2].max() < 0.45
    assert tilts(path)[np.linalg.norm(path.positions[:, 0] - far, axis=1) > 0.05].max() < 5


@pytest.mark.parametrize("heading", [-80, 30, 179])
def test_a_pose_is_met_and_a_turn_about_the_vertical_tips_nothing(pours, heading):
    planner, turned = Planner.of(pours), Rotation.from_euler("xz", [100, heading], degrees=True)
    path = planner.plan([*CUP, 0, 0, 0, 1], [*NEW, *turned.as_quat()], force=heading > 90)
    ends = Rotation.from_quat(path.orientations[[0, -1], 0])
    assert max(ends[0].magnitude(), (ends[1] * turned.inv()).magnitude()) < 1e-4
    assert tilts(path) == pytest.approx(tilts(planner.plan(CUP, NEW)), abs=3)


@pytest.mark.parametrize(
    ("wish", "cause"),
    [
        ({"start": [*CUP, 1, 0, 0, 0]}, r"the start is tilted 1\d\d°"),
        ({"start": [*CUP, 0, 0, 1, 0]}, r"the start is turned 1\d\d°"),
        ({"start": [*CUP, 0, 0, 0, 0]}, "unit quaternion"),
        ({"goal": [0, 0]}, "the goal must be 3 finite numbers: x, y, z"),
        ({"goal": [0, np.nan, 0], "force": True}, "finite"),
        ({"goal": {"elbow": 1}}, "x, y, z"),
        ({"duration": -1}, "duration"),
        ({"object_position": NEW}, "whose goal is a point"),
    ],
)
def test_what_cannot_be_meant_is_refused(pours, wish, cause):
    with pytest.raises(TrajsigError, match=cause):
        Planner.of(pours).plan(**wish)


def test_a_plan_follows_the_object_and_ends_beside_it_as_the_demonstrations_do():
    shown = []
    for each in map(pour, range(6)):
        bowl = np.broadcast_to(each.positions[-1] - [0, 0.1, 0.2], each.positions.shape)
        positions = np.concatenate([each.positions, bowl], axis=1)
        shown.append(Trajectory(each.times, positions, ("tool", "bowl")))
    planner = Planner.of(build_reference(shown, ReferenceSettings(goal="bowl")))
    path = planner.plan(object_position=NEW - [0, 0.1, 0.2])
    assert path.positions[-1, 0] == pytest.approx(NEW, abs=0.002)


def test_a_gripper_that_was_never_heard_is_not_planned():
    silent = build_reference([replace(each := pour(0), channels=np.nan * each.channels)])
    for path in Planner.of(silent).plan(), reproduce(silent), mean_path(silent):
        assert (path.names, path.channel_names) == (("tool",), ())


def test_a_rebuilt_pour_heads_along_its_direction_and_is_never_turned_over(pours):
    same, across = (reproduce(pours, direction=way) for way in ([0, -1, 0], [1, 0, 0]))
    assert same.positions[-1, 0] == pytest.approx(BOWL, abs=0.08)
    assert (across.positions[-1] - across.positions[0])[0] == pytest.approx(
        [0.5, 0, 0.15], abs=0.04
    )
    assert tilts(across) == pytest.approx(tilts(reproduce(pours)), abs=1e-3)
    with pytest.raises(TrajsigError, match="tip the tool over"):
        reproduce(pours, direction=[0, 0, -1])


def test_real_pours_stay_on_their_side(data):
    found = read_archive(data / "robots/robotasks.npz")
    shown = [each.trajectory for each in found if each.segments[0].label == "pouring"]
    reference = build_reference(shown)
    for path in reproduce(reference, direction=[0, -1, 0]), Planner.of(reference).plan():
        assert path.positions[-1, 0] == pytest.approx(shown[0].positions[-1, 0], abs=0.06)
        assert tilts(path)[[0, -1]] == pytest.approx(tilts(shown[0])[[0, -1]], abs=12)


def test_a_real_arms_joints_keep_its_limits_and_put_its_tool_at_the_goal(data):
    pytest.importorskip("pytransform3d")
    found = read_archive(data / "robots/franka.npz")
    left_out, *shown = (each.trajectory for each in found if each.segments[0].label == "pouring")
    reference, robot = build_reference(shown), Robot.load(data / "robots/panda.urdf")
    assert Planner.of(reference).plan().channel_names == ()
    planner, (start, goal) = Planner.of(reference, joints=True), left_out.channels[[0, -1]]
    plan = plan_joints(planner, robot, start, goal, settings=ArmSettings(max_acceleration=1.0))
    times, values = plan.profile.times, plan.profile.values
    assert values[[0, -1]] == pytest.approx(np.array([start, goal]), abs=1e-6)
    assert np.abs(np.diff(values, 2, axis=0)).max() / times[1] ** 2 <= 1
    assert np.gradient(values, times, axis=0) == pytest.approx(plan.profile.velocities, abs=0.01)
    with pytest.raises(TrajsigError, match=r"panda_joint4 would reach 0\.500, outside its range"):
        plan_joints(planner, robot, goal={"panda_joint4": 0.5}, force=True)


def test_the_command_writes_a_path_and_spares_other_files(pours, tmp_path, capsys):
    pours.save(file := tmp_path / "pour.reference")
    line = ["plan", str(file), "--json", "--start=0.4,0.3,0.1", "--goal=0.55,-0.3,0.3", "-o"]
    assert main([*line, str(out := tmp_path / "plan.csv")]) == 0
    assert json.loads(capsys.readouterr().out)["goal"] == pytest.approx(NEW)
    assert out.read_text().startswith("t,x,y,z,qx")
    assert read_trajectory(out).positions[-1, 0] == pytest.approx(NEW)
    assert main([*line, str(out), "--scale", "2"]) == main([*line, str(file), "--force"]) == 1
    assert main(["plan", str(file), "--goal=5,5,5", "-o", str(tmp_path / "far.csv")]) == 1
    assert not (tmp_path / "far.csv").exists()


def test_the_command_writes_a_joint_trajectory_without_the_gripper(tmp_path, capsys):
    pytest.importorskip("pytransform3d")
    (urdf := tmp_path / "r.urdf").write_text(
        """<robot name="r"><link name="a"/><link name="b"/><joint name="lift" type="revolute">
        <parent link="a"/><child link="b"/><limit lower="-1" upper="1" velocity="0.1"/>
        </joint></robot>"""
    )
    each = pour(0)
    values = np.c_[each.positions[:, 0, 1], each.channels]
    joints = replace(each.select([]), channels=values, channel_names=("lift", "gripper"))
    build_reference([joints], preprocessing=Preprocessing()).save(file := tmp_path / "r.reference")
    line = [
        "plan",
        str(file),
        "--goal=-0.25",
        "--joint-trajectory",
        str(out := tmp_path / "a.yaml"),
    ]
    assert main(line) == 1 and "give --urdf" in capsys.readouterr().err
    for _ in range(2):
        assert main([*line, "--urdf", str(urdf), "-o", str(tmp_path / "a.csv")]) == 0
    found, table = yaml.safe_load(out.read_text()), read_trajectory(tmp_path / "a.csv")
    assert (found["joint_names"], found["points"][-1]["positions"]) == (
        ["lift"],
        [pytest.approx(-0.25)],
    )
    assert 0.09 < max(abs(point["velocities"][0]) for point in found["points"]) <= 0.1
    lift, gripper = table.channels.T
    assert np.ptp(lift[gripper > 0.042]) < 0.01
