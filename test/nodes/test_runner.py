import re
import signal
import sys
from functools import partial
from pathlib import Path

import pytest
from ament_index_python.packages import get_package_prefix
from geometry_msgs.msg import PointStamped

from trajsig_ros import msg
from trajsig_ros.cli.main import main
from trajsig_ros.io.config import NODES
from trajsig_ros.nodes.conversions import header_message
from trajsig_ros.nodes.sandbox import isolate

EXECUTABLES = Path(get_package_prefix("trajsig_ros"), "lib/trajsig_ros")
CONFIG = """
left_pose_tracker: {ros__parameters: {topics: [hand], names: [left]}}
arm/pose_tracker: {ros__parameters: {topics: [tool], names: [tip]}}
"""
NEVER_SUBSCRIBES = """
import sys, rclpy
from trajsig_ros.nodes.base import TrajsigNode

rclpy.init(args=["--ros-args", "-r", sys.argv[1]])
node = TrajsigNode("slow")
node.expect("hand")
rclpy.spin(node)
"""


def point_in(frame):
    return PointStamped(header=header_message(1.0, frame))


def test_run_starts_every_node_lets_the_command_line_win_and_ends_on_ctrl_c(ros, tmp_path):
    (tmp_path / "nodes.yaml").write_text(CONFIG)
    out = ros.collect(msg.Sample, "points")
    process = ros.spawn(
        *(sys.executable, "-m", "trajsig_ros.cli", "run", tmp_path / "nodes.yaml", "--ros-args"),
        *("-r", f"__ns:={ros.namespace}", "-p", "names:=[right]"),
    )
    for topic in ("hand", "tool"):
        send = partial(ros.publisher(PointStamped, topic).publish, point_in(topic))
        ros.node.create_timer(0.02, send)
    ros.wait(lambda: {message.header.frame_id for message in out} == {"hand", "tool"})
    assert {message.names[0] for message in out} == {"right"}
    process.popen.send_signal(signal.SIGINT)
    assert process.stop() == 0


def test_an_installed_node_drops_what_queued_up_while_it_stood_still(ros):
    assert {path.name for path in EXECUTABLES.iterdir()} >= {*NODES, "trajsig"}
    out = ros.collect(msg.Sample, "points")
    node = ros.spawn(EXECUTABLES / "pose_tracker", "--ros-args", "-r", f"__ns:={ros.namespace}")
    hand = ros.publisher(PointStamped, "hand")
    ros.wait(lambda: hand.publish(point_in("fresh")) or out)

    def stall():
        node.popen.send_signal(signal.SIGSTOP)
        ros.sleep(0.3)
        hand.publish(point_in("stale"))
        ros.sleep(1.2)
        node.popen.send_signal(signal.SIGCONT)
        ros.sleep(1.0)
        return ros.health("pose_tracker")["stale"] != "0"

    # The middleware may itself lose a best-effort message to a stopped process.
    ros.wait(stall, timeout=30)
    assert "stale" not in {message.header.frame_id for message in out}
    assert node.stop(signal.SIGTERM) == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tracker: {ros__parameters: {}}", "must end in one of"),
        ("2_recognizer: {ros__parameters: {}}", "must not start with a number"),
        ("recognizer: {ros__parameters: {sensitivity: 3}}", "between 0 and 1"),
        ("recognizer: {ros__parameters: {model: no.model}}", "no.model: cannot read"),
        ("recognizer: {ros__parameters: {model: }}", "model has no value"),
        ("pose_tracker: {ros__parameters: {topics: [a, 1]}}", "not a ROS parameter"),
        ("pose_tracker: {ros__parameters: {topics: [a b]}}", "must not contain characters"),
    ],
)
def test_a_bad_configuration_is_one_line(tmp_path, capfd, text, cause):
    isolate()
    (tmp_path / "nodes.yaml").write_text(text)
    assert main(["run", str(tmp_path / "nodes.yaml")]) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert "nodes.yaml" in line
    assert cause in line


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_first_start_says_that_it_compiles_and_stops_without_finishing(ros, tmp_path, how):
    node = ros.spawn(
        *("env", f"NUMBA_CACHE_DIR={tmp_path}", sys.executable, "-m", "trajsig_ros.nodes.runner"),
        *("descriptor", "--ros-args", "-r", f"__ns:={ros.namespace}"),
    )
    ros.wait(lambda: "compiling" in node.log)
    assert node.stop(how) == 0
    assert len(list(tmp_path.rglob("*.nbc"))) < 3


def test_a_usable_topic_that_is_not_yet_subscribed_to_is_not_called_unusable(ros):
    ros.publisher(PointStamped, "hand", subscribers=0)
    node = ros.spawn(sys.executable, "-c", NEVER_SUBSCRIBES, f"__ns:={ros.namespace}")
    # Until discovery is done, the warning may be that there is no publisher.
    ros.wait(lambda: "it has a publisher" in node.log or "cannot use" in node.log)
    assert "cannot use" not in node.log


def test_a_node_that_sends_images_has_shared_memory_for_many(ros):
    maps = Path(f"/proc/{ros.start('simulated_rig').popen.pid}/maps").read_text()
    spans = re.findall(r"(?m)^(\w+)-(\w+) .* /dev/shm/fast", maps)
    if not spans:
        pytest.skip("the middleware is not Fast DDS")
    assert max(int(end, 16) - int(start, 16) for start, end in spans) > 10 * 640 * 480 * 3
