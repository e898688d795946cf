"""Bad samples become gaps, and gaps are bridged."""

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

    Before a point is first seen and after it is last seen, it stands still.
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
    return Trajectory(
        trajectory.times, positions, trajectory.names, trajectory.orientations, trajectory.frame
    )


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
