"""What is measured of an aligned trial. Demonstrations that are left out are measured alike.

A measure is a (widths, stations, parts) array, with a value for the window of each width around
each station; or (1, 1, parts) for the whole motion. It is zero for a trial that is as expected.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.ndimage import uniform_filter1d

from trajsig_ros.arrays import Bools, Floats, Ints
from trajsig_ros.compiled import compiled
from trajsig_ros.feedback.model.alignment import Alignment
from trajsig_ros.feedback.model.geometry import middle, norms, overlap, turning
from trajsig_ros.feedback.model.motion import Motion
from trajsig_ros.trajectory.resampling import arc_length
from trajsig_ros.trajectory.rest import LEVER

# Windows reach this many stations to either side.
REACHES = np.array([6, 9, 13, 19, 28, 40])
# A bend within this reach is sudden.
SUDDEN = 13
# A loop has at most so many frames. Its way counts, less these multiples of the way that is due
# there and of the gap between its ends, and this share of the size for each radian that is due.
LOOP_FRAMES, LOOP_DUE, LOOP_GAP, LOOP_TURN = 240, 1.35, 4.0, 0.05
# How much of the pace outside a window is expected inside it too.
CARRY_OVER = 0.55
# A halt of a demonstration allows one within so many stations.
HALT_REACH = 8
NO_SPANS = np.empty((0, 2))


@lru_cache(maxsize=16)
def windows(stations: int) -> tuple[Ints, Ints]:
    """The first and the last station of each, as (widths, stations) arrays."""
    reaches, centres = REACHES.clip(0, stations // 3)[:, None], np.arange(stations)
    return np.maximum(centres - reaches, 0), np.minimum(centres + reaches, stations - 1)


def measures_of(alignment: Alignment, units: Floats, tolerance: float) -> dict[str, Floats]:
    """`units` has the least offset of each part that is worth a remark."""
    course, space = alignment.course, alignment.course.space
    first, last = windows(len(course))
    unseen = np.concatenate([[0], (~alignment.seen).cumsum()])
    seen = (unseen[last + 1] == unseen[first])[..., None]
    offsets = alignment.offsets / units[:, None]
    posed = offsets[:, : len(space.points) + len(space.turning) or None].copy()
    bends = _bends(posed, first[:-1], last[:-1])
    # Good trials drift smoothly and cut corners, so a bend of the path counts by how much more
    # than the course it turns. Where they hardly drift, a sudden one counts half in any case.
    turns = alignment.at_stations(turning(alignment.placed[:, space.lead], course.step))
    turns, leading = turns - course.turns, bends[..., : space.leading]
    counted = np.sqrt(leading * (turns[last] - turns[first]).clip(0)[1:, :, None]) / 2
    least = (REACHES[:-1, None, None] <= SUDDEN) / max(2, 4 * course.drift / tolerance)
    leading[:] = counted.clip(leading * least, leading)
    motion, channels = alignment.motion, slice(space.axes.stop, None)
    # For a step that comes at another time, the area between the curves is its height times that.
    area = np.gradient(course.times) @ np.abs(alignment.path - course.path)[:, channels]
    heights = np.abs(np.diff(course.path[:, channels], axis=0)).sum(axis=0) + LEVER / 2
    # The turns of a hasty motion reach into the band of tremor.
    haste = max(course.duration / (float(np.ptp(alignment.frames.times)) + 1e-9), 1.0)
    return {
        "place": offsets,
        "bend": bends * seen[1:],
        "loop": _whole(loops_of(alignment)[0] / tolerance),
        "leap": _whole(leaps_of(alignment)[1] / tolerance),
        "size": sizes_of(alignment, tolerance)[None, None],
        **paces_of(*slowness_of(alignment, alignment.seen)),
        "halt": halts_of(alignment, pauses_of(alignment))[None, :, None],
        "stops": _whole(len(motion.stops) - course.habits[2]),
        "ends": (motion.end_speeds - course.habits[:2]).clip(0)[None, None],
        "tremor": _whole((motion.tremor[0] / haste**2 - course.habits[3]) / tolerance),
        "lag": 1.5 * (area / heights / course.duration)[None, None],
    }


def sizes_of(alignment: Alignment, tolerance: float) -> Floats:
    """The logarithm of each point's range over that of the course."""
    space, rows = alignment.course.space, alignment.seen | ~alignment.seen.any()
    spreads = np.var([alignment.path[rows, space.lead], alignment.course.path[rows, space.lead]], 1)
    sizes = spreads.reshape(2, len(space.points) or 1, -1).sum(axis=2) + tolerance**2
    return np.asarray(np.log(sizes[0] / sizes[1]) / 2)


def loops_of(alignment: Alignment) -> tuple[Floats, Ints]:
    """For each frame, the most way (m) that is added before the trial is back there, and the frame
    at which it is."""
    course, path = alignment.course, alignment.placed[:, alignment.course.space.lead].copy()
    stations = np.arange(len(course))
    added = arc_length(path) - LOOP_DUE * np.interp(alignment.stations, stations, course.travel)
    # To go further before turning round is a longer range, and no loop.
    turns = LOOP_TURN * course.size * course.turns
    before, after = (np.interp(alignment.stations + k, stations, turns) for k in (-8, 8))
    return _loops(path, added - before, added - after)


def leaps_of(alignment: Alignment) -> tuple[Floats, Floats]:
    """The spans of the trial's jumps, and the metres of the course that each leaves out."""
    motion, course = alignment.motion, alignment.course
    spans, metres = motion.jumps + np.array([-0.5, 0.5]) * motion.smoothing, []
    leaps = np.diff(motion.rough, axis=0)[np.searchsorted(motion.times, motion.jumps[:, 0])]
    for number, (span, leap) in enumerate(zip(spans, leaps, strict=True)):
        stations = np.interp(span, alignment.frames.times, alignment.stations)
        travel = np.ptp(np.interp(stations, np.arange(len(course)), course.travel))
        # A jump and a jump back are an offset.
        back = norms(leaps[max(number - 1, 0) : number + 2] + leap).min() < norms(leap) / 2
        ahead = travel > norms(leap) / 2 / alignment.placement.scale
        quick = np.ptp(course.progress(stations)) * course.duration > 1.5 * np.ptp(span)
        metres.append(travel * (ahead and quick and not back))
    return spans, np.array(metres)


def pauses_of(alignment: Alignment) -> Floats:
    """The seconds by which each of the trial's halts is longer than the course's there."""
    course, spans, pauses = alignment.course, alignment.motion.halts, []
    where = np.interp(spans, alignment.frames.times, alignment.stations).round().astype(int)
    for (first, last), (start, end) in zip(where, spans, strict=True):
        # Where all is slow, so are the halts.
        tempo = max(tempo_of(alignment, slice(max(first - 10, 0), last + 11)), 1.0)
        at = (first + last) // 2
        usual = max(course.halts[at], np.diff(course.times[max(at - 2, 0) : at + 4]).max() / 2)
        # Easing in and out is no halt, but a wait to let go at the end is.
        counts = 2 <= at < len(course) - 3 or alignment.motion.channel_setting_off(end) is not None
        pauses.append(((end - start) / tempo - usual) * counts)
    return np.array(pauses)


def tempo_of(alignment: Alignment, stations: slice = slice(None)) -> float:
    """How many times as long as the course the trial takes over most of these stations."""
    taken, due = alignment.passed[stations], alignment.course.times[stations]
    return float(middle((taken[3:] - taken[:-3] + 1e-9) / (due[3:] - due[:-3] + 1e-9))) + 1e-9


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
    # As a mean is, a window is the less certain the less weight it has.
    certainty = np.sqrt(np.minimum(inside[1] / min(sums[1, -1] / 2 + 1, 2 * REACHES[-1]), 1))
    return {
        "pace": (_lesser(local - CARRY_OVER * rest, 1.5 * local) * certainty)[..., None],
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
    return float(loose) / tolerance


def habits_of(motion: Motion) -> Floats:
    """The speeds at the start and the end, the number of stops, and the tremor."""
    return np.array([*motion.end_speeds, len(motion.stops), motion.tremor[0]])


def halts_of(alignment: Alignment, seconds: Floats) -> Floats:
    """For each station, the most of these `seconds` of the trial's halts that is near."""
    where = np.interp(alignment.motion.halts, alignment.frames.times, alignment.stations)
    halts = np.zeros(len(alignment.course))
    for (first, last), each in zip(where, seconds, strict=True):
        near = slice(max(round(first) - HALT_REACH, 0), round(last) + HALT_REACH + 1)
        halts[near] = np.maximum(halts[near], each)
    return halts


def _whole(values: Floats | float) -> Floats:
    return np.full((1, 1, 1), np.max(values, initial=0.0))


@compiled
def _loops(path: Floats, leaving: Floats, back: Floats) -> tuple[Floats, Ints]:
    gains, ends = np.zeros(len(path)), np.arange(len(path))
    for first in range(len(path)):
        for last in range(first + 1, min(first + LOOP_FRAMES, len(path))):
            if back[last] - leaving[first] > gains[first]:
                gap = 0.0
                for column in range(path.shape[1]):
                    gap += (path[last, column] - path[first, column]) ** 2
                gain = back[last] - leaving[first] - LOOP_GAP * math.sqrt(gap)
                if gain > gains[first]:
                    gains[first], ends[first] = gain, last
    return gains, ends


@compiled
def _bends(values: Floats, first: Ints, last: Ints) -> Floats:
    """How far the value at each window's station is from what its two ends make one expect."""
    bends = np.zeros((len(first), len(values), values.shape[1]))
    for width, at, part in np.ndindex(bends.shape):
        start, end = first[width, at], last[width, at]
        share = (at - start) / (end - start)
        for axis in range(3):
            line = (1 - share) * values[start, part, axis] + share * values[end, part, axis]
            bends[width, at, part] += (values[at, part, axis] - line) ** 2
    return np.sqrt(bends)


def _slowness(sums: Floats) -> Floats:
    """From the time taken and due, and the way gone and due."""
    taken, due, gone, way = np.log(sums)
    return _lesser(taken - due, taken - due - gone + way)


def _lesser(one: Floats, other: Floats) -> Floats:
    """That which is nearer to zero, and zero if their signs differ."""
    return np.asarray(np.minimum(np.maximum(np.minimum(one, other), 0), np.maximum(one, other)))
