"""In what each of a task's episodes stands out from the others, and by how much.

Feedback holds a trial to one course and its band. Episodes whose objects lie anywhere have no such
course, so each is held to those that are most like it, and each measure to its usual value.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.spatial.distance import cdist

from trajsig_ros.arrays import Bools, Floats, Ints
from trajsig_ros.feedback.faults.advice import length_words
from trajsig_ros.feedback.model.course import Members
from trajsig_ros.feedback.model.generalisation import TOLERANCE_SHARE, averaged
from trajsig_ros.feedback.model.geometry import norms
from trajsig_ros.feedback.model.motion import MIN_LOSS, Motion
from trajsig_ros.feedback.model.placement import Invariances
from trajsig_ros.feedback.model.space import gripper_columns
from trajsig_ros.trajectory.resampling import arc_length, interpolate, to_length

ASPECTS = ("path", "smoothness", "idle", "gripper", "data")
# Paths are compared at so many stations, of which the alignment may be off by a few.
STATIONS, SLIP = 64, 3
# A way is a variant if this share of the others go it too; one that ends elsewhere takes more.
COMPANY, COMPANY_TO_GOAL = 0.08, 0.15
# A value stands out at this many robust standard deviations of its logarithm.
DEVIATIONS = 3.0
# Faults under this severity are doubtful, and get this share of the false alarms.
CLEAR, DOUBTFUL_SHARE = 1.5, 0.6
# Half of another task lies this share of the size from the episodes that are most like it.
UNLIKE = 0.25
# Moving at this share of the episode's mean speed counts as a third idle.
IDLE_SPEED = 0.15
# Idle time is measured in so many steps.
TICKS = 120
# A jump by this share of the motion's size is a fault.
LEAST_JUMP = 0.1


@dataclass(frozen=True)
class Oddity:
    """`severity` is 1 where it starts to be a fault. One that is `whole` explains all others."""

    aspect: str
    severity: float
    text: str
    whole: bool = False


# The aspect, each episode's severity, and the words for an episode.
Measure = tuple[str, Floats, Callable[[int], str]]


def data_oddities(motion: Motion) -> list[Oddity]:
    """Lost, frozen and dropped samples. They are faults however many episodes have them."""
    start, found = motion.times[0], []
    for first, last in motion.lost:
        text = f"the data is missing or frozen for {last - first:.1f} s from {first - start:.1f} s"
        found.append(Oddity("data", 1 + np.sqrt(last - first), text))
    steps = norms(np.diff(motion.rough, axis=0))
    moves = np.flatnonzero(steps > 0)
    edges = np.concatenate([[-1], moves, [len(steps)]])
    begins, seconds = motion.times[edges[:-1] + 1], motion.times[edges[1:]]
    seconds = seconds - begins
    # A robot at rest repeats its values too, but it slows down first, and sets off slowly.
    sizes = np.concatenate([[0], steps[moves] / steps[moves].mean(), [0]]) if len(moves) else [0, 0]
    repeats = seconds > max(MIN_LOSS, 3 * (np.median(seconds) + motion.interval))
    severities = np.maximum(sizes[:-1] * (seconds > 0.5), np.divide(sizes[1:], 3)) * repeats
    if severities[run := severities.argmax()]:
        text = f"the data froze for {seconds[run]:.1f} s from {begins[run] - start:.1f} s"
        found.append(Oddity("data", np.sqrt(severities[run]), text))
    if len(motion.jumps) and max((each.severity for each in found), default=0) < 1:
        rows = np.searchsorted(motion.times, motion.jumps[:, 0])
        row = rows[steps[rows].argmax()]
        text = f"it jumps at {motion.times[row] - start:.1f} s, as if samples were dropped"
        found.append(Oddity("data", np.sqrt(steps[row] / (LEAST_JUMP * motion.size)), text))
    return found


class TaskMotions:
    """Three or more motions of one task. `conditions` are as for `Members`."""

    def __init__(self, motions: Sequence[Motion], conditions: Floats, invariances: Invariances):
        self.motions, self.space = motions, (space := motions[0].space)
        self.size = float(np.median([motion.size for motion in motions]))
        frames = [motion.frames() for motion in motions]
        self.spans = np.array([each.times[[0, -1]] for each in frames])
        placed = Invariances() if conditions.any() else invariances
        paths, times = averaged(frames, space, placed)
        if conditions.any():
            members = Members(space, paths, times, times, times, conditions, invariances.position)
            paths, rows = paths.copy(), np.arange(len(paths))
            for row, own in enumerate(conditions):
                # A regression that an episode had a part in would explain its faults away.
                expected = members.take(rows != row).expected(own).path
                paths[row, :, space.lead] -= (expected - members.mean.path)[:, space.lead]
        # What an episode lacks, it is not judged by.
        known = np.array([motion.known for motion in motions])[:, None]
        paths = np.where(known, paths, np.median(paths, axis=0))
        self.paths, self.times = (
            np.array([to_length(e, STATIONS) for e in a]) for a in (paths, times)
        )
        self.times += self.spans[:, :1] - [motion.times[:1] for motion in motions]
        self.grips = gripper_columns(space.channels, len(space.gains))
        self._frames, self._placed = frames, placed

    def oddities(self, tolerance: float, false_alarms: float) -> list[list[Oddity]]:
        """An offset under `tolerance` (m) is no fault; 0 stands for a share of the size."""
        least = tolerance / self.size or TOLERANCE_SHARE
        found: list[list[Oddity]] = [[] for _ in self.motions]
        measures = *self._path(least), *self._smoothness(), *self._idle(), *self._gripper()
        # Where many episodes are a little odd, the limits widen until few of those are faults.
        worst = np.max([severities for _, severities, _ in measures], axis=0)
        doubtful = np.append(worst[worst < CLEAR], 0)
        limit = max(np.quantile(doubtful, 1 - DOUBTFUL_SHARE * false_alarms, method="lower"), 1)
        for aspect, severities, words in measures:
            for row, severity in enumerate((severities / limit).tolist()):
                text = words(row) if severity > 1 else ""
                found[row].append(Oddity(aspect, severity, text, text in _WHOLE))
        return found

    @cached_property
    def _arms(self) -> Floats:
        return self.paths[..., ~self.grips] / self.size

    @cached_property
    def _nearest(self) -> Ints:
        return np.asarray(_apart(self._arms, self._arms).argsort(axis=1))

    def _company(self, share: float) -> int:
        """So many neighbours that this share of the episodes is the majority among them."""
        return min(2 * int(np.ceil(share * len(self.motions))) - 1, len(self.motions) - 1)

    def _offsets(self, values: Floats, share: float) -> Floats:
        """Each episode's `values` less the median of its neighbours'."""
        count, rows = self._company(share), np.arange(len(values))
        # A lone neighbour may be the odd one itself, so three are tried too.
        counts = {count, min(max(count, 3), len(values) - 1)}
        ways = np.array([values - np.median(values[self._nearest[:, :k]], axis=1) for k in counts])
        sizes = ways.reshape(len(ways), len(values), -1) ** 2
        return np.asarray(ways[sizes.sum(axis=2).argmin(axis=0), rows])

    def _severity(self, values: Floats, least: float) -> Floats:
        """For positive values. Under `least` times the usual one is never a fault."""
        logs = np.log(values) - np.median(np.log(values))
        # The upper side's spread is what matters, but many bad episodes must not widen it.
        spread = min(np.quantile(logs, 0.79, method="lower") / 0.8, 2.2 * np.median(np.abs(logs)))
        # Few episodes may agree by chance.
        limit = max(np.log(least), DEVIATIONS * spread) * (1 + 3 / len(values))
        # What a variant's episodes have in common is part of their way.
        count = self._company(COMPANY_TO_GOAL)
        shared = np.median(logs[self._nearest[:, :count]], axis=1).clip(0) * (count > 2)
        return np.asarray((logs - shared).clip(0) / limit)

    def _path(self, least: float) -> Iterator[Measure]:
        backwards = self._backwards()
        yield "path", backwards, lambda _: _WHOLE[0]
        mostly = np.median(norms(self._offsets(self._arms, COMPANY)), axis=1)
        unlike = (mostly > max(UNLIKE, 2 * float(np.median(mostly)))) & (backwards <= 1)
        turning = np.zeros(len(self.grips), bool)
        turning[self.space.axes] = True
        for columns in filter(np.any, (~turning[~self.grips], turning[~self.grips])):
            paths = self._arms * columns
            ends, scores = (
                self._offsets(paths[:, -1], COMPANY_TO_GOAL),
                _mahalanobis(paths[:, -1, columns]),
            )
            text = "it ends with {1} from where the others do"
            # An end is held to half the tolerance.
            yield self._straying(scores, ends, self.times[:, -1], least / 2, text, unlike)

            offsets = self._offsets(paths, COMPANY)
            # To start elsewhere is no fault, and that shows less and less on the way.
            offsets -= offsets[:, :1] * np.linspace(1, 0, STATIONS)[:, None] ** 2
            offsets = _across(paths, paths - offsets)
            scores = _standard_scores(offsets[..., columns], paths[..., columns])
            at = np.arange(len(paths)), scores[:, 1:-3].argmax(axis=1) + 1
            text = "at {:.1f} s, {} from the others' path"
            yield self._straying(scores[at], offsets[at], self.times[at], least, text, unlike)

            # Where objects lie anywhere, the first part shows where the last should be.
            parts = [part.mean(axis=1) for part in np.array_split(paths[..., columns], 6, axis=1)]
            first, late = np.hstack(parts[:2]), (parts[4] + parts[5]) / 2
            scores = np.sqrt(
                np.abs(_mahalanobis(np.hstack([first, late])) ** 2 - _mahalanobis(first) ** 2)
            )
            text = "from {:.1f} s on, {} from the others' path"
            ways, when = (
                offsets[:, 2 * STATIONS // 3 :].mean(axis=1),
                self.times[:, 2 * STATIONS // 3],
            )
            yield self._straying(scores, ways, when, least, text, unlike)

    def _backwards(self) -> Floats:
        """By outlines, as warping would make the best of a motion that goes backwards."""
        outlines = np.array([to_length(each.path, STATIONS) for each in self._frames])
        outlines -= outlines.mean(axis=1 if self._placed.position else (0, 1), keepdims=True)
        # Whether it grips first or last tells the direction too, but less surely.
        for columns, weight in (self.grips, 0.4), (~self.grips, 1.0):
            outlines[..., columns] *= weight / (np.linalg.norm(outlines[..., columns]) + 1e-12)
        ahead, back = (
            np.sort(_apart(each, outlines))[:, : self._company(COMPANY_TO_GOAL)].mean(axis=1) + 1e-4
            for each in (outlines, outlines[:, ::-1])
        )
        # It must fit better backwards, and then about as well as the others fit forwards.
        ratios = ahead / back * np.sqrt(np.median(ahead) / back).clip(max=1)
        return self._severity(ratios.clip(0.8), 1.4) * (not self._placed.rotation)

    def _straying(
        self, scores: Floats, ways: Floats, when: Floats, least: float, text: str, unlike: Bools
    ) -> Measure:
        """By the standard `scores` of the offsets `ways`; never by one under `least`."""

        def told(row: int) -> str:
            return _WHOLE[1] if unlike[row] else text.format(when[row], self._words(ways[row]))

        return "path", np.minimum(self._severity(scores + 1, 1.9), norms(ways) / least), told

    def _words(self, offset: Floats) -> str:
        space, place = self.space, np.zeros((1, len(self.grips)))
        place[0, ~self.grips] = offset * self.size
        sizes = [
            *norms(space.positions(place)[0]),
            *norms(place[0, space.axes].reshape(-1, 9)),
            *np.abs(place[0, space.axes.stop :]),
        ]
        kind, name = space.parts[part := int(np.argmax(sizes))]
        if kind == "channel":
            return f"{name} {abs(space.values(place)[0, space.channels.index(name)]):.2g} away"
        name = name if len(space.points) > 1 else "the position" if kind == "point" else ""
        if kind == "point":
            return f"{name} {length_words(sizes[part])} away"
        # Two rotation matrices that are an angle apart differ by √8 times the sine of its half.
        gain = space.gains[space.axes][9 * (part - len(space.points))]
        angle = np.degrees(2 * np.arcsin(min(sizes[part] / gain / np.sqrt(8), 1)))
        return f"the orientation {f'of {name} ' if name else ''}{angle:.0f}° away"

    def _smoothness(self) -> Iterator[Measure]:
        motions = self.motions
        # Where samples are few, tremor looks like noise.
        for values in [each.tremor[0] for each in motions], [each.noise for each in motions]:
            shares = np.array(values) / self.size + 3e-4
            text = "it shakes {:.1f} times as much as the others"
            yield "smoothness", self._severity(shares, 1.7), _told(text, shares / np.median(shares))
        stops = np.array([len(each.stops) for each in motions])
        text = f"it stops and goes {{}} times, and the others about {np.median(stops):.0f}"
        yield "smoothness", self._severity(stops + 3.0, 1.6), _told(text, stops)

    def _idle(self) -> Iterator[Measure]:
        """Shares of an episode's time, so that a long episode is not worse for that."""
        idle, wasted = np.zeros((2, *self.times.shape))
        seconds, span = np.diff(self.spans)[:, 0], TICKS // 10
        for row, motion in enumerate(self.motions):
            clock = np.linspace(self.spans[row, 0], self.spans[row, 1], TICKS + 1)
            places = interpolate(motion.times, motion.places, clock)
            free, places = _hands_free(places[:, self.grips]), places[:, ~self.grips].copy()
            passed = np.interp(clock - motion.times[0], self.times[row], np.arange(STATIONS))
            stations, travel = passed.round().astype(int), arc_length(places)
            still = np.exp(-np.diff(travel) / (IDLE_SPEED * travel[-1] / TICKS + 1e-12))
            idle[row] = np.bincount(stations[1:], still * free[1:], STATIONS) / TICKS
            gained = norms(places[span:] - places[:-span])
            detours = (travel[span:] - travel[:-span]) / (gained + 0.2 * gained.mean() + 1e-12) - 1
            wasted[row] = (
                np.bincount(stations[span // 2 : -span // 2], detours.clip(0), STATIONS) / TICKS
            )
        for shares, words in (wasted, "goes back and forth"), (idle, "hesitates"):
            near = uniform_filter1d(shares, 5)
            more = (near - maximum_filter1d(np.quantile(near, 0.75, axis=0), 3)).clip(0)
            when = self.times[np.arange(len(idle)), (more * shares).argmax(axis=1)]
            text = f"around {{:.1f}} s it {words} where the others go on"
            yield "idle", self._severity(more.sum(axis=1) + 0.03, 2.2), _told(text, when)

        shares = idle.sum(axis=1)
        text = f"it is idle for {{:.0%}} of the motion, and the others for {np.median(shares):.0%}"
        yield "idle", self._severity(shares + 0.08, 1.4), _told(text, shares)

        rests = np.array([np.ptp(each.times) for each in self.motions]) - seconds
        text = f"it rests {{:.1f}} s at its ends, and the others {np.median(rests):.1f} s"
        yield "idle", self._severity(rests / seconds + 0.2, 2.5), _told(text, rests)

    def _gripper(self) -> Iterator[Measure]:
        known = np.array([each.known[self.grips].any() for each in self.motions])
        if not known.any():
            return
        # The furthest that the grippers rise, and fall.
        swings = np.zeros((len(known), 2))
        for row, motion in enumerate(self.motions):
            for side, values in enumerate([motion.places[:, self.grips] * s for s in (1, -1)]):
                swings[row, side] = (values - np.minimum.accumulate(values)).max(axis=0).sum()
        usual = np.median(swings[known], axis=0)
        floor = 0.1 * usual.max() + 1e-12
        least = np.where(known, ((swings + floor) / (usual + floor)).min(axis=1), 1.0)
        shares = (swings / (usual + 1e-12))[:, usual.argmax()]
        text = "the gripper opens or closes only {:.0%} as far as in the others"
        shares = np.minimum(shares, least * 1.1 - 0.1).clip(0)
        yield "gripper", self._severity(1 / least, 2.0), _told(text, shares)

        offsets = norms(self._offsets(self.paths[..., self.grips], COMPANY))
        when = self.times[np.arange(len(known)), uniform_filter1d(offsets, 5).argmax(axis=1)]
        values = offsets.mean(axis=1) + 0.3 * floor
        text = "around {:.1f} s the gripper is not as in the others"
        yield "gripper", self._severity(values, 2.5), _told(text, when)


_WHOLE = ("it goes backwards", "it is unlike the others all along, as if of another task")


def _told(text: str, *values: Floats | Ints) -> Callable[[int], str]:
    return lambda row: text.format(*(each[row] for each in values))


def _apart(paths: Floats, others: Floats) -> Floats:
    """The distances between episodes; from itself, each is infinitely far."""
    apart = cdist(paths.reshape(len(paths), -1), others.reshape(len(paths), -1))
    np.fill_diagonal(apart, np.inf)
    return np.asarray(apart)


def _hands_free(grippers: Floats) -> Floats:
    """For each tick, near 0 while a gripper works, which is worth waiting for, and else 1."""
    high, low = (side * maximum_filter1d(side * grippers, TICKS // 12, axis=0) for side in (1, -1))
    return np.exp(-((norms(high - low) / (0.15 * norms(np.ptp(grippers, axis=0)) + 1e-12)) ** 2))


def _across(paths: Floats, expected: Floats) -> Floats:
    """The least way from a nearby place of `expected`. Being a little ahead is not straying."""
    best = paths - expected
    for shift in range(-SLIP, SLIP):
        rows = (np.arange(STATIONS + 1) + shift).clip(0, STATIONS - 1)
        ways, along = paths - expected[:, rows[:-1]], np.diff(expected[:, rows], axis=1)
        shares = (ways * along).sum(axis=2) / (norms(along) ** 2 + 1e-12)
        ways -= shares.clip(0, 1)[..., None] * along
        best = np.where((norms(ways) < norms(best))[..., None], ways, best)
    return best


def _standard_scores(offsets: Floats, paths: Floats) -> Floats:
    """(episodes, stations): where the episodes agree, a small offset counts for much.

    A share of their whole spread is allowed, as those at its rim have no near neighbours.
    """
    spread = np.median((paths - np.median(paths, axis=0)) ** 2, axis=0)
    return norms(offsets / _deviations(np.median(offsets**2, axis=0) + 0.3 * spread, 0.3))


def _mahalanobis(values: Floats) -> Floats:
    """Each row's distance from the others, by a robust and shrunk covariance that leaves it out."""
    (count, size), values = values.shape, values - np.median(values, axis=0)
    values = values / _deviations(np.median(values**2, axis=0), 0.05)
    radii = norms(values) + 1e-9
    tamed = values * np.minimum(np.quantile(radii, 0.75) / radii, 1)[:, None] ** 2
    inverse = np.linalg.inv(tamed.T @ tamed + (0.03 * count + 0.3 * size) * np.eye(size))
    leverages = (tamed @ inverse * tamed).sum(axis=1)
    return np.asarray(np.sqrt(count * (values @ inverse * values).sum(axis=1) / (1 - leverages)))


def _deviations(medians: Floats, pooled: float) -> Floats:
    """From the columns' median squares, with a share of their mean, and 0.3% of the size."""
    return np.asarray(np.sqrt(2.2 * (medians + pooled * medians.mean(-1, keepdims=True)) + 1e-5))
