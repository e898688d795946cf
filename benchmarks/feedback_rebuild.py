"""How far is a curve that is rebuilt from its signature from the original?

The error is the greatest distance between corresponding places, over the curve's length. Only the
start, the first direction and the first normal are given; nothing is fitted.
"""

import logging
from collections import defaultdict

import numpy as np
from timing import data_folder

from trajsig_ros.descriptors.signature import full_signature
from trajsig_ros.feedback.rebuilding import polyline_signature, rebuild, with_flips
from trajsig_ros.feedback.reference import ReferenceSettings, build_reference
from trajsig_ros.feedback.reproduction import mean_path, reproduce
from trajsig_ros.io.archive import read_archive
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.resampling import arc_length, interpolate

T = np.linspace(0, 1, 400)
CURVES = {
    "helix": np.column_stack([np.cos(4 * np.pi * T), np.sin(4 * np.pi * T), 2 * T]),
    "flat S": np.column_stack([2 * T, 0.4 * np.sin(2 * np.pi * T + 0.5), 0 * T]),
    "figure eight": np.column_stack([np.cos(2 * np.pi * T), np.sin(4 * np.pi * T) / 2, 0 * T]),
}


def error(path, truth):
    return 100 * np.linalg.norm(path - truth, axis=1).max() / arc_length(truth)[-1]


def from_estimate(times, xyz, flips=True):
    signature = full_signature(times, xyz)
    kept = np.searchsorted(signature.arc, signature.arc[-1] * np.array([0, 0.005, 0.01, 0.02]))
    frame = polyline_signature(times[kept], xyz[kept])[1]
    signature = with_flips(signature) if flips else signature
    return error(rebuild(signature, xyz[0], frame[:, 0], frame[:, 1]), xyz)


def from_polyline(times, xyz):
    signature, frame = polyline_signature(times, xyz)
    path = rebuild(signature, xyz[0], frame[:, 0], frame[:, 1])
    return error(interpolate(signature.times, path, times), xyz)


def main():
    logging.disable(logging.WARNING)
    print("| Curve | Estimated, no flips | Estimated, flips found | Of the polyline |")
    for name, xyz in CURVES.items():
        errors = from_estimate(T, xyz, False), from_estimate(T, xyz), from_polyline(T, xyz)
        print(f"| {name} |", " | ".join(f"{each:.2f}" for each in errors), "|")
    groups, errors = defaultdict(list), defaultdict(list)
    for recording in read_archive(data_folder() / "motion/rail.npz"):
        groups[recording.subject, recording.segments[0].label].append(recording.trajectory)
        smooth = Preprocessing().apply(recording.trajectory)
        raw = recording.trajectory.times, recording.trajectory.positions[:, 0]
        errors["estimated signature"].append(from_estimate(*raw))
        errors["polyline signature"].append(from_polyline(smooth.times, smooth.positions[:, 0]))
    for (_, task), group in groups.items():
        reference = build_reference(group, ReferenceSettings(ignore="nothing"))
        mean = mean_path(reference).positions[:, 0]
        for name, generalised in ("mean's signature", False), ("generalised signature", True):
            path = reproduce(reference, generalised=generalised).positions[:, 0]
            errors[f"{name}, from the mean" + f" of {task}" * generalised].append(error(path, mean))
    for name, values in errors.items():
        print(f"RAIL, {name}: median {np.median(values):.2g}%, worst {max(values):.2g}%")


if __name__ == "__main__":
    main()
