"""Every speed and memory benchmark. Name some parts to run only those.

`features` times each feature through the library and the command line, on a simulated input of
usual size and on one ten times as large. The other parts are the scripts beside this one; a part
whose needs are not met is left out, saying so.
"""

import argparse
import os
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from feedback_speed import motion
from timing import command, python, race

from trajsig_ros.descriptors.catalog import DESCRIPTORS
from trajsig_ros.descriptors.lrfb import lrfb
from trajsig_ros.descriptors.signature import full_signature
from trajsig_ros.evaluation.curating import curate, read_episodes
from trajsig_ros.evaluation.protocols import evaluate
from trajsig_ros.feedback.comparison import compare
from trajsig_ros.feedback.planning.planner import Planner
from trajsig_ros.feedback.reference import Reference, build_reference
from trajsig_ros.io.bags.writer import BagWriter
from trajsig_ros.io.datasets import read_dataset
from trajsig_ros.io.labels import write_labels
from trajsig_ros.io.tables import write_csv
from trajsig_ros.pipeline import open_samples, open_trajectory
from trajsig_ros.recognition.model import METHODS, GestureModel, TrainingSettings
from trajsig_ros.recognition.recognizer import Recognizer, replay
from trajsig_ros.recognition.training import train
from trajsig_ros.simulation.person import DIGITS, Person
from trajsig_ros.simulation.pour import pour
from trajsig_ros.simulation.rig import Rig, RigSettings
from trajsig_ros.simulation.rig_bag import write_rig_bag
from trajsig_ros.tracking.detectors.landmarks.hand import HandModel
from trajsig_ros.trajectory.types import Trajectory

DATA = "TRAJSIG_DATA"
# Each script, with the modules and the data that it needs.
SCRIPTS = {
    "endurance": (),
    "descriptors": (),
    "tracking_speed": (),
    "feedback_speed": (),
    "tracking_landmarks_live": ("rclpy", "ai_edge_litert", DATA),
    "dtw": ("aeon", "dtaidistance", "tslearn"),
    "recognition": ("aeon", DATA),
    "spotting": ("aeon", DATA),
    "evaluation": (DATA,),
    "nodes": ("rclpy",),
    "live": ("rclpy", "playwright", "tornado"),
    "tracking_live": ("rclpy",),
    "first_run": (),
}


def write_inputs(folder, scale):
    t = np.arange(0, 2 * scale, 1 / 30)
    circle = np.column_stack([0.1 * np.cos(t), 0.1 * np.sin(t), np.ones_like(t)])
    rig = Rig(RigSettings(width=320, height=240))
    write_rig_bag(folder / "cameras", rig, Trajectory.of_point(1 + t, circle))
    for seed in range(5 * scale):
        recording = Person(seed).perform(DIGITS)
        write_csv(folder / f"people/{seed}.csv", recording.trajectory)
        write_labels(folder / f"people/{seed}.labels.csv", recording.segments)
    for seed in range(scale):
        for digit in DIGITS:
            write_csv(folder / f"cut/{seed}_{digit}.csv", Person(100 + seed).draw(digit))
    stream = Person(200).perform(DIGITS * 3 * scale, start=1.0)
    with BagWriter(folder / "stream") as bag:
        for sample in stream.trajectory.samples():
            bag.write_sample("/points", sample)
    write_labels(folder / "stream.labels.csv", stream.segments)
    for seed in range(5):
        write_csv(folder / f"demonstrations/{seed}.csv", motion(10 * scale, 100, seed))
    write_csv(folder / "trial.csv", motion(10 * scale, 100, 9))
    for seed in range(20 * scale):
        write_csv(folder / f"pours/{seed}.csv", pour(seed))
    for seed in range(3 * scale):
        write_hands(folder / f"hands/{seed}", Person(seed).perform(DIGITS))
    write_hands(folder / "hands-stream", stream)
    if os.environ.get(DATA):
        write_video(folder / "video.avi", 30 * scale)


def two_hands(recording):
    """Two stiff hands, of which the right one draws."""
    random, path = np.random.default_rng(0), recording.trajectory.positions
    shape = random.normal(0, 0.04, (21, 3))
    both = np.concatenate([path[:1] + shape + 0 * path, path + shape], axis=1)
    both += random.normal(0, 0.001, both.shape)
    hands = Trajectory(recording.trajectory.times, both, HandModel.names)
    return replace(recording, trajectory=hands)


def write_hands(stem, recording):
    write_csv(f"{stem}.csv", two_hands(recording).trajectory)
    write_labels(f"{stem}.labels.csv", recording.segments)


def write_video(path, frames):
    """A real hand, forwards and backwards."""
    files = sorted(Path(os.environ[DATA], "camera/rgbd_hand/color").iterdir())
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 30, (640, 480))
    for file in islice(cycle(files + files[::-1]), frames):
        video.write(cv2.imread(str(file)))
    video.release()


def cases(folder, model):
    """Each feature's command, and the same work on the same files in the library."""
    cameras, stream, trial = folder / "cameras", folder / "stream", folder / "trial.csv"
    people, cut, demonstrations = folder / "people", folder / "cut", folder / "demonstrations"
    out, described, reference = folder / "out.csv", folder / "described.csv", folder / "reference"

    def describe(descriptor):
        trajectory = open_trajectory(stream)
        return descriptor(trajectory.times, trajectory.positions[:, 0])

    def read_all(files):
        return [open_trajectory(file) for file in sorted(files.iterdir())]

    def learning(title, data, model, source, **settings):
        """Training, and replay with the usual input's model."""
        options = [word for key, value in settings.items() for word in (f"--{key}", value)]
        own = folder / model.name
        return {
            f"train, {title}": (
                ("train", data, "-o", own, *options),
                lambda: train(read_dataset(data), TrainingSettings(**settings)).save(own),
            ),
            f"replay, {title}": (
                ("replay", model, source),
                lambda: list(replay(Recognizer(GestureModel.load(model)), open_samples(source))),
            ),
        }

    choices = [{"method": method} for method in list(METHODS)[1:]]
    choices += [{"descriptor": descriptor} for descriptor in DESCRIPTORS[1:]]
    others = learning(
        "42 points", folder / "hands", model.with_name("hands.model"), folder / "hands-stream.csv"
    )
    for choice in choices:
        (title,) = choice.values()
        others |= learning(title, people, model.with_name(f"{title}.model"), stream, **choice)
    if (video := folder / "video.avi").exists():
        hands = {"videos": {"landmarks": "hands"}}
        others["track, video"] = (
            ("track", video, "--landmarks", "hands", "-o", out),
            lambda: write_csv(out, open_trajectory(video, config=hands)),
        )
    return {
        "track": (
            ("track", cameras, "-o", out),
            lambda: write_csv(out, open_trajectory(cameras, config={"stereo_tracker": {}})),
        ),
        "info": (("info", stream), lambda: open_trajectory(stream)),
        "convert": (
            ("convert", stream, "-o", out),
            lambda: write_csv(out, open_trajectory(stream)),
        ),
        "describe, signature": (
            ("describe", stream, "-o", described),
            lambda: describe(full_signature),
        ),
        "describe, LRFb": (
            ("describe", stream, "-o", described, "--descriptor", "lrfb"),
            lambda: describe(lrfb),
        ),
        **learning("default", people, model, stream),
        "classify": (
            ("classify", model, cut),
            lambda: list(map(GestureModel.load(model).classify, read_all(cut))),
        ),
        "evaluate": (("evaluate", model, stream), lambda: evaluate([model], stream)),
        "reference": (
            ("reference", demonstrations, "-o", reference, "--force"),
            lambda: build_reference(read_all(demonstrations)).save(reference),
        ),
        "compare": (
            ("compare", trial, "--reference", reference),
            lambda: compare(Reference.load(reference), open_trajectory(trial)),
        ),
        "plan": (
            ("plan", reference, "-o", out),
            lambda: write_csv(out, Planner.of(Reference.load(reference)).plan()),
        ),
        "curate": (("curate", folder / "pours"), lambda: curate(read_episodes(folder / "pours"))),
        **others,
    }


def features():
    with TemporaryDirectory() as scratch:
        usual, large = Path(scratch, "usual"), Path(scratch, "large")
        write_inputs(usual, 1)
        write_inputs(large, 10)
        both = [cases(folder, usual / "model") for folder in (usual, large)]
        print("CPU seconds and peak MB, on the usual input / on ten times as much")
        print(f"{'':22}{'library':>17}{'growth':>8}{'command':>15}{'peak MB':>12}")
        for name in both[0]:
            (words, work), (large_words, large_work) = (case[name] for case in both)
            short, long = race({"usual": work, "large": large_work}, rounds=1).values()
            # The first run may compile what only the command uses.
            first, second = min(command(*words), command(*words)), command(*large_words)
            print(
                f"{name:22}{short:8.3f} / {long:6.3f}{long / short:7.1f}x{first.cpu:7.2f} /"
                f"{second.cpu:6.2f}{first.megabytes:6.0f} /{second.megabytes:4.0f}",
                flush=True,
            )


def startup():
    runs = [(python("import numpy"), command("--help")) for _ in range(10)]
    for name, costs in zip(
        ("import numpy", "trajsig --help"), zip(*runs, strict=True), strict=True
    ):
        best = min(costs)
        print(f"{name:16}{best.wall * 1e3:5.0f} ms {best.megabytes:4.0f} MB")


def main():
    own = {"startup": startup, "features": features}
    known = [*own, *SCRIPTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(known))
    parts, failed = parser.parse_args().parts or known, []
    if unknown := [part for part in parts if part not in known]:
        parser.error(f"no part {unknown[0]!r}; there are {', '.join(known)}")
    for part in parts:
        print(f"\n== {part}", flush=True)
        if part in own:
            own[part]()
        elif missing := [need for need in SCRIPTS[part] if not is_met(need)]:
            print(f"Left out: it needs {', '.join(missing)}.")
        elif subprocess.call([sys.executable, Path(__file__).with_name(f"{part}.py")]):
            failed.append(part)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


def is_met(need):
    return os.environ.get(DATA) if need == DATA else find_spec(need)


if __name__ == "__main__":
    main()
