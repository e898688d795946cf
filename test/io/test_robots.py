import json
import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from trajsig_ros.cli.main import main
from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.archive import read_archive
from trajsig_ros.io.bags.writer import BagWriter, header
from trajsig_ros.io.datasets import read_dataset
from trajsig_ros.io.inputs import read_trajectory
from trajsig_ros.io.joints import JOINTS_TYPE
from trajsig_ros.io.lerobot import LeRobotDataset
from trajsig_ros.io.tables.reader import TableSettings
from trajsig_ros.io.urdf import Robot

pytest.importorskip("pytransform3d")
pyarrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")

# A turntable with a telescope, whose second stage follows the first.
URDF = """<?xml version="1.0"?><robot name="crane">
<link name="floor"><visual><geometry><mesh filename="package://no/where.dae"/></geometry></visual>
</link><link name="table"/><link name="stage"/><link name="tip"/>
<joint name="turn" type="continuous"><parent link="floor"/><child link="table"/>
  <origin xyz="0 0 1"/><axis xyz="0 0 1"/><limit velocity="2" lower="0" upper="0"/></joint>
<joint name="reach" type="prismatic"><parent link="table"/><child link="stage"/>
  <limit lower="0" upper="0.1" velocity="0.5"/></joint>
<joint name="follow" type="prismatic"><parent link="stage"/><child link="tip"/>
  <mimic joint="reach" multiplier="2" offset="0.1"/></joint></robot>"""
TIMES = 1 + np.arange(60) / 30
TURN = 2.5 + np.arange(60) / 30


def joints(bag, time, **values):
    fields = {"header": header(time), "name": [*values], "position": np.array([*values.values()])}
    bag.write("/joint_states", JOINTS_TYPE, time, fields)


@pytest.fixture
def crane(tmp_path):
    """The arm names its joints in any order, and the gripper's driver shares its topic."""
    with BagWriter(tmp_path / "b") as bag:
        bag.write("/robot_description", "std_msgs/msg/String", 0.5, {"data": URDF})
        for row, (time, turn) in enumerate(zip(TIMES, TURN, strict=True)):
            values = [("turn", math.remainder(turn, math.tau)), ("reach", 0.2)]
            joints(bag, time, **dict(values[:: (-1) ** row]))
            if row % 3 == 0:
                joints(bag, time + 0.01, finger=6.0 * (row >= 30))
    return tmp_path / "b"


def test_joints_are_matched_by_name_and_do_not_wrap(crane):
    found = read_trajectory(crane)
    assert (found.names, found.channel_names) == ((), ("turn", "reach", "finger"))
    np.testing.assert_allclose(found.times, TIMES)
    np.testing.assert_allclose(found.channels[:, 0], TURN)
    assert found.channels[1:, 2].tolist() == [0] * 30 + [6] * 29


def test_the_tool_follows_the_recorded_description_past_its_limits(crane, tmp_path):
    found = read_trajectory(crane, (), TableSettings(tool="tip"))
    circle = np.c_[0.7 * np.cos(TURN), 0.7 * np.sin(TURN), np.ones(60)]
    assert (found.names, found.frame) == (("tip",), "floor")
    np.testing.assert_allclose(found.positions[:, 0], circle, atol=1e-9)
    errors = Rotation.from_quat(found.orientations[:, 0]) * Rotation.from_rotvec(
        np.outer(TURN, [0, 0, -1])
    )
    assert errors.magnitude().max() < 1e-6

    (urdf := tmp_path / "crane.urdf").write_text(URDF)
    (table := tmp_path / "a.csv").write_text("time,reach,turn\n0,0.2,0\n")
    settings = TableSettings(tool="floor", base="tip", urdf=str(urdf))
    assert read_trajectory(table, (), settings).positions[0, 0] == pytest.approx([-0.7, 0, -1])
    table.write_text("time,reach\n0,0.2\n")
    with pytest.raises(TrajsigError, match="needs turn, but the input has reach"):
        read_trajectory(table, (), settings)


def test_limits_and_unusable_descriptions():
    robot = Robot(URDF)
    limits = [(joint.lower, joint.upper, joint.speed) for joint in robot.joints.values()]
    assert limits[:2] == [(-math.inf, math.inf, 2), (0, 0.1, 0.5)]
    assert robot.chain("tip").joints == ("turn", "reach")
    for text, tool, cause in [
        (URDF[:200], "tip", "not a usable URDF"),
        ('<robot xmlns:x="http://ros.org/wiki/xacro"><x:arm/></robot>', "tip", "run xacro"),
        (URDF, "hook", "no link hook; it has floor"),
        (URDF, "floor", "no joint"),
    ]:
        with pytest.raises(TrajsigError, match=cause):
            Robot(text).chain(tool)


@pytest.mark.parametrize(
    ("name", "urdf", "tool", "base", "flange"),
    [
        ("franka", "panda", "panda_link8", "", 0.103),
        ("ur5e_gripper", "ur5e", "tool0", "base", 0),
        ("ur5e_labelled", "ur5e", "tool0", "base", 0),
    ],
)
def test_the_tool_is_where_real_arms_report_it(data, name, urdf, tool, base, flange):
    chain = Robot.load(data / f"robots/{urdf}.urdf").chain(tool, base)
    for recording in read_archive(data / f"robots/{name}.npz"):
        found = chain.with_tool(recording.trajectory)
        tip = found.positions[:, 0] + Rotation.from_quat(found.orientations[:, 0]).apply(
            [0, 0, flange]
        )
        assert np.linalg.norm(tip - recording.trajectory.positions[:, 0], axis=1).max() < 0.002


@pytest.mark.parametrize("clock", [0, 1000], ids=["one clock", "recorded on another clock"])
def test_a_gripper_goes_along_with_a_pose_whatever_its_rate(tmp_path, clock):
    with BagWriter(tmp_path / "b") as bag:
        for row, time in enumerate(TIMES):
            bag.write(
                "/tool", "geometry_msgs/msg/PoseStamped", clock + time, {"header": header(time)}
            )
            if row in (0, 40):
                bag.write("/gripper", "std_msgs/msg/Float64", clock + time - 1e-3, {"data": row})
            for later in (0, 0.01, 0.02):
                fields = {
                    "header": header(time + later),
                    "name": ["jaw"],
                    "position": np.array([time + later]),
                }
                bag.write("/hand", JOINTS_TYPE, clock + time + later, fields)
    found = read_trajectory(tmp_path / "b", ["/gripper", "/tool", "/hand"])
    assert (found.names, found.channel_names) == (("tool",), ("gripper", "jaw"))
    assert found.channels[:, 0].tolist() == [0] * 40 + [40] * 20
    np.testing.assert_allclose(found.channels[:, 1], TIMES)


def lerobot(folder, version, lengths, names):
    (folder / "meta").mkdir()
    (folder / "data/chunk-000").mkdir(parents=True)
    features = {"observation.state": {"dtype": "float32", "shape": [2], "names": names}}
    info = {"codebase_version": version, "fps": 10, "total_episodes": len(lengths)}
    (folder / "meta/info.json").write_text(json.dumps(info | {"features": features}))
    if version == "v2.1":
        lines = (json.dumps({"task_index": i, "task": task}) for i, task in enumerate("ab"))
        (folder / "meta/tasks.jsonl").write_text("\n".join(lines))
    else:
        tasks = pyarrow.table({"task_index": [0, 1], "__index_level_0__": ["a", "b"]})
        parquet.write_table(tasks, folder / "meta/tasks.parquet")
    parts = [
        pyarrow.table(
            {
                "observation.state": [
                    [math.remainder(i / 4, math.tau), index] for i in range(count)
                ],
                "timestamp": np.arange(count) / 10,
                "episode_index": [index] * count,
                "task_index": [index % 2] * count,
            }
        )
        for index, count in enumerate(lengths)
    ]
    for index, part in enumerate(parts if version == "v2.1" else [pyarrow.concat_tables(parts)]):
        parquet.write_table(part, folder / f"data/chunk-000/file-{index}.parquet")


@pytest.mark.parametrize(
    ("version", "names", "expected"),
    [
        ("v2.1", {"motors": ["wrist", "jaw"]}, ("wrist", "jaw")),
        ("v3.0", [["wrist", "jaw"]], ("wrist", "jaw")),
        ("v3.0", ["state"], ("state_0", "state_1")),
    ],
)
def test_episodes_come_one_by_one_with_their_task(tmp_path, version, names, expected):
    lengths = [3, 8189, 9000, 1]
    lerobot(tmp_path, version, lengths, names)
    episodes = list(LeRobotDataset(tmp_path))
    assert [(each.index, each.task) for each in episodes] == list(enumerate("abab"))
    for episode, count in zip(episodes, lengths, strict=True):
        assert episode.trajectory.channel_names == expected
        np.testing.assert_allclose(episode.trajectory.channels[:, 0], np.arange(count) / 4)


def test_a_data_set_is_labelled_data_whose_labels_are_its_tasks(tmp_path):
    lerobot(tmp_path, "v3.0", [5, 6, 7], None)
    found = [(each.segments[0].label, len(each.trajectory)) for each in read_dataset(tmp_path)]
    assert found == [("a", 5), ("b", 6), ("a", 7)]


def test_a_partial_download_is_named(tmp_path, caplog, capsys):
    lerobot(tmp_path, "v2.1", [5, 5, 5], None)
    assert main(["convert", str(tmp_path), "--episode", "1", "-o", str(tmp_path / "a.csv")]) == 0
    assert read_trajectory(tmp_path / "a.csv").channels[:, 1].tolist() == [1] * 5
    (tmp_path / "data/chunk-000/file-2.parquet").unlink()
    assert len(list(LeRobotDataset(tmp_path))) == 2
    assert "holds 2 episodes, but declares 3" in caplog.text
    (tmp_path / "data/chunk-000/file-1.parquet").write_text("version https://git-lfs")
    assert main(["info", str(tmp_path)]) == 1
    assert "file-1.parquet: damaged, or not fully downloaded" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["lerobot_v21", "lerobot_v3"])
def test_real_data_sets_hold_what_they_declare(data, name):
    info = json.loads((data / "robots" / name / "meta/info.json").read_text())
    episodes = list(LeRobotDataset(data / "robots" / name))
    assert [each.index for each in episodes] == list(range(info["total_episodes"]))
    assert sum(len(each.trajectory) for each in episodes) == info["total_frames"]
    assert np.diff(episodes[-1].trajectory.times) == pytest.approx(1 / info["fps"], abs=1e-5)
