"""What is measured of an aligned trial. Demonstrations that are left out are measured alike.

A measure is a (widths, stations, parts) array, with a value for the window of each width around
each station; or (1, 1, parts) for the whole motion. It is zero for a trial that is as expected.
"""

from functools import lru_cache

import numpy as np
from scipy.ndimage import uniform_filter1d

from trajsig_ros.arrays import Bools, Floats, Ints
from trajsig_ros.feedback.model.alignment import Alignment
from trajsig_ros.feedback.model.motion import Motion, middle, norms, overlap
from trajsig_ros.trajectory.rest import LEVER

# Windows reach this many stations to either side.
REACHES = np.array([8, 12, 18, 27, 40])
# A bend counts half where the course itself bends by about this many tolerances.
CORNER = 11.0
# How much of the pace outside a window is expected inside it too.
CARRY_OVER = 0.45
# A halt of a demonstration allows one within so many stations.
HALT_REACH = 8
NO_SPANS = np.empty((0, 2))


@lru_cache(maxsize=16)
def windows(stations: int) -> tuple[Ints, Ints]:
    """The first and the last station of each, as (widths, stations) arrays."""
    reaches, centres = np.unique(REACHES.clip(0, stations // 3))[:, None], np.arange(stations)
    return np.maximum(centres - reaches, 0), np.minimum(centres + reaches, stations - 1)


def measures_of(alignment: Alignment, units: Floats, tolerance: float) -> dict[str, Floats]:
    """`units` has the least offset of each part that is worth a remark."""
    course, space = alignment.course, alignment.course.space
    first, last = windows(len(course))
    unseen = np.concatenate([[0], (~alignment.seen).cumsum()])
    seen = (unseen[last + 1] == unseen[first])[..., None]
    offsets = alignment.offsets / units[:, None]
    # Neither the very ends nor the course's own corners are paired exactly.
    seen = seen & (np.minimum(np.arange(len(course)), np.arange(len(course))[::-1]) >= 5)[:, None]
    corners = _bends(course.path[:, space.lead]) / (CORNER * tolerance)
    bends = _bends(offsets[:, : len(space.points) + len(space.turning) or None])
    ahead = (alignment.travel - course.travel) / course.step
    spreads = [
        path[alignment.seen | ~alignment.seen.any(), space.lead].var(axis=0)
        for path in (alignment.path, course.path)
    ]
    sizes = np.reshape(spreads, (2, len(space.points) or 1, -1)).sum(axis=2) + tolerance**2
    motion, channels = alignment.motion, slice(space.axes.stop, None)
    # For a step that comes at another time, the area between the curves is its height times that.
    area = np.gradient(course.times) @ np.abs(alignment.path - course.path)[:, channels]
    heights = np.abs(np.diff(course.path[:, channels], axis=0)).sum(axis=0) + LEVER / 2
    return {
        "place": offsets,
        "bend": bends * seen / np.sqrt(1 + 3 * corners**2)[..., None],
        "surplus": ((ahead[last] - ahead[first]) / np.sqrt(last - first))[..., None] * seen,
        "size": np.log(sizes[0] / sizes[1])[None, None] / 2,
        **paces_of(*slowness_of(alignment, alignment.seen)),
        "halt": (halts_of(alignment) - course.halts).clip(0)[None, :, None],
        "stops": np.full((1, 1, 1), max(len(motion.stops) - course.habits[2], 0)),
        "ends": (motion.end_speeds - course.habits[:2]).clip(0)[None, None],
        "tremor": np.full((1, 1, 1), motion.tremor[0] / tolerance),
        "lag": 1.5 * (area / heights / course.duration)[None, None],
    }


def slowness_of(
    alignment: Alignment, judged: Bools, pauses: Floats = NO_SPANS
) -> tuple[Floats, Floats, float]:
    """The logarithm of taken over due time from each station to the next, its weight, and that of
    the whole; at the `judged` stations and without the `pauses`.

    The time and the speed must both be off: a longer way may take longer, or be made faster.
    """
    course, passed = alignment.course, alignment.passed
    steps = np.diff([passed, course.times, alignment.travel, course.travel])
    steps[0] -= 0.9 * overlap(pauses, passed[:-1], passed[1:])
    steps *= judged[1:] & judged[:-1]
    # How long it takes to ease in and out is mostly chance.
    steps[:, :2] = steps[:, -3:] = 0
    # The least that can be timed and measured keeps short stretches from counting for much.
    tick = course.duration / len(course) / 8
    least = np.array([tick, tick, course.step / 4, course.step / 4])[:, None]
    near = uniform_filter1d(steps, 3, axis=1).clip(0) + least
    # Stations at which one lingers anyway, as at a turn, say little of the pace.
    usual = course.travel[-1] / course.duration
    weights = (steps[1] > 0) * np.minimum(near[3] / near[1] / (usual + 1e-12), 1)
    return _slowness(near), weights, _slowness(steps.sum(axis=1, keepdims=True) + least).item()


def paces_of(slowness: Floats, weights: Floats, tempo: float) -> dict[str, Floats]:
    """From `slowness_of`: how each window's pace differs from what the rest makes one expect."""
    sums = np.zeros((2, len(weights) + 1))
    sums[:, 1:] = np.cumsum([slowness * weights, weights], axis=1)
    first, last = windows(len(weights) + 1)
    inside = sums[:, last] - sums[:, first]
    local, rest = (each[0] / (each[1] + 1) for each in (inside, sums[:, -1:, None] - inside))
    long = last - first >= min(len(weights) / 6, 36)
    return {
        "pace": (_lesser(local - CARRY_OVER * rest, 1.5 * local) * long)[..., None],
        "tempo": np.full((1, 1, 1), tempo),
    }


def slack_of(alignment: Alignment, tolerance: float) -> float:
    """How loosely, in tolerances, most of a trial follows its course: near 0 for a robot.

    A fault is not looseness, so the course's own form must be missed all along the way too.
    """
    ways = (alignment.path - alignment.course.path)[:, alignment.course.space.lead]
    lag = min(len(ways) // 8, 20)
    bends = norms(ways[lag:-lag] - (ways[: -2 * lag] + ways[2 * lag :]) / 2)
    loose = min(middle(norms(ways - middle(ways)), 0.4), 5 * middle(bends, 0.2))
    return min(float(loose) / tolerance, 1.5)


def habits_of(motion: Motion) -> Floats:
    """The speeds at the start and the end, and the numbers of stops and of jumps."""
    return np.array([*motion.end_speeds, len(motion.stops), len(motion.jumps)])


def halts_of(alignment: Alignment) -> Floats:
    """The seconds of the longest halt near each station."""
    spans, stations = alignment.motion.halts, np.arange(len(alignment.course))
    where = np.interp(spans, alignment.frames.times, alignment.stations)
    halts = np.zeros(len(stations))
    for (first, last), seconds in zip(where, spans[:, 1] - spans[:, 0], strict=True):
        # Easing in and out is no halt.
        if 2 <= (first + last) / 2 < len(stations) - 3:
            near = slice(max(round(first) - HALT_REACH, 0), round(last) + HALT_REACH + 1)
            halts[near] = np.maximum(halts[near], seconds)
    return halts


def _bends(values: Floats) -> Floats:
    """How far the value at each window's station is from what its two ends make one expect."""
    first, last = windows(len(values))
    rows = values.reshape(len(values), -1)
    share, start = ((np.arange(len(rows)) - first) / (last - first))[..., None], rows.take(first, 0)
    ways = rows - start - share * (rows.take(last, 0) - start)
    return norms(ways.reshape(*first.shape, *values.shape[1:]))


def _slowness(sums: Floats) -> Floats:
    """From the time taken and due, and the way gone and due."""
    taken, due, gone, way = np.log(sums)
    return _lesser(taken - due, taken - due - gone + way)


def _lesser(one: Floats, other: Floats) -> Floats:
    """That which is nearer to zero, and zero if their signs differ."""
    return np.asarray(np.minimum(np.maximum(np.minimum(one, other), 0), np.maximum(one, other)))
