import shutil
from pathlib import Path

import pytest
from geometry_msgs.msg import PointStamped

from trajsig_ros import msg, srv

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="ros2launch is not installed")
LAUNCH_FILES = sorted(path.name for path in Path(__file__).parents[2].glob("launch/*.launch.py"))


@pytest.mark.parametrize("name", LAUNCH_FILES)
def test_every_launch_file_loads(ros, name):
    process = ros.spawn("ros2", "launch", "--show-args", "trajsig_ros", name)
    ros.wait(lambda: process.popen.poll() == 0)
    assert "'config'" in process.log


def test_launch_passes_the_namespace_and_the_parameters_on(ros, digits_model, tmp_path):
    config = tmp_path / "nodes.yaml"
    config.write_text(
        "pose_tracker: {ros__parameters: {topics: [tip], names: ['7']}}\n"
        "recognizer: {ros__parameters: {disabled: ['5']}}"
    )
    out = ros.collect(msg.Sample, "points")
    process = ros.spawn(
        *("ros2", "launch", "trajsig_ros", "recognizer.launch.py", f"config:={config}"),
        *(f"model:={digits_model}", f"namespace:={ros.namespace}"),
    )
    assert ros.call(srv.ListGestures, "recognizer/list").enabled == [True, False, True]
    tip = ros.publisher(PointStamped, "tip")
    assert ros.wait(lambda: tip.publish(PointStamped()) or out)[0].names == ["7"]
    assert process.stop() == 0
    assert process.log.count("finished cleanly") == 2
