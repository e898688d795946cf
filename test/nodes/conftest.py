"""Node tests run real nodes over DDS, on this machine only. Without ROS they are not collected."""

from importlib.util import find_spec

import pytest

HAS_ROS = bool(find_spec("rclpy") and find_spec("trajsig_ros.msg"))
collect_ignore_glob = [] if HAS_ROS else ["*.py"]


@pytest.fixture
def ros():
    """A Sandbox. The nodes' logs are shown if the test fails, and a traceback in one fails it."""
    from trajsig_ros.nodes.sandbox import Sandbox

    with Sandbox() as sandbox:
        yield sandbox
        logs = "".join(process.log for process in sandbox.processes)
    print(logs)
    assert "Traceback" not in logs
