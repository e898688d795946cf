"""Laying a trial over a course: where each frame belongs.

Warping and fitting take turns. The fit takes out what should not matter (position, rotation,
size), and the slow drift that good trials have too. It is robust, so that a fault in one part does
not drag the rest off the path.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from trajsig_ros.arrays import Bools, Floats, Ints
from trajsig_ros.descriptors.signature import describe_signature
from trajsig_ros.feedback.model.course import Course
from trajsig_ros.feedback.model.geometry import middle, norms
from trajsig_ros.feedback.model.kernels import split_offsets, with_heading
from trajsig_ros.feedback.model.motion import Frames, Motion
from trajsig_ros.feedback.model.placement import IN_PLACE, Invariances, Placement, fit_placement
from trajsig_ros.feedback.model.space import Space
from trajsig_ros.models.dtw import warp
from trajsig_ros.trajectory.resampling import arc_length, interpolate
from trajsig_ros.trajectory.types import Trajectory

# In warping, a unit of difference in heading counts as so many steps.
HEADING_WEIGHT = 1.5
# Residuals along a path are far from independent: a motion counts as this many observations.
OBSERVATIONS = 20.0
# The standard deviations of the slow cosines that drift is made of, as shares of a course's.
DRIFTS = np.array([1.0, 1.0, 0.5, 0.25])
# A recording that starts or ends at this share of its brisk speed does so in full motion.
CUT_SPEED = 0.26
# Longer paths are warped within a band, which keeps time and memory in proportion.
FULL_WARP_FRAMES = 1500


@dataclass(frozen=True, eq=False)
class Alignment:
    """`pairs` is the warping path: rows of a frame of the trial and a station of the course.

    `drifted` is the course's path with the trial's slow drift, and `strain` that drift's squared
    Mahalanobis length. `cut` says whether the recording starts, and ends, in full motion.
    A trial that is paired by time alone has a `clock`: when it is at each station.
    """

    motion: Motion
    frames: Frames
    course: Course
    cut: Bools
    pairs: Ints
    placement: Placement
    drifted: Floats
    strain: float = 0.0
    clock: Floats | None = None

    @cached_property
    def placed(self) -> Floats:
        return self.placement(self.frames.path, self.course.space)

    @cached_property
    def counted(self) -> Bools:
        """The pairs that were tracked, less those for stations before or after a cut."""
        frame = self.pairs[:, 0]
        beyond = (self.cut[0] & (frame == 0)) | (self.cut[1] & (frame == frame[-1]))
        return np.asarray(self.frames.tracked[frame] & ~beyond)

    @cached_property
    def seen(self) -> Bools:
        """The stations at which the trial was tracked."""
        frame, station = self.pairs.T
        return np.asarray(np.bincount(station, ~self.frames.tracked[frame]) == 0)

    @cached_property
    def _parts(self) -> tuple[Floats, Floats]:
        """Each pair's offset, split into what the stations' spacing explains and the rest."""
        space, known = self.course.space, self.motion.known
        ends = space.lead.stop, space.pose.stop
        return split_offsets(self.placed, self.drifted, self.pairs, known, self.course.step, *ends)

    @property
    def errors(self) -> Floats:
        """Each pair's distance (m) from the drifted path."""
        return self._parts[1]

    @cached_property
    def stations(self) -> Floats:
        """Where along the course each frame is, between stations too; never decreasing."""
        if self.clock is not None:
            return _between(self.frames.times, self.clock)
        return _partners(self.pairs[:, 0], self.pairs[:, 1] + self._parts[0], len(self.course))

    @cached_property
    def rows(self) -> Floats:
        """Where among the frames each station is, likewise."""
        if self.clock is not None:
            return _between(self.clock, self.frames.times)
        return _partners(self.pairs[:, 1], self.pairs[:, 0] - self._parts[0], len(self.frames))

    def at_stations(self, values: Floats) -> Floats:
        """Values of the frames, where the trial passed each station."""
        return interpolate(np.arange(float(len(values))), values, self.rows)

    @cached_property
    def passed(self) -> Floats:
        return self.at_stations(self.frames.times)

    @cached_property
    def travel(self) -> Floats:
        """How far the trial had gone (m) at each station."""
        return self.at_stations(arc_length(self.placed[:, self.course.space.lead].copy()))

    @cached_property
    def path(self) -> Floats:
        """The placed trial at each station. Where it is not known, it has the course's form."""
        ways: Floats = (self.at_stations(self.placed) - self.course.path) * self.motion.known
        if self.seen.any() and not self.seen.all():
            stations = np.arange(float(len(ways)))
            ways = interpolate(stations[self.seen], ways[self.seen], stations)
        return np.asarray(self.course.path + ways)

    @cached_property
    def offsets(self) -> Floats:
        """(stations, parts, 3): see `Space.offsets`."""
        return self.course.space.offsets(self.path, self.course.path)

    @cached_property
    def frame_offsets(self) -> Floats:
        """The same for each frame."""
        due = interpolate(np.arange(float(len(self.course))), self.course.path, self.stations)
        return self.course.space.offsets(np.where(self.motion.known, self.placed, due), due)

    @cached_property
    def misfit(self) -> float:
        """Falls as more of the trial fits closely; a stray part adds little however far off."""
        errors = np.where(self.counted, self.errors / _scatter(self.course), 1.2)
        return float(np.log1p(np.minimum(errors, 40) ** 2).mean() + self.strain / OBSERVATIONS)


def align(motion: Motion, frames: Frames, course: Course, invariances: Invariances) -> Alignment:
    """The best of several starts."""
    cut = (motion.end_speeds > CUT_SPEED + 1.5 * course.habits[:2]) & frames.tracked[[0, -1]]
    rows, stations, lead = len(frames), len(course), course.space.lead

    def tried(pairs: Ints, rounds: int = 2) -> Alignment:
        first = Alignment(motion, frames, course, cut, pairs, IN_PLACE, course.path)
        return _refined(first, invariances, rounds)

    def fits(alignment: Alignment) -> bool:
        close = alignment.errors.max() < 3 * _scatter(course)
        return bool(close and alignment.strain < OBSERVATIONS / 2)

    best = tried(_by_travel(frames.path, course.path, course.space), 1)
    if not fits(best):
        best = _refined(best, invariances, 1)
    if not fits(best):
        path, mean = frames.path[:, lead].copy(), course.path[:, lead].copy()
        if invariances.rotation:
            starts = [_signature_pairs(path, mean)]
        else:
            starts = [_warp(heading(path), heading(mean))]
        # A trial may be only the first part of the motion, or the last.
        travel = arc_length(path)
        scales = course.travel[-1] / (travel[-1] + 1e-12) * np.array([0.6, 0.8])
        if invariances.apart or not invariances.size:
            scales = np.ones(int(abs(travel[-1] - course.travel[-1]) > 0.12 * course.travel[-1]))
        for scale in scales:
            for side, half in (0, np.arange(rows // 2)), (-1, np.arange(rows // 2, rows)):
                reached = course.travel[side] + scale * (travel[half] - travel[side])
                partners = np.searchsorted(course.travel, reached).clip(0, stations - 1)
                starts.append(np.column_stack([half, partners]))
        best = min([best, *map(tried, starts)], key=lambda each: each.misfit)
        best = _refined(best, invariances, 1)
        clock = frames.times[0] + course.times * np.ptp(frames.times) / course.duration
        timed = _fitted(replace(_paired_by(clock, best), strain=0.0), invariances)
        if _roughness(timed) < 0.5 * _roughness(best):
            return _anchored(timed, invariances)
    return _anchored(_on_the_clock(best), invariances)


def heading(path: Floats) -> Floats:
    """Unit tangents, which fade where the path stands still."""
    return with_heading(np.ascontiguousarray(path), 1.0)[:, path.shape[1] :]


def _refined(alignment: Alignment, invariances: Invariances, rounds: int) -> Alignment:
    pose, weight = alignment.course.space.pose, HEADING_WEIGHT * alignment.course.step
    for _ in range(rounds):
        alignment = _fitted(alignment, invariances)
        paths, known = (alignment.placed, alignment.drifted), alignment.motion.known[pose]
        features = (with_heading(each[:, pose] * known, weight) for each in paths)
        alignment = replace(alignment, pairs=_warp(*features))
    return alignment


def _fitted(alignment: Alignment, invariances: Invariances) -> Alignment:
    """Reweighted least squares for the placement and the drift, with the pairs held."""
    course, (frame, station) = alignment.course, alignment.pairs.T
    lead, scatter, drifted = course.space.lead, _scatter(course), alignment.drifted
    path, mean = alignment.frames.path[frame], course.path[station]
    waves = _waves(len(course)) * math.hypot(course.drift, scatter)
    # A long detour counts little more than the stretch that it replaces.
    seen = alignment.counted * np.bincount(station)[station] ** -0.5 + 1e-6
    basis = waves[station]
    if alignment.strain:
        errors = alignment.errors
    else:
        # The first weights come from a fit without drift, which a fault would draw towards it.
        placement = fit_placement(path[:, lead], mean[:, lead], seen, invariances)
        ways = placement(path[:, lead].copy()) - mean[:, lead]
        errors = norms(ways - middle(ways))
    for _ in range(2):
        # Cauchy weights, on the scale of the better part of the errors.
        weights = seen / (1 + (errors / max(scatter / 2, 1.5 * float(middle(errors, 1 / 3)))) ** 2)
        placement = fit_placement(path[:, lead], drifted[station, lead], weights, invariances)
        offsets = placement(path, course.space) - mean
        weights *= OBSERVATIONS / (weights.sum() * scatter**2)
        # Ridge regression: the amounts of the waves have a unit prior.
        weighted = basis.T * weights
        amounts = np.linalg.solve(weighted @ basis + np.eye(len(weighted)), weighted @ offsets)
        errors = norms((offsets - basis @ amounts)[:, lead])
        drifted = course.path + waves @ amounts
    strain = float((amounts[:, lead] ** 2).sum()) + 1e-12
    return replace(alignment, placement=placement, drifted=drifted, strain=strain)


@lru_cache(maxsize=16)
def _waves(stations: int) -> Floats:
    return DRIFTS * np.cos(np.outer(np.arange(stations) * np.pi / stations, range(len(DRIFTS))))


def _on_the_clock(alignment: Alignment) -> Alignment:
    """The trial paired by time alone, if it keeps the course's time, as a robot does.

    Warping would mistake an offset along the path for a change of pace.
    """
    passed, times, ends = alignment.passed, alignment.course.times, len(alignment.course) // 8 + 3
    due, taken = ((middle(each[:ends]), middle(each[-ends:])) for each in (times, passed))
    clock = taken[0] + (times - due[0]) * (taken[1] - taken[0]) / (due[1] - due[0] + 1e-12)
    lag, ticks = np.abs(passed - clock), np.gradient(clock)
    # Easing in and out may take twice as long, but anything more is no longer keeping time.
    late = max(lag[3], lag[-4], lag[0] - ticks[0], lag[-1] - ticks[-1]) > 0.03 * np.ptp(clock)
    if late or alignment.cut.any() or middle(lag / (ticks + 1e-12)) > 0.35:
        return alignment
    return _paired_by(clock, alignment)


def _anchored(alignment: Alignment, invariances: Invariances) -> Alignment:
    """Where position is ignored, the place at which most of the trial fits, and early rather
    than late: leaving the path for good is then a fault from there on, and not all over."""
    if not invariances.position:
        return alignment
    placement, course, space = alignment.placement, alignment.course, alignment.course.space
    offsets = (alignment.path - course.path)[:: len(course) // 64 + 1, space.lead]
    shifts = offsets.reshape(len(offsets), -1, *placement.shift.shape).mean(axis=1)
    flat, early = shifts.reshape(len(shifts), -1), np.linspace(1, 0.15, len(shifts))
    distances = (norms(flat[:, None] - flat) / np.hypot(_scatter(course), 2 * course.drift)) ** 2
    weights = early / (1 + distances[(np.log1p(distances) @ early).argmin()])
    shift = np.tensordot(weights / weights.sum(), shifts, 1)
    drifted = Placement(shift, IN_PLACE.rotation)(alignment.drifted, space)
    moved = placement.shift + placement.scale * shift @ placement.rotation.T
    return replace(alignment, placement=replace(placement, shift=moved), drifted=drifted)


def _scatter(course: Course) -> float:
    """How far (m) good trials lie from their drifted path."""
    return max(0.012 * course.size, 0.5 * course.drift)


def _signature_pairs(path: Floats, mean: Floats) -> Ints:
    """A warping path from the signatures, which do not depend on position, rotation or size."""
    signatures = []
    for each in (path, mean):
        positions = each.reshape(len(each), -1, 3)
        names = ("",) * positions.shape[1]
        signatures.append(
            describe_signature(Trajectory(np.arange(float(len(each))), positions, names))
        )
    pairs = warp(signatures[0], signatures[1], band=0.25).path
    return np.asarray((pairs / pairs[-1] * [len(path) - 1, len(mean) - 1]).round().astype(int))


def band_for(frames: int) -> float:
    return min(1.0, max(0.1, (FULL_WARP_FRAMES / frames) ** 2))


def _warp(first: Floats, second: Floats) -> Ints:
    return warp(first, second, band_for(max(len(first), len(second))), squared=False).path


def _roughness(alignment: Alignment) -> float:
    """How much the offsets change along the better part of the course."""
    ways = (alignment.path - alignment.course.path)[alignment.seen, alignment.course.space.lead]
    return float(middle(norms(ways[4:] - ways[:-4]), 0.4)) if len(ways) > 4 else 0.0


def _paired_by(clock: Floats, alignment: Alignment) -> Alignment:
    pairs = _warp(*((each - clock[0])[:, None] for each in (alignment.frames.times, clock)))
    return replace(alignment, pairs=pairs, clock=clock)


def _between(times: Floats, knots: Floats) -> Floats:
    """Where among the knots each time is; the ends belong together."""
    rows = np.interp(times, knots, np.arange(len(knots)))
    rows[[0, -1]] = 0, len(knots) - 1
    return np.asarray(rows)


def _by_travel(path: Floats, mean: Floats, space: Space) -> Ints:
    """Pairs at equal shares of the way, which neither a wait nor a wrong turn in place upsets."""
    shares = np.linspace(0, 1, max(len(path), len(mean)))
    gains = np.where(np.arange(space.pose.stop) < space.lead.stop, 1.0, 0.1)
    travels = (arc_length(each[:, space.pose] * gains) for each in (path, mean))
    return np.column_stack([each[:-1].searchsorted(shares * each[-1]) for each in travels])


def _partners(groups: Ints, partners: Floats, count: int) -> Floats:
    exact = np.maximum.accumulate(np.bincount(groups, partners) / np.bincount(groups))
    exact[0], exact[-1] = 0, count - 1
    return np.minimum(np.maximum(exact, 0), count - 1)
