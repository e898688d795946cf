"""Bad samples become gaps, and gaps are bridged."""

from dataclasses import replace

import numpy as np

from trajsig_ros.arrays import Bools, Floats
from trajsig_ros.compiled import compiled
from trajsig_ros.errors import TrajsigError
from trajsig_ros.trajectory.types import Trajectory

# A spike leaves and returns faster than this (m/s), in steps this many times those around it.
SPIKE_SPEED = 2.0
SPIKE_RATIO = 4.0
# No tracked point is this far away (m); such values are drivers' stand-ins for infinity.
MAX_COORDINATE = 1e8


def clean(trajectory: Trajectory) -> Trajectory:
    """Drop late and repeated stamps, and bridge missing values and spikes with straight lines.

    Before a value is first seen and after it is last seen, it stands still. An orientation or a
    channel that is never seen stays missing, and confidences stay as they were given.
    """
    in_order = rising(trajectory.times)
    if not in_order.all():
        trajectory = trajectory.take(in_order)
    if len(trajectory) == 0:
        raise TrajsigError("the trajectory is empty")
    positions = bridged(trajectory.times, trajectory.positions)
    unseen = np.isnan(positions[0, :, 0])
    if unseen.any():
        raise TrajsigError(f"{trajectory.names[int(unseen.argmax())]} is never tracked")
    times, orientations, channels = trajectory.times, trajectory.orientations, trajectory.channels
    if orientations is not None:
        rows = continuous(orientations).reshape(len(times), -1)
        orientations = _filled(times, rows).reshape(orientations.shape)
        orientations /= np.linalg.norm(orientations, axis=2, keepdims=True)
    if channels is not None:
        channels = _filled(times, channels)
    return trajectory.with_values(positions, orientations, channels)


def is_tracked(positions: Floats) -> Bools:
    """For each of (..., 3) positions, whether it is a place at all."""
    rows = np.ascontiguousarray(positions, np.float64).reshape(-1, 3)
    return _tracked(rows).reshape(positions.shape[:-1])


@compiled
def _tracked(rows: Floats) -> Bools:
    tracked = np.empty(len(rows), np.bool_)
    for i in range(len(rows)):
        tracked[i] = abs(rows[i, 0]) + abs(rows[i, 1]) + abs(rows[i, 2]) < MAX_COORDINATE
    return tracked


@compiled
def since_last_gap(times: Floats, positions: Floats, max_gap: float) -> Floats:
    """Positions less each point's samples from before its last loss of over `max_gap`.

    Nothing is left of a point that is lost now, and has been for that long.
    """
    kept = positions.copy()
    for point in range(positions.shape[1]):
        seen, lost = times[-1], False
        for i in range(len(times) - 1, -1, -1):
            x, y, z = positions[i, point]
            if lost and seen - times[i] > max_gap:
                kept[: i + 1, point] = np.nan
                break
            lost = not abs(x) + abs(y) + abs(z) < MAX_COORDINATE
            seen = seen if lost else times[i]
    return kept


def with_stand_ins(chosen: Trajectory, rest_pose: Floats, anchored: bool) -> Trajectory:
    """Each point that is never tracked stands still at its place in the (points, 3) `rest_pose`.

    Unless positions are `anchored`, that pose is put where the other points begin.
    """
    tracked = is_tracked(chosen.positions)
    if tracked[:1].all() or (known := np.asarray(tracked.any(axis=0))).all() or not known.any():
        return chosen
    if not anchored:
        starts = chosen.positions[tracked.argmax(axis=0), np.arange(len(known))]
        rest_pose = rest_pose + (starts - rest_pose)[known].mean(axis=0)
    return replace(chosen, positions=np.where(known[:, None], chosen.positions, rest_pose))


def _filled(times: Floats, columns: Floats) -> Floats:
    known = np.isfinite(columns)
    filled = np.where(known, columns, np.nan)
    for column in np.flatnonzero(known.any(axis=0) & ~known.all(axis=0)):
        rows = known[:, column]
        filled[:, column] = np.interp(times, times[rows], columns[rows, column])
    return filled


@compiled
def continuous(orientations: Floats) -> Floats:
    """Quaternions that each have the sign nearer to the one before; NaN where they are none."""
    result = np.full(orientations.shape, np.nan)
    for point in range(orientations.shape[1]):
        before = -1
        for i in range(len(orientations)):
            squared = along = 0.0
            for k in range(4):
                squared += orientations[i, point, k] ** 2
                along += orientations[i, point, k] * result[before, point, k]
            if 0.25 < squared < 4:
                for k in range(4):
                    result[i, point, k] = orientations[i, point, k] * (-1 if along < 0 else 1)
                before = i
    return result


@compiled
def rising(times: Floats) -> Bools:
    """Which stamps to keep so that they increase."""
    keep = np.zeros(len(times), np.bool_)
    newest = -np.inf
    for i in range(len(times)):
        # One stamp far ahead would otherwise make all that follow it late.
        ahead = i + 2 < len(times) and newest < times[i + 1] < times[i + 2] < times[i]
        if newest < times[i] < np.inf and not ahead:
            keep[i] = True
            newest = times[i]
    return keep


@compiled
def good_samples(times: Floats, positions: Floats) -> Bools:
    """(samples, points): where a position is neither missing nor a one-frame spike."""
    good = np.zeros(positions.shape[:2], np.bool_)
    rows = np.empty(len(times), np.int64)
    for point in range(positions.shape[1]):
        count = 0
        for i in range(len(times)):
            x, y, z = positions[i, point]
            if abs(x) + abs(y) + abs(z) < MAX_COORDINATE:
                rows[count] = i
                count += 1
        for k in range(count):
            before, row, after = rows[max(k - 1, 0)], rows[k], rows[min(k + 1, count - 1)]
            first, last = rows[max(k - 2, 0)], rows[min(k + 2, count - 1)]
            # At either end there is one step to judge by.
            if k == 0:
                before, first = after, rows[min(3, count - 1)]
            elif k == count - 1:
                after, last = before, rows[max(k - 3, 0)]
            jump = min(_gap(positions, point, before, row), _gap(positions, point, row, after))
            interval = min(abs(times[row] - times[before]), abs(times[after] - times[row]))
            good[row, point] = (
                count < 5
                or jump <= SPIKE_SPEED * interval
                or jump <= SPIKE_RATIO * _gap(positions, point, before, after)
                or jump <= SPIKE_RATIO * _gap(positions, point, first, before)
                or jump <= SPIKE_RATIO * _gap(positions, point, after, last)
            )
    return good


@compiled
def _gap(positions: Floats, point: int, i: int, j: int) -> float:
    total = 0.0
    for axis in range(3):
        total += (positions[i, point, axis] - positions[j, point, axis]) ** 2
    return float(np.sqrt(total))


@compiled
def bridged(times: Floats, positions: Floats) -> Floats:
    """Positions with all but the good samples interpolated; NaN for a point that is never seen."""
    good = good_samples(times, positions)
    result = np.full(positions.shape, np.nan)
    for point in range(positions.shape[1]):
        before = -1
        for after in range(len(times) + 1):
            if after < len(times) and not good[after, point]:
                continue
            left = before if before >= 0 else after
            right = after if after < len(times) else before
            if left == len(times):
                break
            for i in range(before + 1, min(after + 1, len(times))):
                share = (
                    (times[right] - times[i]) / (times[right] - times[left]) if right > left else 0
                )
                for axis in range(3):
                    end = positions[right, point, axis]
                    result[i, point, axis] = end + share * (positions[left, point, axis] - end)
            before = after
    return result
