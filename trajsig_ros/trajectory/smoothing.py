"""Smoothers. The paper's two (Wu and Li 2009, section 2.2) work in time, so that any sampling
gives one curve."""

import math
from functools import cache

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.compiled import compiled
from trajsig_ros.trajectory.types import Trajectory

SMOOTHERS = ("moving-average", "wavelet", "none")
WAVELET, WAVELET_LEVEL = "db5", 3


def smooth(times: Floats, positions: Floats, smoother: str, window: float) -> Floats:
    """Smooth gapless (samples, points, 3) positions over about `window` seconds."""
    if smoother == "none":
        return positions
    if smoother == "wavelet":
        return wavelet_approximation(times, positions, window)
    return moving_average(times, positions, window)


def smooth_trajectory(clean: Trajectory, smoother: str, window: float) -> Trajectory:
    """Smooth the positions, orientations and channels of a trajectory without gaps."""
    times, orientations, channels = clean.times, clean.orientations, clean.channels
    if orientations is not None:
        orientations = smooth(times, orientations, smoother, window)
        orientations = orientations / np.linalg.norm(orientations, axis=2, keepdims=True)
    if channels is not None:
        channels = smooth(times, channels[..., None], smoother, window)[..., 0]
    positions = smooth(times, clean.positions, smoother, window)
    return clean.with_values(positions, orientations, channels)


def gaussian(rows: Floats, deviation: float) -> Floats:
    """Blur evenly spaced rows by this many of them. The curve rests beyond its ends."""
    from scipy.ndimage import gaussian_filter1d

    return np.asarray(gaussian_filter1d(rows, deviation, axis=0, mode="nearest", truncate=8.0))


class RunningSmoother:
    """For what cannot wait for later samples: a median of three, which takes out a spike, and then
    an exponential mean. Each value starts afresh after being NaN for longer than `max_gap`."""

    def __init__(self, window: float, max_gap: float) -> None:
        self._window, self._max_gap = window, max_gap
        self._state = np.empty((0, 4))

    def step(self, stamp: float, values: Floats) -> Floats:
        if len(self._state) != values.size:
            self._state = np.full((values.size, 4), -math.inf)
        smoothed = _run(self._state, stamp, values.ravel(), self._window, self._max_gap)
        return smoothed.reshape(values.shape)


@compiled
def _run(state: Floats, stamp: float, values: Floats, window: float, max_gap: float) -> Floats:
    """A row of `state` holds a value's last stamp, its last two readings and its mean."""
    smoothed = np.full(len(values), np.nan)
    for k, new in enumerate(values):
        if np.isnan(new):
            continue
        seen, older, old, mean = state[k]
        if stamp - seen > max_gap:
            older = old = mean = new
        median = max(min(older, old), min(max(older, old), new))
        smoothed[k] = median + np.exp((seen - stamp) / (window / 3 + 1e-9)) * (mean - median)
        state[k, 0], state[k, 1], state[k, 2], state[k, 3] = stamp, old, new, smoothed[k]
    return smoothed


def smoother_reach(smoother: str, window: float) -> float:
    """How far from a sample `smooth` looks (s), which is its lag on a stream."""
    if smoother == "wavelet":
        return window * float(_wavelet_kernel(WAVELET, WAVELET_LEVEL)[0][-1])
    return 0.0 if smoother == "none" else window / 2


def wavelet_approximation(
    times: Floats,
    positions: Floats,
    window: float,
    wavelet: str = WAVELET,
    level: int = WAVELET_LEVEL,
) -> Floats:
    """The approximation at this `level`, on a grid with 2**level steps to a `window`.

    It is the stationary transform's, the mean over all shifts of the grid, so it does not depend
    on when a recording starts. Unlike a moving average it does not shrink slow curves.
    """
    if len(times) < 3 or window < 1e-6:
        return positions
    offsets, weights = _wavelet_kernel(wavelet, level)
    elapsed, values = times - times[0], positions.reshape(len(times), -1)
    line = values[0] + np.outer(elapsed / elapsed[-1], values[-1] - values[0])
    filtered = _filter_integral(elapsed, values - line, offsets * window, weights / window)
    return (line + filtered).reshape(positions.shape)


@cache
def _wavelet_kernel(wavelet: str, level: int) -> tuple[Floats, Floats]:
    """The edges of the grid's steps, in windows, and the weight of the curve's integral at each."""
    import pywt

    scaling = pywt.upcoef("a", [1.0], wavelet, level=level)
    edges = np.arange(2 * len(scaling)) - len(scaling) + 0.5
    return edges / 2**level, -np.diff(np.correlate(scaling, scaling, "full"), prepend=0, append=0)


@compiled
def _filter_integral(elapsed: Floats, values: Floats, offsets: Floats, weights: Floats) -> Floats:
    """Weighted sums of the integral of a polyline that ends at zero, continued as an odd wave."""
    area, result = np.zeros(values.shape), np.zeros(values.shape)
    for i in range(1, len(elapsed)):
        for c in range(values.shape[1]):
            height = 0.5 * (values[i, c] + values[i - 1, c])
            area[i, c] = area[i - 1, c] + height * (elapsed[i] - elapsed[i - 1])
    span, k = elapsed[-1], 0
    for tap in range(len(offsets)):
        for i in range(len(elapsed)):
            time = elapsed[i] + offsets[tap]
            if not 0 <= time <= span:
                time = span - abs(time % (2 * span) - span)
            while k > 0 and elapsed[k] > time:
                k -= 1
            while k < len(elapsed) - 2 and elapsed[k + 1] < time:
                k += 1
            into = time - elapsed[k]
            share = 0.5 * into / (elapsed[k + 1] - elapsed[k])
            for c in range(values.shape[1]):
                height = values[k, c] + share * (values[k + 1, c] - values[k, c])
                result[i, c] += weights[tap] * (area[k, c] + into * height)
    return result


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
