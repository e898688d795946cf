"""Smoothers (Wu and Li 2009, section 2.2)."""

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.compiled import compiled

SMOOTHERS = ("moving-average", "none")


def smooth(times: Floats, positions: Floats, smoother: str, window: float) -> Floats:
    """Smooth gapless (samples, points, 3) positions over about `window` seconds."""
    if smoother == "none":
        return positions
    return moving_average(times, positions, window)


@compiled
def moving_average(times: Floats, positions: Floats, window: float) -> Floats:
    """The mean of the polyline over `window` seconds around each sample.

    Averaging over time, not over samples, gives the same curve at any rate. Near the ends the
    window narrows on both sides, so the end points stay where they are.
    """
    count = len(times)
    values = positions.reshape(count, -1)
    result = values.copy()
    area = np.zeros(values.shape)
    for i in range(1, count):
        for c in range(values.shape[1]):
            height = 0.5 * (values[i, c] + values[i - 1, c]) - values[0, c]
            area[i, c] = area[i - 1, c] + height * (times[i] - times[i - 1])
    elapsed = times - times[0]
    left = right = 0
    for i in range(1, count - 1):
        half = min(window / 2, elapsed[i], elapsed[-1] - elapsed[i])
        if half <= 0:
            continue
        while left < count - 2 and elapsed[left + 1] < elapsed[i] - half:
            left += 1
        while right < count - 2 and elapsed[right + 1] < elapsed[i] + half:
            right += 1
        for c in range(values.shape[1]):
            total = 0.0
            for k, sign in ((left, -1.0), (right, 1.0)):
                into = elapsed[i] + sign * half - elapsed[k]
                slope = (values[k + 1, c] - values[k, c]) / (times[k + 1] - times[k])
                total += sign * (
                    area[k, c] + into * (values[k, c] - values[0, c] + slope * into / 2)
                )
            result[i, c] = values[0, c] + total / (2 * half)
    return result.reshape(positions.shape)
