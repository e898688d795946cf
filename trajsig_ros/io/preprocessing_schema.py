"""How models and references store their preprocessing."""

from trajsig_ros.io.schema import BOOL, FLOAT, TEXT, TEXTS, Record
from trajsig_ros.io.stored import Tree
from trajsig_ros.trajectory.preprocessing import Preprocessing

PREPROCESSING = Record(
    Preprocessing,
    points=TEXTS,
    origin=TEXT,
    up=TEXT,
    zero_is_lost=BOOL,
    max_gap=FLOAT,
    smoothing=TEXT,
    smoothing_window=FLOAT,
    channels=TEXTS,
    use_orientations=BOOL,
    landmarks=TEXT,
    forward=TEXT,
    turn_with=TEXTS,
)


def preprocessing_from_version_1(old: Tree, use_orientations: bool) -> Tree:
    """Forward went with up: as for robots, optical frames, and a person who faces a Kinect."""
    forward = {"+z": "+x", "-z": "+x", "+y": "-z"}.get(old["up"], "+z")
    new = {"channels": [], "use_orientations": use_orientations, "landmarks": "", "turn_with": []}
    return old | new | {"forward": forward}
