"""Recognition of real air-written digits, as recorded and after the simulated rig and tracker."""

from dataclasses import replace

import numpy as np
from timing import data_folder
from tqdm import tqdm

from trajsig_ros.io.archive import read_archive
from trajsig_ros.recognition.training import train
from trajsig_ros.simulation.rig import Rig, RigSettings, facing_camera
from trajsig_ros.tracking.detectors.detector import Images
from trajsig_ros.tracking.geometry.triangulation import Triangulator
from trajsig_ros.tracking.options import StereoSettings
from trajsig_ros.tracking.trackers import StereoTracker
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import cut_gestures
from trajsig_ros.trajectory.stage import run_stage
from trajsig_ros.trajectory.types import Trajectory


def gestures(split):
    """In the rig's frame, so that one model serves both."""
    cut = cut_gestures(read_archive(data_folder() / "motion/air_digits.npz", split))
    return [replace(g, trajectory=facing_camera(g.trajectory, up="-y")) for g in cut]


def filmed_and_tracked(rig, trajectory):
    tracker = StereoTracker(StereoSettings(), *rig.cameras)
    pairs = (Images(frame.stamps, frame.images) for frame in rig.frames(trajectory))
    results = run_stage(Triangulator(*rig.cameras), run_stage(tracker, pairs))
    return Trajectory.from_samples(result.sample for result in results)


def main():
    model = train(gestures("train"), preprocessing=Preprocessing(up="-y"))
    test, rigs = gestures("test"), [Rig(RigSettings(seed=100 + room)) for room in range(10)]
    recorded = [gesture.trajectory for gesture in test]
    progress = enumerate(tqdm(recorded, disable=None))
    tracked = [filmed_and_tracked(rigs[k % len(rigs)], path) for k, path in progress]
    found = np.concatenate([np.isfinite(path.positions[:, 0, 0]) for path in tracked])
    print(f"{len(test)} digits, {len(found)} frames, {found.mean():.2%} tracked")
    for name, paths in (("recorded", recorded), ("tracked", tracked)):
        labels = [model.classify(path).label for path in paths]
        right = np.mean(np.array(labels) == [gesture.segments[0].label for gesture in test])
        print(f"{name} points: {right:.1%} correct")


if __name__ == "__main__":
    main()
