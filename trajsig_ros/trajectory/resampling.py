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


@compiled
def resample_windows(
    times: Floats, positions: Floats, windows: Floats, arc_share: float, frames: int
) -> Floats:
    """(windows, frames, points, 3): the samples within each start and end time, at even steps in
    a blend of arc length and time."""
    travelled = arc_length(positions)
    result = np.empty((len(windows), frames, *positions.shape[1:]))
    for w in range(len(windows)):
        i = min(int(np.searchsorted(times, windows[w, 0])), len(times) - 1)
        last = max(int(np.searchsorted(times, windows[w, 1], side="right")) - 1, i)
        first_time, first_arc = times[i], travelled[i]
        per_metre = arc_share / (travelled[last] - first_arc + 1e-9)
        per_second = (1 - arc_share) / (times[last] - first_time + 1e-9)
        total = per_metre * (travelled[last] - first_arc) + per_second * (times[last] - first_time)
        j, before, after = i, 0.0, 0.0
        for t in range(frames):
            target = total * t / (frames - 1)
            while after < target and j < last:
                i, j, before = j, j + 1, after
                after = per_metre * (travelled[j] - first_arc)
                after += per_second * (times[j] - first_time)
            share = min((target - before) / (after - before + 1e-18), 1.0)
            for p in range(positions.shape[1]):
                for axis in range(3):
                    left = positions[i, p, axis]
                    result[w, t, p, axis] = left + share * (positions[j, p, axis] - left)
    return result


@compiled
def _squared(a: Floats, b: Floats) -> float:
    total = 0.0
    for c in range(len(a)):
        total += (a[c] - b[c]) ** 2
    return total


@compiled
def strides(times: Floats, values: Floats, stride: float) -> tuple[Floats, Floats]:
    """Times and places at which the polyline gets `stride` away from the place before."""
    travel = 0.0
    for i in range(1, len(times)):
        travel += np.sqrt(_squared(values[i], values[i - 1]))
    room = int(travel / stride) + 3
    passed, path = np.empty(room), np.empty((room, values.shape[1]))
    for c in range(values.shape[1]):
        path[0, c] = values[0, c]
    passed[0] = times[0]
    count, last, previous = 1, 0, 0
    for i in range(1, len(times)):
        while count < room - 1 and _squared(values[i], path[count - 1]) >= stride**2:
            length = _squared(values[i], values[i - 1])
            before = _squared(values[i - 1], path[count - 1])
            half = (_squared(values[i], path[count - 1]) - before - length) / 2
            share = (np.sqrt(max(half**2 - length * (before - stride**2), 0.0)) - half) / length
            passed[count] = times[i - 1] + share * (times[i] - times[i - 1])
            for c in range(values.shape[1]):
                path[count, c] = values[i - 1, c] + share * (values[i, c] - values[i - 1, c])
            count, last, previous = count + 1, i, last
        if count == 1 and _squared(values[i], values[0]) < (stride / 2) ** 2:
            passed[0] = times[i]
    # The motion ends on its first arrival near the place where it comes to rest.
    if count > 2 and _squared(values[-1], path[count - 1]) < (stride / 2) ** 2:
        count, last = count - 1, previous
    while _squared(values[last], values[-1]) > (stride / 2) ** 2:
        last += 1
    passed[count] = times[last]
    for c in range(values.shape[1]):
        path[count, c] = values[-1, c]
    return passed[: count + 1], path[: count + 1]
