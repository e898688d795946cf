"""Memory of the streaming stages over 24 hours of stream time, each in a process of its own.

The simulated person rests at 30 Hz, draws a digit every five minutes, and is lost now and then.
"""

import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from trajsig_ros.descriptors.stage import Describer
from trajsig_ros.feedback.live.quality import Quality
from trajsig_ros.feedback.reference import build_reference
from trajsig_ros.recognition.recognizer import Recognizer
from trajsig_ros.recognition.training import train
from trajsig_ros.simulation.person import HAND, Person
from trajsig_ros.trajectory.types import Trajectory

HOURS = 24
PERIOD = 300
EPOCH = 1.8e9
STAGES = {
    "recognizer": lambda: Recognizer(train([Person(seed).perform("258" * 2) for seed in range(4)])),
    "quality": lambda: Quality(build_reference([Person(seed).draw("2") for seed in range(5)])),
    "descriptor": Describer,
}


def period(person, start):
    """A digit, then a rest in which the hand creeps back and is lost for two seconds."""
    drawn = person.perform("2").trajectory.positions
    rest = person.rest(PERIOD - len(drawn) / person.rate).positions
    rest = rest + np.linspace(drawn[-1] - rest[0], 0, len(rest))
    rest[3000:3060] = np.nan
    positions = np.concatenate([drawn, rest])
    return Trajectory(start + np.arange(len(positions)) / person.rate, positions, HAND)


def resident_megabytes():
    return int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


def endure(name):
    stage, person, results, sizes = STAGES[name](), Person(9), Counter(), []
    before = time.process_time()
    for hour in range(HOURS):
        for start in range(3600 * hour, 3600 * (hour + 1), PERIOD):
            for sample in period(person, EPOCH + start).samples():
                for result in stage.step(sample):
                    results[type(result).__name__] += 1
        sizes.append(resident_megabytes())
    return (
        f"{name}: {sizes[0]:.1f}, {sizes[HOURS // 2 - 1]:.1f} and {sizes[-1]:.1f} MB after 1, "
        f"{HOURS // 2} and {HOURS} hours; {time.process_time() - before:.0f} s of CPU; "
        f"{dict(results)}"
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or STAGES:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            print(process.submit(endure, name).result(), flush=True)
