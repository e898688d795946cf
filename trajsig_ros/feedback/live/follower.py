"""Following a trial as it happens, by open-ended DTW."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.feedback.model.alignment import HEADING_WEIGHT, heading
from trajsig_ros.feedback.model.course import Course
from trajsig_ros.feedback.model.geometry import norm, norms
from trajsig_ros.feedback.model.placement import IN_PLACE, Invariances, Placement, fit_placement
from trajsig_ros.feedback.model.variant import Variant
from trajsig_ros.trajectory.resampling import arc_length, interpolate

# The placement is fitted again every few frames, until there are this many.
PLACING_INTERVAL = 4
PLACING_FRAMES = 96
SCALES = np.geomspace(0.4, 2.5, 13)
# In steps of distance: the cost of passing no station or two in a frame, and of leaping ahead.
UNEVEN_COST = 1.0
LEAP_COST = 20.0
# The speed is averaged over about this long (s).
SPEED_SPAN = 0.15


@dataclass(frozen=True, slots=True, eq=False)
class Progress:
    """Where a trial stands at one sample.

    `progress` is the share of the reference's duration that lies behind. `deviation` is that of
    the point, orientation or channel furthest out, where 1 is the edge of the band. `corrections`
    (points, 3) lead from each point's `positions` to the mean, in the input's axes. `turns`
    (points, 3) do so for the orientations, as rotation vectors, and `changes` for the channels.
    `lead` is the seconds ahead of the reference; behind is negative. `speed` and `due_speed` are
    the trial's and the reference's, in m/s. What is lost or not judged is NaN.
    """

    stamp: float
    progress: float
    deviation: float
    positions: Floats
    corrections: Floats
    lead: float
    turns: Floats
    changes: Floats
    speed: float
    due_speed: float


class Follower:
    """Keeps one column of the DTW matrix: the least cost of having reached each station.

    Every frame adds one cost to every entry, so the least entry is where the trial is now.
    Places are rows of the variant's space, with NaN for what is lost.
    """

    def __init__(self, variant: Variant, course: Course, start: float, place: Floats) -> None:
        self.variant, self.course, self.band = variant, course, variant.band(course)
        self._space, self._start, self._stamp, self.speed = course.space, start, start, 0.0
        self._mean = course.path[:, self._space.pose].copy()
        self._headings = heading(self._mean)
        # Where the demonstrations lie far apart, the heading says more than the place.
        self._unit = max(course.step, course.drift)
        self._steps, self._times = np.diff(course.path, axis=0), course.times.tolist()
        self._no_turns, self._no_changes = (
            np.full((len(self._space.points), 3), np.nan),
            np.empty(0),
        )
        self._known, self._all = np.isfinite(place), np.ones(len(place), bool)
        self._turning, self.tracked = list(self._space.turning), True
        self._last = self._before = np.where(self._known, place, course.path[0])
        self._frames, self._stations = [self._last], [0]
        here, there = (each[None, self._space.lead] for each in (self._last, course.path[0]))
        free = Invariances(variant.invariances.position)
        self.placement = fit_placement(here, there, np.ones(1), free)
        self._placed = self.placement(self._last[None], self._space)[0]
        self._restart()

    @property
    def cost(self) -> float:
        return float(self._totals[self.station])

    def distance(self, station: int) -> float:
        """How far (m) the last place is from a station."""
        return norm((self._placed - self.course.path[station])[self._space.lead])

    def take(self, stamp: float, place: Floats) -> None:
        """Take the next smoothed place."""
        space, elapsed, self._stamp = self._space, stamp - self._stamp, stamp
        # The sum is quicker to ask than each value.
        if math.isfinite(place.dot(place)):
            self._known, self.tracked = self._all, True
        else:
            self._known = np.isfinite(place)
            self.tracked = bool(self._known[space.lead].all())
            if not self.tracked:
                return
            place = np.where(self._known, place, self._before)
        moved, self._before = norm((place - self._before)[space.lead]), place
        self.speed += (moved - self.speed * elapsed) / (SPEED_SPAN + elapsed)
        way = place - self._last
        distance, stride = norm(way[space.pose]), self.course.step * self.placement.scale
        if count := min(int(distance / stride), 32):
            for frame in self._last + np.arange(1, count + 1)[:, None] * (way * stride / distance):
                self._add(frame)
            self._last = self._last if count < 32 else place
        self._placed = self.placement(place[None], space)[0]

    def progress(self) -> Progress:
        """At the last place that was taken."""
        course, space, known, count = self.course, self._space, self._known, len(self._space.points)
        placed, station, scale = self._placed, self.station, self.placement.scale
        ahead = float((placed[space.pose] - self._mean[station]).dot(self._headings[station]))
        exact = station + min(max(ahead / course.step, -1.0), 1.5)
        # The goal's band is not for the way there.
        row = int(exact := min(max(exact, 0.0), len(self._mean) - 1.001))
        goal = course.path[row] + (exact - row) * self._steps[row]
        due = self._times[row] + (exact - row) * (self._times[row + 1] - self._times[row])
        placed = placed if known is self._all else np.where(known, placed, goal)
        offsets = space.offsets(placed[None], goal[None])
        deviation = max(self.band.deviation(slice(row, row + 1), offsets)[0].tolist())
        lost = 0.0 if self.tracked else math.nan
        ways = offsets[0].dot(self.placement.rotation.T) * (lost - 1)
        turns, changes = self._no_turns, self._no_changes
        if space.turning:
            turns, turned = turns.copy(), ways[count : count + len(space.turning)]
            turns[self._turning] = np.where(known[space.axes][::9, None], turned, np.nan)
        if space.channels:
            changes = space.values(np.where(known, goal - placed, np.nan)[None])[0]
        return Progress(
            self._stamp,
            due / self._times[-1],
            deviation + lost,
            self._before[: 3 * count].reshape(count, 3) + lost,
            ways[:count] * scale,
            due - (self._stamp - self._start),
            turns,
            changes,
            self.speed + lost,
            float(course.speeds[row]) * scale,
        )

    def _restart(self) -> None:
        self._totals = np.full(len(self.course), LEAP_COST)
        self._totals[0], self.station = 0.0, 0

    def _add(self, frame: Floats) -> None:
        self._extend(self._last, frame)
        self._last = frame
        if self.variant.invariances.position and len(self._frames) < PLACING_FRAMES:
            self._frames.append(frame)
            self._stations.append(self.station)
            if len(self._frames) % PLACING_INTERVAL == 0:
                self._place(np.array(self._frames))

    def _extend(self, before: Floats, frame: Floats) -> None:
        pose = self._space.pose
        before, frame = self.placement(np.array([before, frame]), self._space)[:, pose]
        offsets = (self._mean - frame) * self._known[pose]
        turns = 2 - 2 * self._headings @ (frame - before) / (norms(frame - before) + 1e-30)
        squared = np.einsum("sc,sc->s", offsets, offsets) / self._unit**2
        previous = self._totals
        best = np.minimum(previous + UNEVEN_COST, np.minimum.accumulate(previous) + LEAP_COST)
        best[1:] = np.minimum(best[1:], previous[:-1])
        best[2:] = np.minimum(best[2:], previous[:-2] + UNEVEN_COST)
        self._totals = best + np.sqrt(squared + HEADING_WEIGHT**2 * np.abs(turns))
        self.station = int(self._totals.argmin())

    def _place(self, frames: Floats) -> None:
        invariances, course = self.variant.invariances, self.course
        path, mean = (each[:, self._space.lead].copy() for each in (frames, course.path))
        if not invariances.rotation:
            offsets = (path - mean[self._stations]).reshape(-1, 3)
            self.placement = Placement(np.median(offsets, axis=0)[None], IN_PLACE.rotation)
            return
        # Distance along the path does not depend on the pose, so it gives the first pairs.
        travel, fits = arc_length(path), []
        for scale in SCALES if invariances.size else [1.0]:
            goal = interpolate(course.travel, mean, travel / scale)
            placement = fit_placement(path, goal, np.ones(len(path)), invariances)
            error = np.sqrt((norms(path - placement.inverse()(goal)) ** 2).mean())
            fits.append((error + 0.3 * course.step * abs(np.log(scale)), placement))
        self.placement = min(fits, key=lambda fit: fit[0])[1]
        self._restart()
        for before, frame in pairwise(frames):
            self._extend(before, frame)
