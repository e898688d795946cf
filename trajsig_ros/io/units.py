"""Units of length and time, and the evidence that a recording is not in metres and seconds."""

import math
import re

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError

# For each unit: how many make a metre or a second, and its other spellings.
Units = dict[str, tuple[float, str]]
METRES: Units = {
    "m": (1.0, r"met(er|re)s?"),
    "cm": (1e2, r"centimet(er|re)s?"),
    "mm": (1e3, r"millimet(er|re)s?"),
    "in": (1 / 0.0254, r"inch(es)?"),
    "ft": (1 / 0.3048, r"feet"),
}
SECONDS: Units = {
    "s": (1.0, r"secs?|seconds?"),
    "ms": (1e3, r"msecs?|millis(ec(onds?)?)?"),
    "us": (1e6, r"[µμ]s|usecs?|micros(ec(onds?)?)?"),
    "ns": (1e9, r"nsecs?|nanos(ec(onds?)?)?"),
    "min": (1 / 60, r"minutes?"),
}
UNIT = "|".join(f"{name}|{other}" for name, (_, other) in (METRES | SECONDS).items())

# Motion that is wider than a room (m) is a vehicle's, and stays within its speed (m/s) and
# acceleration (m/s²). Both are taken over steps of `_STEP` seconds.
ROOM, MAX_SPEED, MAX_ACCELERATION = 10.0, 350.0, 50.0
_STEP = 0.1
# Only map coordinates, such as UTM's, are this large (m).
_MAP = 1e5


def per_unit(unit: str, units: Units, subject: str) -> float | None:
    """How many of `unit` make a metre or a second; None if it is empty."""
    for name, (count, other) in units.items():
        if re.fullmatch(f"{name}|{other}", unit, re.IGNORECASE):
            return count
    if unit:
        raise TrajsigError(f"the unit of {subject} is {unit!r}, not one of {', '.join(units)}")
    return None


def settled(stated: float | None, option: str, units: Units) -> float | None:
    """The unit that a file states, or else that of the option, which must not contradict it."""
    given = units[option][0] if option else None
    if stated and given and stated != given:
        flag = "--length-unit" if units is METRES else "--time-unit"
        raise TrajsigError(f"it gives a unit of its own, which is not {option}; leave out {flag}")
    return stated or given


def check_seconds(times: Floats, positions: Floats) -> None:
    """Refuse samples a second or more apart, unless they show a vehicle's travel."""
    if len(times) < 6 or (step := float(np.median(np.diff(times)))) < 1:
        return
    moves = np.linalg.norm(np.diff(positions, axis=0), axis=2)
    if not (moves > 0).any() or np.nanmax(np.abs(positions)) > _MAP:
        return
    if np.median(moves[moves > 0]) / step < (3.0 if step >= 2 else 0.1):
        unit = "ms" if step < 500 else "us" if step < 5e5 else "ns"
        frames = "--rate HZ if they count frames, " * (step == 1)
        raise TrajsigError(
            f"its samples would be {step:g} s apart, so the times are probably not seconds; give "
            f"{frames}--time-unit {unit}, or --time-unit s if they are"
        )


def check_metres(times: Floats, positions: Floats) -> None:
    """Refuse motion that neither a body in a room nor a vehicle can make."""
    rising = np.diff(np.maximum.accumulate(times), prepend=-math.inf) > 0
    for path in positions.swapaxes(0, 1):
        x, y, z = path.T
        seen = rising & np.isfinite(x + y + z) & ((x != 0) | (y != 0) | (z != 0))
        if seen.sum() < 3 or (size := max(np.ptp(axis[seen]) for axis in (x, y, z))) <= ROOM:
            continue
        if excess := _excess(times[seen], path[seen]):
            raise TrajsigError(
                f"it would span {size:.0f} m at {excess}, so the lengths are probably not metres; "
                f"give --length-unit {'mm' if size > 60 else 'mm or cm'}, or --length-unit m if "
                "they are"
            )


def _excess(times: Floats, path: Floats) -> str:
    # A source that publishes faster than it measures repeats itself, and then jumps.
    fresh = np.append(True, np.diff(path, axis=0).any(axis=1))
    times, path = times[fresh], path[fresh]
    if len(times) < 4:
        return ""
    step = max(min(_STEP, float(np.ptp(times)) / 12), float(np.median(np.diff(times))))
    # Long gaps are shortened, so that the grid stays in proportion to the samples.
    clock = np.append(0, np.cumsum(np.minimum(np.diff(times), 10 * step)))
    grid = np.arange(0, clock[-1] + step / 2, step)
    moments = np.interp(grid, clock, times)
    places = np.column_stack([np.interp(grid, clock, axis) for axis in path.T])
    spans = np.diff(moments)[:, None]
    if len(spans) < 3 or not (spans > 0).all():
        return ""
    # Medians of three take out jumps, such as a relocalisation.
    raw = np.diff(places, axis=0) / spans
    velocity = np.median(sliding_window_view(raw, 3, axis=0), axis=2)
    # Noise shows in how far each sample is from the line between its neighbours.
    share = ((times[1:-1] - times[:-2]) / (times[2:] - times[:-2]))[:, None]
    off_line = path[1:-1] - path[:-2] - share * (path[2:] - path[:-2])
    noise = 2.5 * np.median(np.linalg.norm(off_line, axis=1)) / step
    speeds = np.linalg.norm(velocity, axis=1)
    changes = np.linalg.norm(velocity[4:] - velocity[:-4], axis=1)
    if (speeds > MAX_SPEED + noise).mean() > 0.05:
        return f"{speeds.max():.0f} m/s"
    if (changes > 4 * step * MAX_ACCELERATION + noise).sum() > max(0.05 * len(changes), 1):
        return f"accelerations of {changes.max() / (4 * step):.0f} m/s²"
    return ""
