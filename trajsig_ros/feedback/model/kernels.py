"""The inner loops of alignment. On a few hundred rows, NumPy's calls cost more than their work."""

import numpy as np

from trajsig_ros.arrays import Bools, Floats, Ints
from trajsig_ros.compiled import compiled


@compiled
def place(
    path: Floats, shift: Floats, rotation: Floats, scale: float, points_end: int, axes_end: int
) -> Floats:
    """In place: the columns of points are shifted, turned and scaled, and those of axes turned."""
    for row in range(len(path)):
        for first in range(0, max(points_end, axes_end), 3):
            x, y, z = path[row, first], path[row, first + 1], path[row, first + 2]
            if first < points_end:
                by = shift[first // 3 % len(shift)]
                x, y, z = (x - by[0]) / scale, (y - by[1]) / scale, (z - by[2]) / scale
            for k in range(3):
                path[row, first + k] = x * rotation[0, k] + y * rotation[1, k] + z * rotation[2, k]
    return path


@compiled
def with_heading(path: Floats, weight: float) -> Floats:
    """The path beside its tangents, which are `weight` long, and fade where it stands still."""
    rows, columns = path.shape
    both, steps = np.empty((rows, 2 * columns)), np.zeros(rows)
    for row, column in np.ndindex(rows, columns):
        both[row, column], both[row, columns + column] = (
            path[row, column],
            _slope(path, row, column),
        )
        steps[row] += both[row, columns + column] ** 2
    steps = np.sqrt(steps)
    least = steps.sum() / rows / 2 + 1e-12
    for row, column in np.ndindex(rows, columns):
        both[row, columns + column] *= weight / max(steps[row], least)
    return both


@compiled
def split_offsets(
    path: Floats, mean: Floats, pairs: Ints, known: Bools, step: float, lead: int, pose: int
) -> tuple[Floats, Floats]:
    """For each pair: by what share of a station `path` is ahead in its first `pose` columns, and
    how far off that leaves the first `lead`."""
    aheads, errors = np.zeros(len(pairs)), np.zeros(len(pairs))
    for pair in range(len(pairs)):
        frame, station, along, square = pairs[pair, 0], pairs[pair, 1], 0.0, 1e-3 * step**2
        for k in range(pose):
            slope = _slope(mean, station, k)
            along += (path[frame, k] - mean[station, k]) * known[k] * slope
            square += slope**2
        aheads[pair] = ahead = min(max(along / square, -0.6), 0.6)
        for k in range(lead):
            way = (path[frame, k] - mean[station, k]) * known[k]
            errors[pair] += (way - ahead * _slope(mean, station, k)) ** 2
    return aheads, np.sqrt(errors)


@compiled
def _slope(path: Floats, row: int, column: int) -> float:
    before, after = max(row - 1, 0), min(row + 1, len(path) - 1)
    return float(path[after, column] - path[before, column]) / (after - before)
