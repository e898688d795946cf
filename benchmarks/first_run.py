"""What a new user waits for: `make demo` in a fresh clone, and then each node's first start.

It clones the checkout's last commit, and needs the network or pip's cache.
"""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
# Run in the clone. A node is timed until its first line on /diagnostics is heard. Bare rclpy nodes
# show how much of that is the middleware's discovery.
STARTS = """
import sys, time
from benchmarks.timing import cpu_seconds
from trajsig_ros.nodes.sandbox import Sandbox

nodes = dict.fromkeys(("stereo_tracker", "triangulator", "rgbd_tracker", "mono_tracker"), {})
nodes |= dict.fromkeys(("skeleton_tracker", "pose_tracker", "descriptor"), {})
nodes["recognizer"] = {"model": "trajsig-demo/digits.model"}
nodes["quality"] = {"reference": "trajsig-demo/eight.reference"}
with Sandbox() as ros:
    for name, parameters in nodes.items():
        start = time.monotonic()
        node = ros.start(name, **parameters)
        taken = f"{time.monotonic() - start:5.1f} s, and {cpu_seconds(node.popen):.1f} s of CPU"
        print(f"  {name:18}{taken}", "and it compiled" * ("compiling" in node.log))
    for name in (f"bare{number}" for number in range(5)):
        start = time.monotonic()
        spin = f"import rclpy; rclpy.init(); rclpy.spin(rclpy.create_node({name!r}))"
        ros.spawn(sys.executable, "-c", spin)
        ros.wait(lambda: name in ros.node.get_node_names())
        print(f"  {name:18}{time.monotonic() - start:5.1f} s")
"""


def timed(title, script, folder):
    inherited = ("PYTHONPATH", "VIRTUAL_ENV", "AMENT_PREFIX_PATH", "CMAKE_PREFIX_PATH")
    clean = {key: value for key, value in os.environ.items() if key not in inherited}
    start, before = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=clean, capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode())
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    print(f"{title:34}{time.monotonic() - start:5.0f} s, and {cpu:3.0f} s of CPU", flush=True)
    return done.stdout.decode()


def main():
    with TemporaryDirectory() as scratch:
        subprocess.run(["git", "clone", "-q", ROOT, scratch], check=True)
        timed("make demo", "make demo", scratch)
        forget = "find trajsig_ros -name '*.nb[ic]' -delete"
        timed(
            "trajsig compile, with no cache", f"{forget}; . .venv/ros.sh; trajsig compile", scratch
        )
        timed("make build, for the extras", "make build", scratch)
        Path(scratch, "starts.py").write_text(STARTS)
        print(timed("Each node, started once", ". .venv/ros.sh; python starts.py", scratch), end="")


if __name__ == "__main__":
    main()
