"""The two papers' data sets, in the form in which they are downloaded."""

import warnings
from pathlib import Path

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.io.paths import in_natural_order
from trajsig_ros.trajectory.recording import Recording, Segment
from trajsig_ros.trajectory.types import Trajectory

HANDS = ("left_hand", "right_hand")
AUSLAN_RATE = 100.0
# The first day names this sign differently.
AUSLAN_ALIASES = {"her": "his_hers"}
MSRC12_JOINTS = {
    "left_hand": 7,
    "right_hand": 11,
    "left_shoulder": 4,
    "right_shoulder": 8,
    "hip_center": 0,
}
MSRC12_TICKS_PER_SECOND = 49_875_000
# Only the moment of each gesture is published. It is cut midway to its neighbours, within this.
MSRC12_REACH_FRAMES = 60


def read_auslan(folder: str | Path) -> list[Recording]:
    """The signs DAY/SIGN-N.tsd under `folder` (Kadous 2002); the day is the subject."""
    recordings = []
    for path in _files(folder, ".tsd"):
        table = _numbers(path, 22)
        hands = np.stack([table[:, 0:3], table[:, 11:14]], axis=1)
        trajectory = Trajectory(np.arange(len(table)) / AUSLAN_RATE, hands, HANDS)
        sign, day = path.stem.rsplit("-", 1)[0], path.parent.name
        label = AUSLAN_ALIASES.get(sign, sign)
        recordings.append(Recording.of_gesture(f"{day}/{path.stem}", trajectory, label, day))
    return recordings


def read_msrc12(folder: str | Path) -> list[Recording]:
    """Each NAME_pNN.csv under `folder` that has a .tagstream (Fothergill et al. 2012)."""
    # The two files of a recording do not always agree in letter case.
    tags = {path.with_suffix("").as_posix().lower(): path for path in _files(folder, ".tagstream")}
    return [
        _msrc12_recording(path, tags[key])
        for path in _files(folder, ".csv")
        if (key := path.with_suffix("").as_posix().lower()) in tags
    ]


def _msrc12_recording(path: Path, tag_file: Path) -> Recording:
    table = _numbers(path, 81)
    table = table[table[:, 1:].any(axis=1)]
    stamps, joints = table[:, 0] / 1e6, table[:, 1:].reshape(-1, 20, 4)
    positions = joints[:, list(MSRC12_JOINTS.values()), :3]
    trajectory = Trajectory(stamps - stamps[:1].sum(), positions, tuple(MSRC12_JOINTS))
    with error_context(tag_file):
        tags = sorted(_tags(tag_file)) if len(table) else []
    actions = [int(np.abs(stamps - time).argmin()) for time, _ in tags]
    cuts = [0, *((np.array(actions[:-1]) + actions[1:] + 1) // 2), len(table)]
    segments = []
    for index, (action, (_, label)) in enumerate(zip(actions, tags, strict=True)):
        first = max(cuts[index], action - MSRC12_REACH_FRAMES)
        last = max(min(cuts[index + 1], action + MSRC12_REACH_FRAMES) - 1, first)
        start, end, moment = trajectory.times[[first, last, action]].tolist()
        segments.append(Segment(start, end, label, moment))
    return Recording(path.stem, trajectory, tuple(segments), path.stem.rsplit("_", 1)[-1].lower())


def _tags(path: Path) -> list[tuple[float, str]]:
    rows = [line.split(";") for line in path.read_text("utf-8-sig", "replace").splitlines()[1:]]
    try:
        return [
            (int(row[0]) / MSRC12_TICKS_PER_SECOND, " ".join(row[1].split()))
            for row in rows
            if row[0].strip()
        ]
    except (ValueError, IndexError) as error:
        raise TrajsigError("each line after the first must be TICK;LABEL") from error


def _files(folder: str | Path, suffix: str) -> list[Path]:
    paths = (path for path in Path(folder).rglob("*") if path.suffix.lower() == suffix)
    return in_natural_order(path for path in paths if not path.name.startswith("."))


def _numbers(path: Path, columns: int) -> Floats:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            table = np.loadtxt(path, ndmin=2, encoding="utf-8-sig")
    except ValueError as error:
        raise TrajsigError(f"{path}: not a table of numbers; download it again") from error
    if table.shape[1] != columns:
        raise TrajsigError(f"{path}: must have rows of {columns} numbers; download it again")
    return table
