"""A robot and a base station: two network namespaces that are linked only to each other."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

SOURCE = """
import itertools, time, rclpy
from geometry_msgs.msg import Point, PointStamped
from trajsig_ros.nodes.conversions import header_message
from trajsig_ros.simulation.person import Person

rclpy.init()
hand = rclpy.create_node("source").create_publisher(PointStamped, "hand", 10)
path = Person(9).perform("8").trajectory.positions[45:, 0].tolist()
for index, (x, y, z) in zip(range(30_000), itertools.cycle(path)):
    hand.publish(PointStamped(header=header_message(index / 30), point=Point(x=x, y=y, z=z)))
    time.sleep(0.01)
"""


def ip(words):
    subprocess.run(["ip", *words.split()], check=True)


def is_linked(host):
    return "state UP" in subprocess.check_output(["ip", "-n", host, "link"], text=True)


@pytest.fixture
def hosts():
    robot, base = (f"trajsig-{role}-{os.getpid()}" for role in ("robot", "base"))
    if not shutil.which("ip") or subprocess.run(["ip", "netns", "add", robot]).returncode:
        pytest.skip("network namespaces need root and iproute2")
    try:
        ip(f"netns add {base}")
        ip(f"-n {robot} link add wire type veth peer name wire netns {base}")
        for number, host in enumerate((robot, base), 1):
            ip(f"-n {host} address add 10.77.0.{number}/30 dev wire")
            ip(f"-n {host} link set lo up")
            ip(f"-n {host} link set wire up")
        yield robot, base
    finally:
        for host in (robot, base):
            subprocess.run(["ip", "netns", "delete", host])


def test_recognition_resumes_after_the_link_is_cut_and_restored(hosts, ros, digits_model):
    def start(host, *arguments):
        # Shared memory would carry the messages past the link.
        settings = ("ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET", "FASTDDS_BUILTIN_TRANSPORTS=UDPv4")
        return ros.spawn("ip", "netns", "exec", host, "env", *settings, sys.executable, *arguments)

    robot, base = hosts
    runner = ("-m", "trajsig_ros.nodes.runner")
    # The kernel takes up to a second to report a link, and Fast DDS looks only when it starts.
    ros.wait(lambda: all(map(is_linked, hosts)))
    source = start(robot, "-c", SOURCE)
    start(robot, *runner, "pose_tracker")
    station = start(base, *runner, "recognizer", "--ros-args", "-p", f"model:={digits_model}")
    ros.wait(lambda: "gesture 8" in station.log)

    ip(f"-n {robot} link set wire down")
    ros.sleep(1.5)
    silent = len(station.log)
    ros.sleep(1.0)
    assert "gesture" not in station.log[silent:]
    ip(f"-n {robot} link set wire up")
    ros.wait(lambda: "gesture 8" in station.log[silent:])
    source.stop(signal.SIGKILL)
