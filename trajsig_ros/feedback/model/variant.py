"""One way of doing the motion: the model that the band, the score and the advice come from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from typing import TypeVar

import numpy as np

from trajsig_ros.arrays import Floats, Ints
from trajsig_ros.compiled import compiled
from trajsig_ros.feedback.model.alignment import Alignment, align
from trajsig_ros.feedback.model.course import Course, Members
from trajsig_ros.feedback.model.geometry import extent
from trajsig_ros.feedback.model.measures import measures_of, slack_of
from trajsig_ros.feedback.model.motion import Motion
from trajsig_ros.feedback.model.placement import Invariances
from trajsig_ros.feedback.model.score import residuals_of, standard_distance, variances_of
from trajsig_ros.feedback.model.space import Space
from trajsig_ros.feedback.model.spread import LOG_WORTH, NOVEL, PRIORS, Spread, predictive_limit
from trajsig_ros.trajectory.rest import LEVER

Item = TypeVar("Item")
Fit = TypeVar("Fit")

# The least turn (rad), and share of a channel's range, that a lone demonstration calls a fault.
LEAST_TURN, LEAST_CHANGE = 0.16, 0.2
# A distance under this many times the noise is never a fault.
NOISE_MARGIN = 4.0
# Demonstrations are judged by the others in at most this many groups.
FOLDS = 5
# A measure's limits widen until the demonstrations, but for false alarms, keep within this share.
MARGIN = 0.7
# The measures that can tell why a trial is too far out as a whole.
OVERALL = ("place", "bend", "size", "pace")
# A standard distance under this is never worth a remark.
LEAST_DISTANCE = 1.25
# In a motion of less than so many seconds, a shorter halt stands out.
BRIEF = 8.0


@dataclass(frozen=True, eq=False)
class Variant:
    """`members` are the demonstrations' places in the reference, and `aligned` those themselves.

    `left_out` has each of them aligned with the course of the others. `tolerance` is the least
    distance (m) worth a remark, which `fixed` says that the user has set. `slack` is how loosely
    the reference's demonstrations follow each other, or None if there is but one. A rare variant
    has the `common` one's spread at least, for all that its few members agree.
    """

    members: Ints
    aligned: Members
    left_out: tuple[Alignment, ...]
    invariances: Invariances
    tolerance: float
    fixed: bool
    false_alarms: float
    slack: float | None
    common: Spread | None = None

    def __len__(self) -> int:
        return len(self.course)

    @property
    def space(self) -> Space:
        return self.aligned.space

    @property
    def course(self) -> Course:
        """The mean; `aligned.expected` conditions it on a start and a goal."""
        return self.aligned.mean

    @property
    def has_goal(self) -> bool:
        return bool(self.aligned.conditions.any())

    @property
    def duration(self) -> float:
        return self.course.duration

    @property
    def size(self) -> float:
        return self.course.size

    @cached_property
    def point_tolerance(self) -> float:
        """That of one point. Several that move together make a curve that is larger than each's."""
        positions = self.space.positions(self.course.path)
        if self.fixed or len(self.space.points) < 2:
            return self.tolerance
        largest = max(map(extent, positions.swapaxes(0, 1)))
        return self.tolerance * min((largest + 1e-9) / (extent(positions) + 1e-9), 1.0)

    @cached_property
    def units(self) -> Floats:
        """Each part's least offset that is worth a remark."""
        least = {"point": self.point_tolerance, "orientation": LEAST_TURN, "channel": LEAST_CHANGE}
        return np.array([least[kind] for kind, _ in self.space.parts])

    @cached_property
    def spread(self) -> Spread:
        """Its limits move out where demonstrations that are left out of it come near them."""
        measures = [measures_of(each, self.units, self.tolerance) for each in self.left_out]
        fit = partial(Spread.of, points=len(self.space.points), false_alarms=self.false_alarms)
        count, spread = len(measures), fit(measures)
        if self.common or count < 3:
            return spread.at_least(self.common) if self.common else spread
        worst = []
        for row, others in _cross_fitted(measures, fit):
            found = self._evidence(others, self.left_out[row], measures[row], self.slack or 0.0)
            worst.append([found.worst(name) for name in found.severities])
        upper = np.quantile(worst, 1 - self.false_alarms, axis=0, method="lower") / MARGIN
        levels = np.maximum(upper, 1) ** (count / (count + LOG_WORTH))
        return replace(spread, levels=dict(zip(found.severities, levels.tolist(), strict=True)))

    @cached_property
    def _standard(self) -> tuple[list[Floats], float, float]:
        """The residuals' variances; a good trial's typical distance, and that worth a remark."""
        residuals = [residuals_of(each, self.point_tolerance) for each in self.left_out]
        count = len(residuals)
        least, variances = 0.3 + 0.7 / count, variances_of(residuals)
        if count < 3:
            return variances, least, np.inf
        fitted = _cross_fitted(residuals, variances_of)
        found = [standard_distance(residuals[row], others) for row, others in fitted]
        limit = max(predictive_limit(found, self.false_alarms / 2), LEAST_DISTANCE)
        return variances, max(float(np.median(found)), least), np.inf if self.common else limit

    def align(self, motion: Motion, course: Course) -> Alignment:
        frames = motion.frames(self.tolerance / 2 if self.fixed else np.inf)
        return align(motion, frames, course, self.invariances)

    def band(self, course: Course) -> "Band":
        return self._band(self.spread, course, self.slack or 0.0, 0.0)

    def evidence(self, alignment: Alignment) -> "Evidence":
        measures = measures_of(alignment, self.units, self.tolerance)
        # One demonstration says nothing of how exact one can be. A robot is held to the
        # tolerance, and a person who is a little off everywhere is told what stands out.
        if (slack := self.slack) is None:
            slack = 0.0 if self.fixed else min(slack_of(alignment, self.tolerance), 1.5)
        variances, typical, limit = self._standard
        distance = standard_distance(residuals_of(alignment, self.point_tolerance), variances)
        distance /= np.hypot(1, NOVEL * self._novelty(alignment.course) * min(slack, 1))
        found = self._evidence(self.spread, alignment, measures, slack)
        found = replace(found, remoteness=distance / typical)
        # A trial may be too far out as a whole though no one measure is. The worst then tells why.
        overall, worst = distance / limit, max(map(found.worst, OVERALL))
        return found.tightened(1.05 * overall / worst) if overall > max(1, worst) else found

    def _evidence(
        self, spread: Spread, alignment: Alignment, measures: dict[str, Floats], slack: float
    ) -> "Evidence":
        # Neither noise nor a set tolerance shrinks with more demonstrations.
        noise = alignment.motion.noise / alignment.placement.scale
        least = max(NOISE_MARGIN * noise / self.tolerance, float(self.fixed))
        band = self._band(spread, alignment.course, slack, least)
        novelty, reaches = self._novelty(alignment.course), {}
        for name in PRIORS.keys() - {"place", "lag"}:
            scale = max(least, 1.0) if name in ("bend", "loop", "leap") else 1.0
            reaches[name] = spread.reach(name, slack, novelty, scale)
        halts = reaches["halt"] * min(self.duration / BRIEF, 1.0) ** 0.5
        reaches["halt"] = np.maximum(halts, PRIORS["halt"].least)
        severities: dict[str, Floats] = {
            name: measures[name] / reach for name, reach in reaches.items()
        }
        deviations = band.deviation(slice(None), alignment.offsets)
        severities["place"] = deviations * alignment.seen[:, None]
        return Evidence(alignment, band, reaches, severities)

    def _band(self, spread: Spread, course: Course, slack: float, least: float) -> "Band":
        floors, channels = np.zeros((len(course), len(self.units), 1)), len(self.space.channels)
        floors[:, : len(self.space.points)] = least
        if channels and self.space.points:
            # A channel may make its changes a little earlier or later.
            lags = spread.reach("lag", slack, 0.0)[0, 0] * course.duration
            for part, lag in enumerate(lags, -channels):
                values, times = (
                    course.path[:, part],
                    course.times + lag * np.linspace(-1, 1, 5)[:, None],
                )
                change = np.abs(np.interp(times, course.times, values) - values).max(axis=0)
                floors[:-1, part, 0] = 1.3 * change[:-1] / (LEVER * LEAST_CHANGE)
        radii = spread.radii(slack, self._novelty(course), floors, self.space.leading)
        return Band(spread.axes[1], radii * self.units[:, None])

    def _novelty(self, course: Course) -> float:
        """In sizes, how much less foreseen its start and goal are than the demonstrations' were."""
        if not any(course.unforeseen):
            return 0.0
        usual = np.mean([np.square(each.course.unforeseen) for each in self.left_out], axis=0)
        beyond = np.sqrt((np.square(course.unforeseen) - 2 * usual).clip(0).sum()) / self.size
        # Elsewhere, a task is soon done in another way, however near.
        return float(np.sqrt(beyond / 2))


@dataclass(frozen=True, eq=False)
class Band:
    """An ellipsoid for each station and part: its `axes` as columns, and its `radii` along them."""

    axes: Floats
    radii: Floats

    def reaches(self, part: int) -> Floats:
        """How far the band of a channel or an orientation reaches at each station, at most."""
        return np.asarray(self.radii[:, part].max(axis=1))

    def deviation(self, stations: Ints | slice, offsets: Floats) -> Floats:
        """(rows, parts) from (rows, parts, 3) offsets; 1 is the edge."""
        return _deviations(self.axes[stations], self.radii[stations], offsets)


@dataclass(frozen=True, eq=False)
class Evidence:
    """A trial's measures as `severities`: in multiples of the `reaches` that are worth a remark.

    `remoteness` is how many times as far out as a typical good trial it is, as a whole.
    """

    alignment: Alignment
    band: Band
    reaches: dict[str, Floats]
    severities: dict[str, Floats]
    remoteness: float = 0.0

    def worst(self, name: str) -> float:
        return float(np.abs(self.severities[name]).max(initial=0.0))

    def narrowed(self, start: float, end: float, severity: float) -> "Evidence":
        """With a band that the trial leaves between these times. Given where a trial is before and
        after, less room is left to it there than the band of all trials shows."""
        stations, leading = np.arange(len(self.band.radii)), self.alignment.course.space.leading
        first, last = np.interp([start, end], self.alignment.passed, stations)
        places = self.severities["place"][round(first) : round(last) + 1, :leading]
        factor = min(severity, 2.0) / max(places.max(), 0.2)
        if places.max() > 1 or factor <= 1:
            return self
        radii = self.band.radii.copy()
        ramp = np.interp(stations, [first - 8, first, last, last + 8], [1, factor, factor, 1])
        radii[:, :leading] /= ramp[:, None, None]
        return replace(self, band=Band(self.band.axes, radii))

    def tightened(self, factor: float) -> "Evidence":
        """With the limits of the `OVERALL` measures nearer by this factor."""
        reaches = {k: v / factor if k in OVERALL else v for k, v in self.reaches.items()}
        severities = {k: v * factor if k in OVERALL else v for k, v in self.severities.items()}
        band = Band(self.band.axes, self.band.radii / factor)
        return replace(self, band=band, reaches=reaches, severities=severities)


@compiled
def _deviations(axes: Floats, radii: Floats, offsets: Floats) -> Floats:
    squares = np.zeros(offsets.shape[:2])
    for row, part, axis in np.ndindex(offsets.shape):
        along = 0.0
        for k in range(3):
            along += offsets[row, part, k] * axes[row, part, k, axis]
        squares[row, part] += (along / radii[row, part, axis]) ** 2
    return np.sqrt(squares)


def folds_of(count: int) -> Ints:
    """Demonstrations that follow each other are left out together: those of one person or
    sitting are more alike than a later trial will be."""
    return np.arange(count) * min(count, FOLDS) // count


def _cross_fitted(items: list[Item], fit: Callable[[list[Item]], Fit]) -> Iterator[tuple[int, Fit]]:
    """Each item's row, with the fit to the items of the other folds."""
    folds = folds_of(len(items))
    for fold in range(folds[-1] + 1):
        others = fit([*compress(items, folds != fold)])
        yield from ((row, others) for row in np.flatnonzero(folds == fold).tolist())
