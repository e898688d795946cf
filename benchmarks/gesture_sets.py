"""The gesture data sets as the recognition benchmarks use them, for us and for the peers."""

import numpy as np
from timing import data_folder

from trajsig_ros.io.archive import read_archive
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.resampling import arc_length, resample

PREPROCESSING = {
    "auslan": Preprocessing(origin="frame"),
    "msrc12": Preprocessing(points=("left_hand", "right_hand"), origin="hip_center", up="+y"),
    "air_digits": Preprocessing(),
    "air_letters": Preprocessing(),
    "sfinge3d": Preprocessing(points=("palm",)),
    "sfinge3d_hands": Preprocessing(),
    "shrec17": Preprocessing(),
    "leap_poses": Preprocessing(),
    "utkinect": Preprocessing(
        points=("left_hand", "right_hand", "left_foot", "right_foot", "head"), origin="hip_center"
    ),
}


def load(name, split):
    return read_archive(data_folder() / "motion" / f"{name}.npz", split)


def label_of(gesture):
    return gesture.segments[0].label


def series(trajectory, anchored):
    """Chosen points as aeon takes them: (channels, 64). Without an origin, place and size go."""
    frames = resample(trajectory.times, trajectory.positions, 64).reshape(64, -1)
    if not anchored:
        frames -= frames.mean(axis=0)
        frames /= frames.std() + 1e-9
    return frames.T + 1e-6 * np.sin(np.arange(64))  # aeon refuses a constant channel.


def directions(trajectory):
    """Unit tangents at 32 even steps along the path: the usual input of template matchers."""
    path = resample(arc_length(trajectory.positions), trajectory.positions, 33)
    steps = np.diff(path.reshape(33, -1), axis=0)
    return steps / (np.linalg.norm(steps, axis=1, keepdims=True) + 1e-12)
