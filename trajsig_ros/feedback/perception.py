"""What one motion shows by itself (Wu and Li 2009, sections 3.1 and 3.2)."""

from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Bools, Floats
from trajsig_ros.compiled import compiled
from trajsig_ros.descriptors.joint_invariants import joint_invariants
from trajsig_ros.descriptors.signature import Signature, full_signature
from trajsig_ros.trajectory.resampling import interpolate
from trajsig_ros.trajectory.rest import still_spans
from trajsig_ros.trajectory.smoothing import gaussian, moving_average

# A pause lasts this long (s), at under this share of the usual speed.
LEAST_PAUSE, PAUSE_SPEED = 0.2, 0.05
# An extreme is salient if it stands out by this share of the profile's range.
PROMINENCE = 0.35
# Shape is judged in steps of this share of the motion's size, and in at most this many.
SHAPE_STEP, MOST_STEPS = 0.04, 3000
BLUR_STEPS = 4.0
# Two arms are symmetric if they are this many steps long and differ by under this share.
LEAST_ARM, SYMMETRY_TOLERANCE = 25, 0.1
# Theorem 1, for a curvature without sign: the parity of κ, κ_s, τ and τ_s about the centre.
PARITIES = {"point or mirror": (1, -1, -1, 1), "half-turn": (1, -1, 1, -1)}


@dataclass(frozen=True)
class Pause:
    start: float
    end: float
    position: tuple[float, ...]


@dataclass(frozen=True)
class SalientPoint:
    """`kind` is fastest, slowest (`value` in m/s), sharpest or most twisted (in 1/m)."""

    kind: str
    time: float
    value: float
    position: tuple[float, ...]


@dataclass(frozen=True)
class Symmetry:
    """From `start` to `centre` the path has the shape it has from `end` back to `centre`."""

    kind: str
    start: float
    centre: float
    end: float


@dataclass(frozen=True)
class Perception:
    """Lengths are in metres and times in seconds, in the motion's own time base."""

    samples: int
    duration: float
    length: float
    mean_speed: float
    top_speed: float
    pauses: tuple[Pause, ...]
    salient_points: tuple[SalientPoint, ...]
    symmetries: tuple[Symmetry, ...]


def perceive(times: Floats, xyz: Floats, signature: Signature | None = None) -> Perception:
    """Perceive (samples, 3) finite positions. Pass their `signature` if it is at hand."""
    signature = signature or full_signature(times, xyz)
    times, xyz, speed = signature.times, np.ascontiguousarray(xyz, np.float64), signature.speed
    length, duration = float(signature.arc[-1]), float(times[-1] - times[0])
    usual = float(speed @ np.gradient(signature.arc)) / length if length else 0.0
    pauses = _pauses(times, xyz, signature.arc, PAUSE_SPEED * usual)
    extremes, symmetries = [], []
    if length:
        size = max(float(np.linalg.norm(xyz.std(axis=0))), 1e-9)
        at, shape = _shape(signature, xyz, size)
        # Compressed, so that one corner does not hide everything else.
        compressed = np.arcsinh(shape * size ** np.array([1, 2, 1, 2]) / [1, 4, 4, 40])
        pace = moving_average(times, speed[:, None, None], LEAST_PAUSE)[:, 0, 0] / usual
        extremes = [
            *(("fastest", times[row], speed[row]) for row in _peaks(pace)),
            *(("slowest", times[row], speed[row]) for row in _peaks(-pace)),
            *(("sharpest", at[row], shape[row, 0]) for row in _peaks(compressed[:, 0])),
            *(
                ("most twisted", at[row], shape[row, 2])
                for row in _peaks(abs(compressed[:, 2]) / 2)
            ),
        ]
        symmetries = _symmetries(at, compressed)
    salient = [
        SalientPoint(kind, float(time), float(value), _position(times, xyz, time))
        for kind, time, value in sorted(extremes, key=lambda extreme: extreme[1])
        if not any(pause.start <= time <= pause.end for pause in pauses)
    ]
    return Perception(
        len(times),
        duration,
        length,
        length / duration if duration else 0.0,
        float(speed.max()),
        tuple(pauses),
        tuple(salient),
        tuple(symmetries),
    )


def _position(times: Floats, xyz: Floats, time: float) -> tuple[float, ...]:
    return tuple(xyz[min(int(times.searchsorted(time)), len(times) - 1)].tolist())


def _pauses(times: Floats, xyz: Floats, arc: Floats, speed: float) -> list[Pause]:
    """Where it takes LEAST_PAUSE or more to cover what `speed` would in that time."""
    spans = still_spans(times, arc[:, None], speed * LEAST_PAUSE + 1e-12, LEAST_PAUSE)
    return [
        Pause(start, end, tuple(xyz[(times >= start) & (times <= end)].mean(axis=0).tolist()))
        for start, end in spans.tolist()
    ]


def _shape(signature: Signature, xyz: Floats, size: float) -> tuple[Floats, Floats]:
    """The times of even steps along the path, and the signature there without its finest detail."""
    arc = signature.arc
    steps = int(np.clip(arc[-1] / (SHAPE_STEP * size), 8, MOST_STEPS))
    even = np.linspace(0.0, arc[-1], steps)
    # Wider than the samples are apart, or the corners of their polyline would show.
    blur = min(max(BLUR_STEPS, steps / np.count_nonzero(np.diff(arc))), steps / 8)
    curve = gaussian(interpolate(arc, xyz, even), blur)
    inner = slice(round(3 * blur), -round(3 * blur))
    shape = joint_invariants(curve[inner], 0.0, 0.5 / size)
    return np.interp(even[inner], arc, signature.times), shape


def _peaks(profile: Floats) -> list[int]:
    """`profile` is in units of a usual value, so that ripples on a level one do not count."""
    least = PROMINENCE * max(float(np.ptp(profile)), 0.5)
    return list(np.flatnonzero(prominent(np.ascontiguousarray(profile), least)))


@compiled
def prominent(profile: Floats, least: float) -> Bools:
    """The peaks of scipy.signal.find_peaks, whose import would take half of a command's time."""
    found, first = np.zeros(len(profile), np.bool_), 0
    for last in range(len(profile) - 1):
        if profile[last + 1] != profile[last]:
            if _falls(profile, last, 1, least) and _falls(profile, first, -1, least):
                found[(first + last) // 2] = True
            first = last + 1
    return found


@compiled
def _falls(profile: Floats, start: int, step: int, depth: float) -> bool:
    """Whether the profile falls by `depth` before it rises above its value at `start`."""
    row = start + step
    while 0 <= row < len(profile) and profile[row] <= profile[start]:
        if profile[start] - profile[row] >= depth:
            return True
        row += step
    return False


@compiled
def _best_arm(shape: Floats, centre: int, parity: tuple[int, ...]) -> tuple[float, int]:
    """The merit and the length of the most symmetric arms about a centre."""
    before, after = centre // 2, (centre + 1) // 2
    energy, mismatch, best, best_arm = 0.0, 0.0, 0.0, 0
    for arm in range(min(before + 1, len(shape) - after)):
        squares = 0.0
        for column in range(len(parity)):
            one, other = shape[before - arm, column], shape[after + arm, column]
            squares += one**2 + other**2
            mismatch += (one * parity[column] - other) ** 2
        energy += max(squares / 2, 0.01)
        # Length alone would favour a centre that is a little off, towards the longer side.
        merit = arm * (1 - mismatch / energy / SYMMETRY_TOLERANCE**2)
        if merit > best:
            best, best_arm = merit, arm
    return best, best_arm


def _symmetries(times: Floats, shape: Floats) -> list[Symmetry]:
    """The longest symmetric stretches that do not overlap."""
    found = []
    # A centre is at a step or between two, so it is counted in half steps.
    for centre in range(2 * LEAST_ARM, 2 * (len(shape) - LEAST_ARM) - 1):
        for kind, parity in PARITIES.items():
            merit, arm = _best_arm(shape, centre, parity)
            if arm >= LEAST_ARM:
                found.append((round(merit, 2), arm, centre, kind))
    taken, symmetries = np.zeros(len(shape), bool), []
    for _, arm, centre, kind in sorted(found, key=lambda one: -one[0]):
        first, last = centre // 2 - arm, (centre + 1) // 2 + arm
        if not taken[first:last].any():
            taken[first:last] = True
            middle = (times[centre // 2] + times[(centre + 1) // 2]) / 2
            symmetries.append(
                Symmetry(kind, float(times[first]), float(middle), float(times[last]))
            )
    return sorted(symmetries, key=lambda symmetry: symmetry.start)
