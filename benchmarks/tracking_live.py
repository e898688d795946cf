"""Frames lost by the live graph at 30 Hz 640x480 stereo, with each node in its own process.

The simulated rig runs on the same cores, and so does a recognizer with a model of three digits.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from trajsig_ros import msg
from trajsig_ros.io.messages import seconds
from trajsig_ros.nodes.sandbox import Sandbox
from trajsig_ros.recognition.training import train
from trajsig_ros.simulation.person import Person

WARM_UP = 3.0


def main(duration=60.0):
    with TemporaryDirectory() as scratch, Sandbox() as ros:
        model = Path(scratch, "digits.model")
        train([Person(seed).perform("258" * 3) for seed in range(3)]).save(model)
        arrivals = {"simulated_rig/truth": {}, "points": {}}
        for topic, times in arrivals.items():

            def note(message, times=times):
                times[round(seconds(message.header.stamp), 4)] = ros.node.get_clock().now()

            ros.node.create_subscription(msg.Sample, topic, note, 1000)
        ros.start("recognizer", model=model)
        for name in ("triangulator", "stereo_tracker", "simulated_rig"):
            ros.start(name)
        ros.sleep(WARM_UP + duration + 1)
        filmed, tracked = arrivals.values()
        stamps = [stamp for stamp in filmed if 0 <= stamp - min(filmed) - WARM_UP < duration]
        delays = [(tracked[s] - filmed[s]).nanoseconds / 1e6 for s in stamps if s in tracked]
        span = (filmed[stamps[-1]] - filmed[stamps[0]]).nanoseconds / 1e9
        print(f"{len(stamps)} frames at {(len(stamps) - 1) / span:.1f} Hz")
        print(f"dropped: {len(stamps) - len(delays)} ({1 - len(delays) / len(stamps):.2%})")
        median, worst = np.quantile(delays, (0.5, 0.99))
        print(f"from images sent to point: median {median:.1f} ms, p99 {worst:.1f} ms")
        health = ros.health("stereo_tracker")
        print(f"with {health['decoder']} and {health['synchroniser']} pairing")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
