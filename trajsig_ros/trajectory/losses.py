"""Lost points that a source does not mark: a jump to exactly zero, and a position that froze."""

import numpy as np

from trajsig_ros.arrays import Bools, Floats
from trajsig_ros.compiled import compiled

# A jump is a step this many times the one beside it, and this much more (m).
JUMP_RATIO, LEAST_JUMP = 4.0, 0.02
# Sources that publish faster than they measure repeat a position for less than this (s).
LEAST_FREEZE = 0.15


def with_losses_marked(times: Floats, positions: Floats) -> Floats:
    """(samples, points, 3) positions with NaN in each run of zeros that a jump begins or ends, and
    in the repeats of a position that a jump ends. Odometry that starts at zero stays."""
    lost = _losses(times, positions)
    return np.where(lost[..., None], np.nan, positions) if lost.any() else positions


class ZeroJumps:
    """The part of `with_losses_marked` that needs no later samples, for a stream."""

    def __init__(self) -> None:
        self._state = np.empty((0, 4))

    def step(self, positions: Floats) -> Floats:
        if len(self._state) != len(positions):
            self._state = np.zeros((len(positions), 4))
        return _step(self._state, np.ascontiguousarray(positions, np.float64))


@compiled
def _step(state: Floats, positions: Floats) -> Floats:
    marked = positions.copy()
    for point in range(len(positions)):
        if _jumped_to_zero(state[point], positions[point]):
            marked[point] = np.nan
    return marked


@compiled
def _jumped_to_zero(state: Floats, place: Floats) -> bool:
    """`state` is the point's last good place, and the step that led there."""
    step = _distance(place, state)
    if place[0] == place[1] == place[2] == 0 and step > JUMP_RATIO * state[3] + LEAST_JUMP:
        return True
    if step < np.inf:
        # The way from the start, or from a run of zeros, tells nothing of the point's speed.
        state[3] = 0.0 if state[0] == state[1] == state[2] == 0 else step
        state[0], state[1], state[2] = place[0], place[1], place[2]
    return False


@compiled
def _losses(times: Floats, positions: Floats) -> Bools:
    count = len(times)
    lost = np.zeros(positions.shape[:2], np.bool_)
    for point in range(positions.shape[1]):
        path, ahead, back, first = positions[:, point], np.zeros(4), np.zeros(4), 0
        for i in range(count):
            lost[i, point] |= _jumped_to_zero(ahead, path[i])
            lost[-1 - i, point] |= _jumped_to_zero(back, path[-1 - i])
            step = _distance(path[i], path[max(i - 1, 0)])
            if step == 0:
                continue
            # What comes after the jump shows how fast the point really is.
            usual = 0.0
            for k in range(i + 1, min(i + 4, count)):
                usual = max(usual, _distance(path[k], path[k - 1]))
            froze = times[i - 1] - times[first] > LEAST_FREEZE
            if froze and usual > 0 and step > JUMP_RATIO * usual + LEAST_JUMP:
                lost[first + (first > 0) : i, point] = True
            first = i
    return lost


@compiled
def _distance(a: Floats, b: Floats) -> float:
    return float(np.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2))
