import signal
import time

import numpy as np
import pytest
from sensor_msgs.msg import Image

from trajsig_ros import msg
from trajsig_ros.io.messages import seconds

SMALL = {"width": 160, "height": 120, "clutter": 3, "marker_radius": 0.06, "distractor": False}


# Once in a long while, Fast DDS's shared memory stays deaf to a killed process's successor.
@pytest.mark.flaky(reruns=1, only_rerun="in vain")
def test_each_node_of_a_camera_graph_can_be_killed_and_started_again(ros):
    """Consumers start first. The recognizer and pose_tracker have this test among their own."""
    parameters = {
        "quality": {},
        "descriptor": {},
        "triangulator": {},
        "stereo_tracker": {},
        "simulated_rig": SMALL,
    }
    smoothed = ros.collect(msg.Sample, "smoothed")
    nodes = {name: ros.start(name, wait=False, **values) for name, values in parameters.items()}

    def flows():
        since = ros.node.get_clock().now().to_msg().sec + 1
        ros.wait(
            lambda: any(
                message.header.stamp.sec >= since and np.isfinite(message.positions[0].z)
                for message in smoothed[-30:]
            ),
            "fresh points at the end of the graph",
        )
        before = ros.health("quality")["received"]
        ros.wait(lambda: ros.health("quality")["received"] != before, "points at the quality node")

    flows()
    ros.patience = 45.0
    for name, values in parameters.items():
        nodes[name].stop(signal.SIGKILL)
        nodes[name] = ros.start(name, wait=False, **values)
        flows()


def test_the_simulated_rig_is_on_time_again_after_it_stood_still(ros):
    images = [ros.collect(Image, f"{side}/image_raw") for side in ("left", "right")]
    rig = ros.start("simulated_rig", **SMALL)
    ros.wait(lambda: all(images))
    rig.popen.send_signal(signal.SIGSTOP)
    ros.sleep(2.0)
    rig.popen.send_signal(signal.SIGCONT)
    ros.wait(lambda: time.time() - seconds(images[0][-1].header.stamp) < 0.5, timeout=30)
