"""Where in a trajectory the movement is, and how large it is."""

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.compiled import compiled
from trajsig_ros.trajectory.types import Trajectory

# Rest is staying within this share of the motion's extent. Judging by distance and not by speed
# makes the result independent of the rate and nearly so of noise.
REST_RADIUS = 0.04
MARGIN = 0.06


def without_rest(trajectory: Trajectory) -> Trajectory:
    """A clean trajectory less the rest before and after its motion."""
    first, last = _moving_rows(trajectory.times, trajectory.positions)
    return trajectory.take(slice(first, last + 1))


def reach(trajectory: Trajectory) -> float:
    """How far the points get from where they end (m), in their joint space."""
    whole = np.array([[trajectory.times[0], trajectory.times[-1]]])
    return float(window_measures(trajectory.times, trajectory.positions, whole)[0, 0])


@compiled
def _moving_rows(times: Floats, positions: Floats) -> tuple[int, int]:
    values = positions.reshape(len(times), -1)
    farthest = 0.0
    for i in range(len(times)):
        farthest = max(farthest, _squared_distance(values, i, 0))
    limit = REST_RADIUS**2 * farthest
    first, last = 0, len(times) - 1
    while first < last and _squared_distance(values, first + 1, 0) <= limit:
        first += 1
    while last > first and _squared_distance(values, last - 1, len(times) - 1) <= limit:
        last -= 1
    if first == last:
        return 0, len(times) - 1
    margin = MARGIN * (times[last] - times[first])
    start, end = times[first] - margin, times[last] + margin
    while first > 0 and times[first - 1] >= start:
        first -= 1
    while last < len(times) - 1 and times[last + 1] <= end:
        last += 1
    return first, last


@compiled
def _squared_distance(values: Floats, i: int, j: int) -> float:
    total = 0.0
    for c in range(values.shape[1]):
        total += (values[i, c] - values[j, c]) ** 2
    return total


@compiled
def window_measures(times: Floats, positions: Floats, windows: Floats) -> Floats:
    """(windows, 2): farthest reach from the window's end (m), and path length (m)."""
    values = positions.reshape(len(times), -1)
    result = np.zeros((len(windows), 2))
    for w in range(len(windows)):
        last = np.searchsorted(times, windows[w, 1], side="right") - 1
        i = last - 1
        while i >= 0 and times[i] >= windows[w, 0]:
            result[w, 0] = max(result[w, 0], _squared_distance(values, i, last))
            result[w, 1] += np.sqrt(_squared_distance(values, i, i + 1))
            i -= 1
        result[w, 0] = np.sqrt(result[w, 0])
    return result
