"""An option about what the input leaves open takes effect on every kind of input, or is refused."""

import numpy as np
import pytest

from trajsig_ros.cli.main import main
from trajsig_ros.io.bags.writer import BagWriter, header
from trajsig_ros.io.inputs import read_trajectory

URDF = """<robot name="slide"><link name="rail"/><link name="cart"/>
<joint name="travel" type="prismatic"><parent link="rail"/><child link="cart"/>
<axis xyz="0 1 0"/><limit lower="0" upper="9" velocity="1"/></joint></robot>"""
STEPS = np.arange(20)


@pytest.fixture
def converted(tmp_path):
    with BagWriter(tmp_path / "b") as bag:
        bag.write("/robot_description", "std_msgs/msg/String", 0.5, {"data": URDF})
        for step in STEPS:
            time = 1 + step / 10
            point = {"header": header(time), "point": {"x": 100.0 + step}}
            bag.write("/tip", "geometry_msgs/msg/PointStamped", time, point)
            joints = {"header": header(time), "name": ["travel"], "position": np.array([step / 50])}
            bag.write("/joint_states", "sensor_msgs/msg/JointState", time, joints)

    def convert(*options):
        output = tmp_path / "out.csv"
        assert main(["convert", str(tmp_path / "b"), "-o", str(output), *options]) == 0
        return read_trajectory(output)

    return convert


def test_a_bag_takes_the_unit_and_the_rate(converted):
    found = converted("--length-unit", "mm", "--rate", "20")
    np.testing.assert_allclose(found.positions[:, 0, 0], 0.1 + STEPS / 1000)
    np.testing.assert_allclose(found.times, 1 + STEPS / 20)


def test_a_bag_takes_the_tool_from_an_option_or_as_the_node_does(converted, tmp_path):
    config = tmp_path / "robot.yaml"
    config.write_text("pose_tracker: {ros__parameters: {topics: [/joint_states], tool: cart}}")
    for found in (converted("--tool", "cart"), converted("--config", str(config))):
        assert found.names == ("cart",)
        np.testing.assert_allclose(found.positions[:, 0, 1], STEPS / 50)


@pytest.mark.parametrize("name", ["set.npz", "clip.mp4"])
def test_input_that_has_its_units_refuses_another(tmp_path, capsys, name):
    (tmp_path / name).write_bytes(b"0")
    words = [str(tmp_path / name), "-o", str(tmp_path / "a.reference"), "--length-unit", "mm"]
    assert main(["reference", *words, "--landmarks", "hands"]) == 1
    assert "--length-unit does not apply" in capsys.readouterr().err
