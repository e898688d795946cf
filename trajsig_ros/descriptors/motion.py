"""The `motion` descriptor: position, direction and shape of each point, at several scales.

A window of a trajectory is resampled twice. Even steps in time keep its rhythm; steps that are
mostly even in arc length keep its shape whatever the pauses. Vectors are square-rooted, as the
velocity is in Shao et al. 2018, Eq. 5, so that small movements count beside large ones.
"""

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.compiled import inlined, vectorised
from trajsig_ros.trajectory.resampling import resample_windows

Vector = tuple[float, float, float]

FRAMES = 32
ARC_SHARE = 0.9
TINY = 1e-9
# The width of each kind of block. Its function fills it in and gives the column after it.
KINEMATICS, CHORDS, DISTANCES, RELATIONS, PAIR, VALUES = 9, 12, 8, 9, 12, 9


def blocks(points: int, brief: bool = False) -> tuple[int, ...]:
    """The widths of the blocks of features, point by point. Format 1 spots by the brief form."""
    last = (PAIR,) if points > 1 else (RELATIONS, DISTANCES)
    rest = () if brief else (CHORDS, RELATIONS, KINEMATICS, *last)
    return (KINEMATICS, CHORDS, DISTANCES, *rest) * points


def describe_windows(
    times: Floats,
    positions: Floats,
    windows: Floats,
    anchored: bool,
    view_invariant: bool,
    brief: bool = False,
) -> Floats:
    """(windows, FRAMES, features) for (windows, 2) start and end times of a clean trajectory.

    Unless `anchored`, place and size are removed. `view_invariant` removes size and rotation.
    """
    result = np.empty((len(windows), FRAMES, sum(blocks(positions.shape[1], brief))), np.float32)
    in_time = resample_windows(times, positions, windows, 0.0, FRAMES)
    on_path = resample_windows(times, positions, windows, ARC_SHARE, FRAMES)
    _describe(in_time, on_path, anchored, view_invariant, result)
    return result


def describe_values(values: Floats, moves: bool = False) -> Floats:
    """(FRAMES, parts * VALUES) for (FRAMES, parts, 3): each part about its mean, its change,
    and its value; or, for a part that `moves` freely, its change over longer."""
    rows = np.arange(FRAMES)

    def change(reach: int) -> Floats:
        way = values[np.minimum(rows + reach, FRAMES - 1)] - values[np.maximum(rows - reach, 0)]
        return np.asarray(way / ((way * way).sum(axis=2, keepdims=True) ** 0.5 + 1e-4) ** 0.5)

    about = values - values.mean(axis=0)
    features = [about, change(3), change(8) if moves else values]
    return np.concatenate(features, axis=2).reshape(FRAMES, -1).astype(np.float32)


@vectorised
def _describe(
    in_time: Floats, on_path: Floats, anchored: bool, view_invariant: bool, result: Floats
) -> None:
    points = in_time.shape[2]
    width = result.shape[2] // points
    for w in range(len(result)):
        timed, arced = in_time[w], on_path[w]
        if not anchored:
            _centre(timed)
        if view_invariant:
            if not anchored:
                _centre(arced)
            _turn_to_own_axes(arced, timed, anchored)
        if view_invariant or not anchored:
            _rescale(timed)
        _centre(arced)
        _rescale(arced)
        for p in range(points):
            out = result[w]
            column = _kinematics(timed, p, (0.0, 0.0, 0.0), out, p * width)
            column = _chords(arced, p, out, column)
            column = _distances(arced, p, out, column)
            if column == (p + 1) * width:
                continue
            column = _chords(timed, p, out, column)
            column = _relations(timed, p, out, column)
            column = _kinematics(arced, p, _moment(arced, p, 0), out, column)
            if points > 1:
                _pair(timed, p, out, column)
            else:
                _distances(timed, p, out, _relations(arced, p, out, column))


@inlined
def _kinematics(curve: Floats, p: int, origin: Vector, out: Floats, column: int) -> int:
    """Position, velocity and acceleration."""
    for t in range(FRAMES):
        here = _at(curve, t, p)
        bend = _minus(_minus(_near(curve, t + 2, p), here), _minus(here, _near(curve, t - 2, p)))
        _put(out, t, column, _minus(here, origin))
        _put(out, t, column + 3, _velocity(curve, t, p))
        _put(out, t, column + 6, _root(bend))
    return column + KINEMATICS


@inlined
def _chords(curve: Floats, p: int, out: Floats, column: int) -> int:
    """The way to where the point is a little and a good deal later, and earlier."""
    for t in range(FRAMES):
        for k, reach in enumerate((2, -2, 6, -6)):
            chord = _minus(_near(curve, t + reach, p), _at(curve, t, p))
            _put(out, t, column + 3 * k, _root(chord))
    return column + CHORDS


@inlined
def _distances(curve: Floats, p: int, out: Floats, column: int) -> int:
    """Distance from five landmarks of the curve, and speed away from three. Rotation-free."""
    for t in range(FRAMES):
        velocity = _velocity(curve, t, p)
        for k in range(5):
            away = _minus(_at(curve, t, p), _near(curve, k * FRAMES // 4, p))
            out[t, column + k] = _length(away)
            if k % 2 == 0:
                out[t, column + 5 + k // 2] = _dot(velocity, away) / (_length(away) + 0.05)
    return column + DISTANCES


@inlined
def _relations(curve: Floats, p: int, out: Floats, column: int) -> int:
    """Lengths and angles among the origin, the point and the next point. Rotation-free."""
    other = (p + 1) % curve.shape[1]
    mean = _moment(curve, p, 0)
    for t in range(FRAMES):
        here, velocity = _at(curve, t, p), _velocity(curve, t, p)
        # A lone point is related to its own start.
        across = _minus(_at(curve, t if other != p else 0, other), here)
        outward, sideways = _unit(here), _unit(across)
        _put(out, t, column, (_length(here), _length(across), _length(velocity)))
        out[t, column + 3] = _dot(velocity, outward)
        out[t, column + 4] = _dot(velocity, sideways)
        out[t, column + 5] = _dot(outward, sideways)
        out[t, column + 6] = _dot(_cross(outward, sideways), velocity)
        out[t, column + 7] = _length(_minus(here, mean))
        out[t, column + 8] = _dot(velocity, _velocity(curve, t, other))
    return column + RELATIONS


@inlined
def _pair(curve: Floats, p: int, out: Floats, column: int) -> int:
    """What the point does with the next one and against it, in position and in velocity."""
    other = (p + 1) % curve.shape[1]
    for t in range(FRAMES):
        for k, sign in enumerate((-1.0, 1.0)):
            there, velocity = _scaled(_at(curve, t, other), sign), _velocity(curve, t, other)
            _put(out, t, column + 6 * k, _minus(_at(curve, t, p), there))
            _put(
                out, t, column + 6 * k + 3, _minus(_velocity(curve, t, p), _scaled(velocity, sign))
            )
    return column + PAIR


@inlined
def _centre(curve: Floats) -> None:
    for axis in range(3):
        total = 0.0
        for t in range(FRAMES):
            for p in range(curve.shape[1]):
                total += curve[t, p, axis]
        for t in range(FRAMES):
            for p in range(curve.shape[1]):
                curve[t, p, axis] -= total / (FRAMES * curve.shape[1])


@inlined
def _rescale(curve: Floats) -> None:
    values = curve.reshape(-1)
    squared = 0.0
    for i in range(len(values)):
        squared += values[i] * values[i]
    factor = 1 / (np.sqrt(3 * squared / len(values)) + TINY)
    for i in range(len(values)):
        values[i] *= factor


@inlined
def _turn_to_own_axes(curve: Floats, twin: Floats, anchored: bool) -> None:
    """Express both curves along axes that turn with the motion.

    The axes come from the line between the points and from the curve's slowest cosine terms.
    Unlike principal axes these have a sign, so similar motions get similar axes.
    """
    last, order = curve.shape[1] - 1, 0 if anchored else 1
    if last > 0:
        first = _minus(_moment(curve, last, 0), _moment(curve, 0, 0))
        second = _minus(_moment(curve, 0, order), _scaled(_moment(curve, last, order), -1.0))
    else:
        first, second = _moment(curve, 0, order), _moment(curve, 0, order + 1)
    x = _unit(first)
    z = _unit(_cross(x, second))
    y = _cross(z, x)
    for frames in (curve, twin):
        for t in range(FRAMES):
            for p in range(last + 1):
                v = _at(frames, t, p)
                _put(frames[t], p, 0, (_dot(v, x), _dot(v, y), _dot(v, z)))


@inlined
def _moment(curve: Floats, p: int, order: int) -> Vector:
    """A term of the cosine series of one point's path; order 0 is its mean."""
    total = (0.0, 0.0, 0.0)
    for t in range(FRAMES):
        weight = np.cos(order * np.pi * (t + 0.5) / FRAMES) if order else 1.0
        total = _minus(total, _scaled(_at(curve, t, p), -weight / FRAMES))
    return total


@inlined
def _velocity(curve: Floats, t: int, p: int) -> Vector:
    return _root(_minus(_near(curve, t + 1, p), _near(curve, t - 1, p)))


@inlined
def _near(curve: Floats, t: int, p: int) -> Vector:
    return _at(curve, min(max(t, 0), FRAMES - 1), p)


@inlined
def _at(curve: Floats, t: int, p: int) -> Vector:
    return curve[t, p, 0], curve[t, p, 1], curve[t, p, 2]


@inlined
def _put(out: Floats, row: int, column: int, v: Vector) -> None:
    out[row, column], out[row, column + 1], out[row, column + 2] = v


@inlined
def _minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def _scaled(v: Vector, factor: float) -> Vector:
    return v[0] * factor, v[1] * factor, v[2] * factor


@inlined
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def _length(v: Vector) -> float:
    return np.sqrt(_dot(v, v))


@inlined
def _unit(v: Vector) -> Vector:
    return _scaled(v, 1 / (_length(v) + 1e-6))


@inlined
def _root(v: Vector) -> Vector:
    return _scaled(v, 1 / np.sqrt(_length(v) + 1e-6))
