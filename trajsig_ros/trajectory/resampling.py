"""Resampling along time or along the path."""

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.compiled import compiled


@compiled
def arc_length(positions: Floats) -> Floats:
    """Distance travelled up to each sample. Several points are one curve in their joint space."""
    values = positions.reshape(len(positions), -1)
    travelled = np.zeros(len(values))
    for i in range(1, len(values)):
        squared = 0.0
        for c in range(values.shape[1]):
            squared += (values[i, c] - values[i - 1, c]) ** 2
        travelled[i] = travelled[i - 1] + np.sqrt(squared)
    return travelled


@compiled
def interpolate(knots: Floats, values: Floats, targets: Floats) -> Floats:
    """Rows of `values`, given at non-decreasing `knots`, at non-decreasing `targets`.

    Linear between knots and constant beyond them.
    """
    rows = values.reshape(len(values), -1)
    result = np.empty((len(targets), *values.shape[1:]))
    out = result.reshape(len(targets), rows.shape[1])
    left = 0
    for i in range(len(targets)):
        while left < len(knots) - 2 and knots[left + 1] < targets[i]:
            left += 1
        right = min(left + 1, len(knots) - 1)
        width = knots[right] - knots[left]
        share = min(max((targets[i] - knots[left]) / width, 0.0), 1.0) if width > 0 else 0.0
        for c in range(rows.shape[1]):
            out[i, c] = rows[left, c] + share * (rows[right, c] - rows[left, c])
    return result


@compiled
def resample(knots: Floats, values: Floats, count: int) -> Floats:
    """`count` rows, evenly spaced in `knots`: times, or `arc_length(values)`."""
    return interpolate(knots, values, np.linspace(knots[0], knots[-1], count))


def to_length(sequence: Floats, frames: int) -> Floats:
    """A (frames, features) sequence stretched or squeezed to this many frames."""
    if len(sequence) == frames:
        return sequence
    rows = np.arange(len(sequence), dtype=np.float64)
    return resample(rows, np.ascontiguousarray(sequence, np.float64), frames)
