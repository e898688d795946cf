"""Timing a path for a robot: from rest to rest, and within limits of speed and acceleration."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import maximum_filter1d

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError
from trajsig_ros.trajectory.resampling import interpolate
from trajsig_ros.trajectory.smoothing import moving_average

MAX_SAMPLES = 20_000
# Corners are rounded over this share of the duration, but no longer than so many seconds.
ROUNDING_SHARE, MAX_ROUNDING = 0.01, 0.05
# A path that must keep limits is rounded so many times as much, or each kink would slow it down.
LIMITED_ROUNDING = 3.0
# A path is slowed down at this rate (Hz), and then keeps at least so many points.
FINE_RATE, LEAST_KNOTS = 200.0, 50
# The pace changes over this share of the duration, in so many rounds.
SLOWING_SHARE, SLOWING_ROUNDS = 0.06, 6


@dataclass(frozen=True, eq=False)
class Profile:
    """Each array but `times` is (samples, columns)."""

    times: Floats
    values: Floats
    velocities: Floats
    accelerations: Floats


def rest_to_rest(
    times: Floats, values: Floats, duration: float, rate: float, rounding: float = 1.0
) -> tuple[Floats, Floats]:
    """Even times from 0 to `duration`, and the (rows, columns) `values` there.

    Three moving averages make the acceleration continuous, and zero at both ends. As averages,
    the values never overshoot, and the first and the last stay as they are.
    """
    window = rounding * min(ROUNDING_SHARE * (times[-1] - times[0]), MAX_ROUNDING)
    shares = np.arange(count := _count(duration, rate)) / (count - 1)
    clock = times[0] - 1.5 * window + shares * (times[-1] - times[0] + 3 * window)
    smooth = interpolate(times, values, clock)
    for _ in range(3):
        smooth = moving_average(clock, smooth, window)
    return shares * duration, smooth


def within_limits(
    times: Floats,
    values: Floats,
    speeds: Floats,
    accelerations: Floats,
    rate: float,
    duration: float = 0.0,
) -> Profile:
    """`rest_to_rest`, slowed down where a column would be over its limits.

    All columns keep one clock, so the path stays as it is. With a `duration`, the result is then
    stretched or squeezed evenly, or refused if the limits do not allow that.
    """
    slowed = _slowed(times, values, speeds, accelerations)
    natural = float(slowed.x[-1])
    knots = slowed(np.linspace(0, natural, max(_count(natural, rate), LEAST_KNOTS) - 2))
    # These are a cubic B-spline's control points. It stays within their range, and its speed and
    # acceleration within their differences'. A controller's splines give it back exactly.
    knots = np.pad(knots.clip(values.min(axis=0), values.max(axis=0)), ((2, 2), (0, 0)), "edge")
    steps, bends, count = np.diff(knots, axis=0), np.diff(knots, 2, axis=0), len(knots) - 2
    least = (count - 1) * float(_excess(steps, bends, speeds, accelerations).max()) * (1 + 1e-6)
    if 0 < duration < least:
        raise TrajsigError(
            f"the joints' limits need a duration of {np.ceil(10 * least) / 10:.1f} s or more, "
            f"not {duration:g}"
        )
    due = np.linspace(0, duration or max(least, natural), count)
    velocities = (steps[1:] + steps[:-1]) / (2 * due[1])
    return Profile(due, knots[1:-1] + bends / 6, velocities, bends / due[1] ** 2)


def _slowed(times: Floats, values: Floats, speeds: Floats, accelerations: Floats) -> CubicSpline:
    """The path on a clock that runs slower around each place where it is over its limits."""
    own = float(times[-1] - times[0])
    nominal, values = rest_to_rest(times, values, own, max(FINE_RATE, 400 / own), LIMITED_ROUNDING)
    stretch, width, tick = np.ones(len(values)), SLOWING_SHARE * own, nominal[1]
    for _ in range(SLOWING_ROUNDS):
        clock = np.append(0, np.cumsum(stretch[1:] + stretch[:-1]) * tick / 2)
        spline = CubicSpline(clock, values, bc_type="clamped")
        excess = _excess(spline(clock, 1), spline(clock, 2), speeds, accelerations)
        if excess.max() <= 1:
            break
        more = maximum_filter1d(excess.clip(1), round(width / tick) + 1)
        stretch *= moving_average(nominal, moving_average(nominal, more, width), width)
    return spline


def _excess(first: Floats, second: Floats, speeds: Floats, accelerations: Floats) -> Floats:
    """How many times as slowly each row of these derivatives must be taken to keep the limits."""
    fast = (np.abs(first) / speeds).max(axis=1)
    hard = np.sqrt(np.abs(second) / accelerations).max(axis=1)
    return np.asarray(np.maximum(fast[: len(hard)], hard))


def _count(duration: float, rate: float) -> int:
    return min(max(int(duration * rate) + 1, 2), MAX_SAMPLES)
