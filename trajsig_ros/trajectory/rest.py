"""The measure of rest and motion.

A motion is made of parts, each of which has a place in metres: the points, the tips of each
orientation's axes, and the channels. Rest is all parts staying near one place. Judging by distance
and not by speed makes that independent of the rate, and nearly so of noise.
"""

import math

import numpy as np

from trajsig_ros.arrays import Floats, Ints
from trajsig_ros.compiled import compiled
from trajsig_ros.trajectory.types import Sample, Trajectory

# A radian of rotation, and a channel's whole range, count as this far (m): about a hand's length.
LEVER = 0.1
# A channel's range is taken to be at least this, in its own unit: 5 cm of a gripper, or 3 degrees.
LEAST_RANGE = 0.05
# A range counts in full if it is this many times the noise, so that jitter stays rest.
NOISE_MARGIN = 70.0
# Noise is measured between samples this far apart (s), which smoothing has not tied together.
NOISE_LAG = 0.05
# At a motion's ends, rest is within this share of its extent; this share of its duration is kept.
REST_RADIUS = 0.04
MARGIN = 0.06


def part_values(motion: Sample | Trajectory) -> Floats:
    """(..., parts, 3): the points, then three unit axes for each, then the channels along x."""
    parts = [motion.positions]
    if motion.orientations is not None:
        axes = _axes(np.ascontiguousarray(motion.orientations, np.float64).reshape(-1, 4))
        parts.append(axes.reshape(*motion.positions.shape[:-2], 3 * len(motion.names), 3))
    if motion.channels is not None:
        parts.append(_finite(motion.channels)[..., None] * np.array([1.0, 0.0, 0.0]))
    return np.concatenate(parts, axis=-2) if len(parts) > 1 else parts[0]


def part_ranges(motion: Trajectory) -> Floats:
    """What counts as a lever's worth of each of the `part_values`: a channel's range, or else 1."""
    ranges = np.ones(part_values(motion.take(slice(0))).shape[1])
    if motion.channels is not None:
        values = _finite(motion.channels)
        spans = np.fmax.reduce(values) - np.fmin.reduce(values)
        ranges[len(ranges) - len(spans) :] = np.nan_to_num(spans)
    return ranges


def _finite(channels: Floats) -> Floats:
    return np.where(np.isfinite(channels), channels, np.nan)


def part_gains(motion: Trajectory, ranges: Floats) -> Floats:
    """Metres for each unit of the `part_values`. A part fades as its noise nears its range."""
    lag = math.ceil(NOISE_LAG * (len(motion) - 1) / max(motion.duration, NOISE_LAG)) or 1
    noise = NOISE_MARGIN * _noise(part_values(motion)[::lag])
    gains = LEVER / np.maximum(np.maximum(ranges, LEAST_RANGE), noise**2 / (ranges + 1e-12))
    gains[: len(motion.names)] = 1.0
    return gains


def part_places(motion: Trajectory) -> Floats:
    """(samples, parts, 3) in metres, for a clean trajectory. What is never known stands still."""
    if motion.orientations is None and motion.channels is None:
        return motion.positions
    return np.nan_to_num(part_values(motion) * part_gains(motion, part_ranges(motion))[:, None])


def without_rest(motion: Trajectory) -> Trajectory:
    """A clean trajectory less the rest before and after its motion."""
    first, last = _motion_rows(motion.times, part_places(motion))
    return motion.take(slice(first, last + 1))


def reach(motion: Trajectory) -> float:
    """How far the parts get from where they end (m), in their joint space."""
    whole = np.array([[motion.times[0], motion.times[-1]]])
    return float(window_measures(motion.times, part_places(motion), whole)[0, 0])


def _noise(values: Floats) -> Floats:
    """Each part's jitter, from fourth differences, which are all but blind to the motion."""
    jerks = np.sort(np.linalg.norm(np.diff(values, 4, axis=0), axis=2), axis=0)
    if len(jerks) == 0:
        return np.zeros(values.shape[1])
    medians = jerks[np.isfinite(jerks).sum(axis=0) // 2, np.arange(values.shape[1])]
    return np.nan_to_num(medians, posinf=0.0) / np.sqrt(70)


@compiled
def _axes(quaternions: Floats) -> Floats:
    """The columns of each rotation's matrix. Unlike SciPy's, they are NaN where it is missing."""
    axes = np.empty((len(quaternions), 3, 3))
    for row in range(len(quaternions)):
        q = quaternions[row]
        twice = 2 / (q[0] ** 2 + q[1] ** 2 + q[2] ** 2 + q[3] ** 2)
        for i in range(3):
            j, k = (i + 1) % 3, (i + 2) % 3
            axes[row, i, i] = 1 - twice * (q[j] ** 2 + q[k] ** 2)
            axes[row, i, j] = twice * (q[i] * q[j] + q[k] * q[3])
            axes[row, i, k] = twice * (q[i] * q[k] - q[j] * q[3])
    return axes


@compiled
def _motion_rows(times: Floats, positions: Floats) -> tuple[int, int]:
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


@compiled
def moving_rows(positions: Floats, tolerance: float) -> Ints:
    """The samples left when all within `tolerance` of the last one kept are removed."""
    kept = np.zeros(len(positions), np.int64)
    count = 1
    for i in range(1, len(positions)):
        if _squared_distance(positions, i, kept[count - 1]) > tolerance**2:
            kept[count] = i
            count += 1
    return kept[:count]


@compiled
def still_spans(times: Floats, values: Floats, radius: float, shortest: float) -> Floats:
    """Start and end times of the stays of `shortest` or more within `radius` of one place."""
    spans = np.empty((int((times[-1] - times[0]) / shortest) + 1, 2))
    count, middle, taken = 0, 0, 0
    while middle < len(times):
        first = last = middle
        while first > taken and _squared_distance(values, first - 1, middle) < radius**2:
            first -= 1
        while last + 1 < len(times) and _squared_distance(values, last + 1, middle) < radius**2:
            last += 1
        if times[last] - times[first] >= shortest:
            # The span around its own middle is the longest, where the way in and out is slow.
            middle = (first + last) // 2
            while last + 1 < len(times) and _squared_distance(values, last + 1, middle) < radius**2:
                last += 1
            spans[count, 0], spans[count, 1] = times[first], times[last]
            count, taken = count + 1, last
        middle = last + 1
    return spans[:count]
