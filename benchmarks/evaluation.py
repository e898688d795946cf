"""Replay speed, peak memory against a bag's length, the readers' speed, and the gain from --jobs.

The streams are MSRC-12 test recordings, two hands and the hip at 30 Hz, joined end to end.
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from rosbags.highlevel import AnyReader
from timing import data_folder, race

from trajsig_ros.evaluation.protocols import CURVE, Protocol, evaluate
from trajsig_ros.io.archive import read_archive
from trajsig_ros.io.bag_writer import BagWriter
from trajsig_ros.io.inputs import read_trajectory
from trajsig_ros.io.labels import write_labels
from trajsig_ros.io.tables import write_csv
from trajsig_ros.pipeline import open_samples
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.recognition.recognizer import Recognizer, replay
from trajsig_ros.recognition.training import train
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import Segment

POINTS = ("left_hand", "right_hand", "hip_center")
MINUTES = 10
# The peak of the command's own memory; getrusage would count that of the process that forked it.
MEASURED = """
import sys
from trajsig_ros.cli.main import main
assert main(sys.argv[1:]) == 0
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0], file=sys.stderr)
"""


def write_stream(path, recordings, minutes):
    """Returns the stream's length in seconds."""
    now, segments = 0.0, []
    with BagWriter(path) as bag:
        for recording in recordings:
            for sample in recording.trajectory.select(POINTS).samples():
                bag.write_sample("/points", replace(sample, stamp=now + sample.stamp + 1))
            segments += [
                Segment(now + s.start + 1, now + s.end + 1, s.label, now + s.action + 1)
                for s in recording.segments
            ]
            now += recording.trajectory.duration + 1
            if now > 60 * minutes:
                break
    write_labels(f"{path}.labels.csv", segments)
    return now


def command(*words):
    """Wall seconds, CPU seconds and peak megabytes of one trajsig command."""
    start, before = time.perf_counter(), sum(os.times()[2:4])
    done = subprocess.run(
        [sys.executable, "-c", MEASURED, *map(str, words)], capture_output=True, check=True
    )
    peak = int(done.stderr.split()[-1]) / 1024
    return time.perf_counter() - start, sum(os.times()[2:4]) - before, peak


def decode_only(path):
    with AnyReader([path]) as reader:
        for connection, _, raw in reader.messages():
            reader.deserialize(raw, connection.msgtype)


def csv_only(path):
    with path.open() as file:
        return np.array(list(csv.reader(file))[1:], float)


def main(folder):
    archive, file = data_folder() / "motion/msrc12.npz", folder / "model"
    preprocessing = Preprocessing(points=POINTS[:2], origin=POINTS[2], up="+y")
    train(read_archive(archive, "train"), preprocessing=preprocessing).save(file)
    model, recordings = GestureModel.load(file), read_archive(archive, "test")
    bag, long_bag, table = folder / "short", folder / "long", folder / "short.csv"
    seconds = write_stream(bag, recordings, MINUTES)
    long_seconds = write_stream(long_bag, recordings, 10 * MINUTES)
    write_csv(table, read_trajectory(bag))

    print(f"In the library, {seconds / 60:.0f} minutes (times real time):")
    times = race(
        {
            "replay, bag": lambda: list(replay(Recognizer(model), open_samples(bag))),
            "replay, CSV": lambda: list(replay(Recognizer(model), open_samples(table))),
            "evaluate": lambda: evaluate([file], bag),
            "evaluate with the curve": lambda: evaluate([file], bag, Protocol(curve=CURVE)),
            "read the bag": lambda: read_trajectory(bag),
            "rosbags, decoding only": lambda: decode_only(bag),
            "read the CSV": lambda: read_trajectory(table),
            "csv.reader and NumPy": lambda: csv_only(table),
            "numpy.loadtxt": lambda: np.loadtxt(table, delimiter=",", skiprows=1),
        },
        rounds=2,
    )
    for name, taken in times.items():
        print(f"  {name:26}{taken:7.3f} s {seconds / taken:9.0f}")

    print(
        f"Commands, start-up included, on {seconds / 60:.0f} and {long_seconds / 60:.0f} minutes:"
    )
    for name, *options in ["replay"], ["evaluate"], ["evaluate", "-o", folder / "report"]:
        (_, cpu, peak), (_, long_cpu, long_peak) = (
            command(name, file, path, *options) for path in (bag, long_bag)
        )
        print(
            f"  {name + ' -o' * bool(options):12}{seconds / cpu:5.0f} and "
            f"{long_seconds / long_cpu:.0f} times real time; peak {peak:.0f} and "
            f"{long_peak:.0f} MB ({long_peak / peak - 1:+.0%})"
        )

    print(f"The whole test split, {len(recordings)} recordings, on {os.cpu_count()} cores:")
    for jobs in (1, 2):
        print(f"  --jobs {jobs}: {command('evaluate', file, archive, '--jobs', jobs)[0]:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
