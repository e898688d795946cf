"""One way of doing the motion: the model that the band, the score and the advice come from."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from trajsig_ros.arrays import Bools, Floats, Ints
from trajsig_ros.feedback.model.alignment import Alignment, Invariances, align
from trajsig_ros.feedback.model.course import Course, Members
from trajsig_ros.feedback.model.measures import measures_of, slack_of
from trajsig_ros.feedback.model.motion import Motion, norms
from trajsig_ros.feedback.model.score import standard_distance
from trajsig_ros.feedback.model.space import Space
from trajsig_ros.feedback.model.spread import PRIORS, Spread
from trajsig_ros.trajectory.rest import LEVER

# The least turn (rad), and share of a channel's range, that a lone demonstration calls a fault.
LEAST_TURN, LEAST_CHANGE = 0.19, 0.2
# A distance under this many times the noise is never a fault.
NOISE_MARGIN = 4.0
# That of the score, while there is but one demonstration.
USUAL_SLACK = 0.3
# Demonstrations are judged by the others in at most this many groups.
FOLDS, MAX_CALIBRATING = 10, 60
# Where this quantile of the demonstrations' own severities comes within this share of a limit,
# the tails are heavier than assumed, and the limit moves out.
TAIL_QUANTILE, TAIL_SHARE = 0.85, 0.65
# So are the path's where the demonstrations shake, by this factor for a tolerance of tremor.
SHAKY = 10.0
# Beyond so many stations, limits widen with the fourth root of the length, up to this factor.
SHORT_STATIONS, MOST_CHANCES = 54, 1.3
# The measures that make up a trial's distance, and their weights. Its logarithm varies by about
# this much, and a distance under the least is never worth a remark.
OVERALL = {"place": 0.33, "bend": 0.09, "size": 0.17, "pace": 0.41}
DISTANCE_SPREAD, LEAST_DISTANCE = 0.3, 0.3


@dataclass(frozen=True, eq=False)
class Variant:
    """`members` are the demonstrations' places in the reference, and `aligned` those themselves.

    `left_out` has each of them aligned with the course of the others. `tolerance` is the least
    distance (m) worth a remark, which `fixed` says that the user has set. `slack` is how loosely
    the reference's demonstrations follow each other, or None if there is but one. A rare variant
    has the `common` one's spread at least, for all that its few members agree. `whole`
    is the variant that this one was made from by `without`.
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
    whole: "Variant | None" = None
    _folds: dict[int, "Variant"] = field(default_factory=dict, init=False, repr=False)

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
    def units(self) -> Floats:
        """Each part's least offset that is worth a remark."""
        least = {"point": self.tolerance, "orientation": LEAST_TURN, "channel": LEAST_CHANGE}
        return np.array([least[kind] for kind, _ in self.space.parts])

    @cached_property
    def measures(self) -> list[dict[str, Floats]]:
        return [measures_of(each, self.units, self.tolerance) for each in self.left_out]

    @cached_property
    def spread(self) -> Spread:
        spread = Spread.of(self.measures, len(self.space.points), self.false_alarms)
        if self.common:
            return spread.at_least(self.common)
        rows = slice(None, None, len(self.left_out) // MAX_CALIBRATING + 1)
        pairs = zip(self.left_out[rows], self.measures[rows], strict=True)
        found = [self._evidence(spread, *pair) for pair in pairs]
        worst = {name: [each.worst(name) for each in found] for name in found[0].severities}
        shaky = np.hypot(1, SHAKY * np.median([each["tremor"] for each in self.measures]))
        least = dict.fromkeys(("place", "bend", "surplus", "tremor"), min(float(shaky), 1.6))
        tails = {
            name: max(np.quantile(values, TAIL_QUANTILE) / TAIL_SHARE, least.get(name, 1.0))
            for name, values in worst.items()
        }
        # A person has more chances to stray on a longer way.
        chances = min(max(len(self) / SHORT_STATIONS, 1.0) ** 0.25, MOST_CHANCES) - 1
        chances = 1 + chances * min(2 * (self.slack or 0.0), 1.0)
        tails = {name: each * chances ** (name != "halt") for name, each in tails.items()}
        return replace(spread, tails=tails)

    @cached_property
    def distances(self) -> tuple[float, float]:
        """The `Evidence.distance` of a typical good trial, and that which is worth a remark."""
        if self.whole:
            return self.whole.distances
        count, rows = len(self.left_out), range(min(len(self.left_out), MAX_CALIBRATING))
        spreads = [(self.without(row) if count <= FOLDS else self).spread for row in rows]
        found = map(self._evidence, spreads, self.left_out, self.measures)
        logs = np.log([each.distance + 0.01 for each in found])
        typical, upper = np.quantile(logs, [0.5, 0.84])
        spread = np.sqrt((count * (upper - typical) ** 2 + 5 * DISTANCE_SPREAD**2) / (count + 5))
        limit = np.exp(typical + spread * stdtrit(count + 5, 1 - self.false_alarms / 2))
        limit = max(limit, LEAST_DISTANCE) if count > 2 and not self.common else np.inf
        return max(float(np.exp(typical)), 0.08 + 0.15 / count), limit

    def remoteness(self, evidence: "Evidence") -> float:
        """How many times as far out as a typical good trial this one is."""
        far, count = evidence.distance / self.distances[0], len(self.members)
        # With a goal, the members were not aligned with this trial's course.
        if count < 3 or self.has_goal:
            return far
        alignment, rows = evidence.alignment, np.arange(count)
        standard = self._standard(alignment.path, alignment.passed, alignment.seen, rows)
        return far + (standard / self._typical_standard - far) * (count - 1) / (count + 1)

    @cached_property
    def _typical_standard(self) -> float:
        rows, members = np.arange(len(self.members)), self.aligned
        distances = [
            self._standard(members.paths[row], members.times[row], each.seen, rows[rows != row])
            for row, each in enumerate(self.left_out[:MAX_CALIBRATING])
        ]
        return max(float(np.median(distances)), 0.5 + 0.5 / len(rows))

    def _standard(self, path: Floats, times: Floats, seen: Bools, rows: Ints) -> float:
        paths = np.concatenate([path[None], self.aligned.paths[rows]])[..., self.space.lead]
        paths = paths.reshape(*paths.shape[:2], len(self.space.points) or 1, -1)
        times = np.vstack([times, self.aligned.times[rows]])
        return standard_distance(paths, times, seen, self.tolerance)

    def align(self, motion: Motion, course: Course) -> Alignment:
        frames = motion.frames(self.tolerance / 2 if self.fixed else np.inf)
        return align(motion, frames, course, self.invariances)

    def without(self, row: int) -> "Variant":
        """This variant with a spread that the member in this row has no part in."""
        if len(self.left_out) > 1 and row % FOLDS not in self._folds:
            kept = np.flatnonzero(np.arange(len(self.left_out)) % FOLDS != row % FOLDS)
            fold = replace(self, left_out=tuple(self.left_out[each] for each in kept), whole=self)
            vars(fold)["measures"] = [self.measures[each] for each in kept]
            self._folds[row % FOLDS] = fold
        return self._folds.get(row % FOLDS, self)

    def band(self, course: Course) -> "Band":
        return self._band(self.spread, course, self.slack or 0.0, 0.0)

    def evidence(self, alignment: Alignment) -> "Evidence":
        measures = measures_of(alignment, self.units, self.tolerance)
        found = self._evidence(self.spread, alignment, measures)
        if self.slack is None:
            # One demonstration says nothing of how exact one can be. A robot is held to the
            # tolerance, and a person who is a little off everywhere is told what stands out.
            slack = 0.0 if self.fixed else slack_of(alignment, self.tolerance)
            told = self._evidence(self.spread, alignment, measures, slack)
            return replace(told, distance=found.distance)
        # A trial may be too far out as a whole though no one measure is. The worst then tells why.
        overall = found.distance / self.distances[1]
        worst = max(found.worst(name) for name in OVERALL)
        return found.tightened(1.05 * overall / worst) if overall > 1 and overall > worst else found

    def _evidence(
        self,
        spread: Spread,
        alignment: Alignment,
        measures: dict[str, Floats],
        slack: float | None = None,
    ) -> "Evidence":
        if slack is None:
            slack = USUAL_SLACK if self.slack is None else self.slack
        # Neither noise nor a set tolerance shrinks with more demonstrations.
        noise = alignment.motion.noise / alignment.placement.scale
        least = max(NOISE_MARGIN * noise / self.tolerance, float(self.fixed))
        band = self._band(spread, alignment.course, slack, least)
        novelty, reaches = slack * self._novelty(alignment.course), {}
        for name in PRIORS.keys() - {"place", "lag"}:
            scale = max(least, 1.0) if name in ("bend", "surplus") else 1.0
            reaches[name] = spread.reach(name, slack, novelty, scale)
        severities: dict[str, Floats] = {
            name: measures[name] / reach for name, reach in reaches.items()
        }
        deviations = band.deviation(slice(None), alignment.offsets)
        severities["place"] = deviations * alignment.seen[:, None]
        distance = sum(
            w * _rms(severities[k]) * spread.tails.get(k, 1.0) for k, w in OVERALL.items()
        )
        return Evidence(alignment, band, reaches, severities, float(distance))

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
        radii = spread.radii(slack, slack * self._novelty(course), floors, self.space.leading)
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
        return norms(
            (offsets[..., None, :] @ self.axes[stations])[..., 0, :] / self.radii[stations]
        )


@dataclass(frozen=True, eq=False)
class Evidence:
    """A trial's measures as `severities`: in multiples of the `reaches` that are worth a remark.

    `distance` is the weighted mean RMS severity of the `OVERALL` measures.
    """

    alignment: Alignment
    band: Band
    reaches: dict[str, Floats]
    severities: dict[str, Floats]
    distance: float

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


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.vdot(values, values) / max(values.size, 1)))
