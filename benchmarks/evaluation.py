"""Replay speed, peak memory against a bag's length, the readers' speed, and the gain from --jobs.

The streams are MSRC-12 test recordings, two hands and the hip at 30 Hz, joined end to end.
"""

import csv
import os
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from rosbags.convert import convert
from rosbags.highlevel import AnyReader
from timing import command, data_folder, race

from trajsig_ros.evaluation.protocols import CURVE, Protocol, evaluate
from trajsig_ros.io.archive import read_archive
from trajsig_ros.io.bags.writer import BagWriter
from trajsig_ros.io.inputs import read_trajectory
from trajsig_ros.io.labels import write_labels
from trajsig_ros.io.tables import write_csv
from trajsig_ros.pipeline import open_samples
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.recognition.recognizer import Recognizer, replay
from trajsig_ros.recognition.training import train
from trajsig_ros.simulation.person import Person
from trajsig_ros.simulation.rig import Rig, RigSettings
from trajsig_ros.simulation.rig_bag import write_rig_bag
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import Segment
from trajsig_ros.trajectory.types import Trajectory

POINTS = ("left_hand", "right_hand", "hip_center")
MINUTES = 10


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


def show(title, runs, lengths):
    (_, cpu, peak, _), (_, long_cpu, long_peak, _) = runs
    print(
        f"  {title:20}{lengths[0] / cpu:6.1f} and {lengths[1] / long_cpu:5.1f} times real time; "
        f"peak {peak:.0f} and {long_peak:.0f} MB ({long_peak / peak - 1:+.0%})",
        flush=True,
    )


def camera_memory(folder):
    """A simulated 320x240 stereo bag of a marker that goes round and round."""
    train([Person(seed).perform("2525") for seed in range(2)]).save(folder / "digits")
    (folder / "red.yaml").write_text("stereo_tracker: {ros__parameters: {colors: [red]}}")
    runs, lengths = [], (1, 6, 60)
    for length in lengths:
        t = np.arange(0, length, 1 / 30)
        circle = np.column_stack([0.1 * np.cos(t), 0.1 * np.sin(t), np.ones_like(t)])
        path, rig = folder / f"camera{length}", Rig(RigSettings(width=320, height=240))
        write_rig_bag(path, rig, Trajectory.of_point(1 + t, circle))
        runs.append(command("replay", folder / "digits", path, "--config", folder / "red.yaml"))
    show("replay, camera bag", runs[1:], lengths[1:])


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
    for path in bag, long_bag:
        write_csv(f"{path}.csv", read_trajectory(path))
        for ending in "-sqlite", ".bag":
            no_choices = (None, "file", None, None, (), (), (), ())
            convert([path], Path(f"{path}{ending}"), "sqlite3", 8, *no_choices)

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

    print("Commands, start-up included, on a recording and on one ten times as long:")
    cases = {
        "replay, MCAP": ("replay", ""),
        "replay, SQLite": ("replay", "-sqlite"),
        "replay, ROS 1": ("replay", ".bag"),
        "replay, CSV": ("replay", ".csv"),
        "evaluate, MCAP": ("evaluate", ""),
        "evaluate -o, MCAP": ("evaluate", "", "-o", folder / "report"),
    }
    command("evaluate", file, bag)
    for title, (name, ending, *options) in cases.items():
        runs = [command(name, file, f"{path}{ending}", *options) for path in (bag, long_bag)]
        show(title, runs, (seconds, long_seconds))
    camera_memory(folder)

    print(f"The whole test split, {len(recordings)} recordings, on {os.cpu_count()} cores:")
    for jobs in (1, 2):
        print(f"  --jobs {jobs}: {command('evaluate', file, archive, '--jobs', jobs).wall:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
