"""Data sets stored as one NumPy archive of recordings and their gestures, or as LeRobot's."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.lerobot import LeRobotDataset, is_lerobot
from trajsig_ros.io.limits import MAX_ARCHIVE_BYTES
from trajsig_ros.trajectory.recording import Recording, Segment
from trajsig_ros.trajectory.types import Trajectory

_OPTIONAL = ("orientations", "confidences", "channels")


def read_archive(path: str | Path, split: str = "all") -> list[Recording]:
    """The recordings of one `split`: train, test or all. An archive without splits is whole."""
    if is_lerobot(path):
        return [episode.recording for episode in LeRobotDataset(path)]
    try:
        with zipfile.ZipFile(path) as entries:
            if sum(entry.file_size for entry in entries.infolist()) > MAX_ARCHIVE_BYTES:
                raise TrajsigError(f"it is over the limit of {MAX_ARCHIVE_BYTES >> 20} MiB")
        with np.load(path) as archive:
            return _recordings(dict(archive), split)
    except KeyError as error:
        raise TrajsigError(f"{path}: not a motion archive: it has no array {error}") from error
    except Exception as error:
        # zipfile, zlib and NumPy each have their own errors for damaged bytes.
        raise TrajsigError(f"{path}: cannot be read as a motion archive: {error}") from error


def _recordings(arrays: dict[str, Any], split: str) -> list[Recording]:
    names = tuple(arrays["point_names"].tolist())
    offsets = arrays["offsets"]
    recordings = []
    for index, name in enumerate(arrays["recording_name"].tolist()):
        if split != "all" and "split" in arrays and arrays["split"][index] != split:
            continue
        rows = slice(offsets[index], offsets[index + 1])
        trajectory = Trajectory(
            arrays["time"][rows],
            arrays["points"][rows],
            names,
            channel_names=tuple(map(str, arrays.get("channel_names", ()))),
            **{key: arrays[key][rows] for key in _OPTIONAL if key in arrays},
        )
        segments = tuple(
            _segment(arrays, row, trajectory)
            for row in np.flatnonzero(arrays["seg_recording"] == index).tolist()
        )
        correct = bool(arrays["correct"][index]) if "correct" in arrays else None
        subject = str(arrays["subject"][index]) if "subject" in arrays else ""
        recordings.append(Recording(str(name), trajectory, segments, subject, correct))
    return recordings


def _segment(arrays: dict[str, Any], row: int, trajectory: Trajectory) -> Segment:
    def time_of(key: str, shift: int = 0) -> float:
        return float(trajectory.times[arrays[key][row] + shift])

    action = time_of("seg_action_frame") if "seg_action_frame" in arrays else None
    return Segment(
        time_of("seg_start"), time_of("seg_end", -1), str(arrays["seg_label"][row]), action
    )
