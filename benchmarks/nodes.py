"""Latency, throughput and idle load of pose_tracker and recognizer, beside bare rclpy relays.

    . .venv/ros.sh && python benchmarks/nodes.py

All chains run at once and take turns, so that other load falls on them alike. The input is the
simulated person.
"""

import os
import re
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import rclpy
import yaml
from geometry_msgs.msg import Point, PointStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from timing import cpu_seconds

from trajsig_ros import msg
from trajsig_ros.io.messages import seconds
from trajsig_ros.nodes.conversions import header_message, sample_message
from trajsig_ros.nodes.sandbox import Sandbox
from trajsig_ros.recognition.training import train
from trajsig_ros.simulation.person import DIGITS, Person

ROUNDS = 3


def relay(namespace, *hops):
    """The baseline: nodes that republish what they get, written as in the ROS tutorials."""
    rclpy.init(args=[])
    executor = SingleThreadedExecutor()
    nodes = [Node(f"relay{index}", namespace=namespace) for index in range(len(hops))]
    for node, hop in zip(nodes, hops, strict=True):
        source, target = hop.split(":")
        publish = node.create_publisher(PointStamped, target, 10).publish
        node.create_subscription(PointStamped, source, publish, qos_profile_sensor_data)
        executor.add_node(node)
    executor.spin()


class Chain:
    """Two hops from `hand` to the outputs, in one process or in two."""

    def __init__(self, ros, kind, together, model):
        self.ros, self.arrivals, self.latencies = ros, [], []
        outputs = {"out": PointStamped}
        if kind == "bare relays":
            hops = ["hand:middle", "middle:out"]
            for group in [hops] if together else [[hop] for hop in hops]:
                ros.spawn(sys.executable, __file__, ros.namespace, *group)
        else:
            outputs = {"guess": msg.Guess, "gestures": msg.Gesture}
            os.environ["TRAJSIG_EXECUTOR"] = "events" if "events" in kind else ""
            self._start_nodes(together, model)
        for topic, message_type in outputs.items():
            ros.node.create_subscription(message_type, topic, self._arrived, 1000)
        self.hand = ros.publisher(PointStamped, "hand")
        ros.sleep(2)

    def _start_nodes(self, together, model):
        config = {"pose_tracker": {"topics": ["hand"]}, "recognizer": {"model": str(model)}}
        if together:
            file = model.with_name("nodes.yaml")
            file.write_text(yaml.safe_dump({n: {"ros__parameters": p} for n, p in config.items()}))
            run = (sys.executable, "-m", "trajsig_ros.cli", "run", file)
            self.ros.spawn(*run, "--ros-args", "-r", f"__ns:={self.ros.namespace}")
        for name, parameters in config.items():
            self.ros.health(name) if together else self.ros.start(name, **parameters)

    def _arrived(self, message):
        self.arrivals.append((round(seconds(message.header.stamp), 6), time.perf_counter()))

    def play(self, trajectory, rate):
        """Publish at `rate` messages a second; note how long after its input each output came."""
        sent, due = {}, time.perf_counter()
        for sample in trajectory.samples():
            x, y, z = sample.positions[0].tolist()
            message = PointStamped(header=header_message(sample.stamp), point=Point(x=x, y=y, z=z))
            sent[round(sample.stamp, 6)] = time.perf_counter()
            self.hand.publish(message)
            due += 1 / rate
            self.ros.sleep(due - time.perf_counter())
        self.ros.sleep(0.2)
        self.latencies += [at - sent[stamp] for stamp, at in self.arrivals if stamp in sent]
        self.arrivals.clear()

    def cpu_seconds(self):
        return np.array([cpu_seconds(process.popen) for process in self.ros.processes])


def latency(chains):
    print("Point to recogniser output, 30 Hz data at 100 messages a second (ms):")
    for round_ in range(ROUNDS):
        stream = Person(50 + round_).perform(DIGITS, start=100.0 * (round_ + 1)).trajectory
        for start in range(0, len(stream), 200):
            for chain in chains.values():
                chain.play(stream.take(slice(start, start + 200)), 100)
    for (kind, together), chain in chains.items():
        median, p99 = np.percentile(chain.latencies, [50, 99]) * 1e3
        bare = np.percentile(chains["bare relays", together].latencies, 99) * 1e3
        print(
            f"  {'one process' if together else 'two processes':14} {kind:26} median {median:.2f}"
            f"  p99 {p99:.2f}  ({p99 / bare:.2f}x the relays, {len(chain.latencies)} outputs)"
        )


def throughput(chain, name):
    gestures = chain.ros.collect(msg.Gesture, "gestures")
    chain.ros.sleep(1)
    recording = Person(60, rate=1000).perform("2580", start=5000.0)
    before, cpu = int(chain.ros.health("recognizer")["received"]), chain.cpu_seconds()
    chain.play(recording.trajectory, 1000)
    load = (chain.cpu_seconds() - cpu) / recording.trajectory.duration
    chain.ros.sleep(1.5)
    received = int(chain.ros.health("recognizer")["received"]) - before
    print(
        f"1 kHz, {name}: {received} of {len(recording.trajectory)} samples arrive; drew 2580, "
        f"found {''.join(g.label for g in gestures)}; % of a core: {np.round(100 * load, 1)}"
    )
    delays = [
        seconds(gesture.header.stamp) - segment.end
        for gesture, segment in zip(gestures, recording.segments, strict=False)
    ]
    print(f"  decided after the gesture's end (s): {np.round(delays, 2)}")


def idle(chains):
    before = {key: chain.cpu_seconds() for key, chain in chains.items()}
    time.sleep(20)
    for (kind, together), chain in chains.items():
        load = (chain.cpu_seconds() - before[kind, together]) / 20
        print(f"Idle, {kind}, % of a core for each process: {np.round(100 * load, 2)}")


def hour_of_rest(model):
    with Sandbox() as ros:
        node = ros.start("recognizer", reliable=["points"], model=model)
        status = Path(f"/proc/{node.popen.pid}/status")
        points, sent, sizes = ros.publisher(msg.Sample, "points"), 0, []
        for minute in range(60):
            for sample in Person().rest(60, start=60.0 * minute).samples():
                points.publish(sample_message(sample))
                sent += 1
                if sent % 900 == 0:
                    ros.wait(lambda sent=sent: int(ros.health("recognizer")["received"]) >= sent)
            sizes.append(int(re.search(r"VmRSS:\s*(\d+)", status.read_text())[1]) / 1024)
        print(
            f"An hour of rest, {sent} samples: {ros.health('recognizer')['events']} events; "
            f"{sizes[0]:.1f} MiB after a minute and {sizes[-1]:.1f} MiB at the end"
        )


def main():
    with ExitStack() as stack:
        model = Path(stack.enter_context(tempfile.TemporaryDirectory()), "digits.model")
        train([Person(seed).perform(DIGITS * 2) for seed in range(5)]).save(model)
        for together in (False, True):
            with ExitStack() as running:
                chains = {
                    (kind, together): Chain(running.enter_context(Sandbox()), kind, together, model)
                    for kind in ("bare relays", "trajsig", "trajsig, events executor")
                }
                latency(chains)
                for kind in "trajsig", "trajsig, events executor":
                    throughput(chains[kind, together], kind)
                idle(chains)
        hour_of_rest(model)


if __name__ == "__main__":
    relay(*sys.argv[1:]) if sys.argv[1:] else main()
