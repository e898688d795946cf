"""Cutting a live stream at its rests."""

import math

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.compiled import compiled
from trajsig_ros.trajectory.cleaning import is_tracked
from trajsig_ros.trajectory.history import History
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.rest import part_gains, part_ranges, part_values
from trajsig_ros.trajectory.smoothing import RunningSmoother
from trajsig_ros.trajectory.types import Sample, Trajectory

# How often the noise and range of orientations and channels are measured (s), and over how long.
GAIN_INTERVAL, GAIN_SPAN = 0.1, 2.0


class RestCutter:
    """Keeps the raw samples, and knows when any part of the motion (see `rest`) last `moved`.

    A part has moved when it is `radius` from its anchor. All anchors then catch up. Times are
    stamps, which must rise; `seen` is the last one at which anything was tracked.
    """

    _parts: Floats
    _anchors: Floats
    _left: Floats
    _gains: Floats
    _ranges: Floats
    _smoother: RunningSmoother

    def __init__(self, preprocessing: Preprocessing, radius: float, first: Sample) -> None:
        self.preprocessing, self.radius, self.frame = preprocessing, radius, first.frame
        self.history, self._choose = History(), preprocessing.stream()
        self.moved = self.seen = self._settled = self._measured = first.stamp
        self._recent = History(GAIN_SPAN)
        self._start_parts(part_values(preprocessing.choose(first)))

    @property
    def parts(self) -> Floats:
        """The chosen `part_values`, smoothed without looking ahead; NaN where lost."""
        return self._parts

    @property
    def tracking(self) -> bool:
        """Whether the last sample had anything tracked."""
        return not np.isnan(self._parts).all()

    def step(self, sample: Sample) -> bool:
        """Whether something has just moved. If so, `onset` is when it set off."""
        chosen = self._choose(sample)
        self.history.add(sample)
        parts, self._points = part_values(chosen), len(chosen.names)
        if parts.shape != self._parts.shape:
            self._start_parts(parts)
        if len(parts) > self._points:
            self._measure_gains(chosen)
        tracked = is_tracked(parts)[:, None]
        self._parts = self._smoother.step(sample.stamp, np.where(tracked, parts, np.nan))
        if not np.count_nonzero(tracked):
            return False
        self.seen = sample.stamp
        self._anchors = np.where(np.isnan(self._anchors), self._parts, self._anchors)
        distance = self._distance(self._anchors)
        if distance < self.radius / 3:
            self._settled = sample.stamp
        if distance <= self.radius:
            return False
        self.onset, self.moved = max(self._settled, self.moved), sample.stamp
        self._left, self._anchors = self._anchors, np.where(tracked, self._parts, self._anchors)
        return True

    def mark(self) -> Floats:
        """Where the last move set off, for `distance_from`."""
        return self._left

    def distance_from(self, mark: Floats) -> float:
        """How far the part that has gone farthest is from a `mark` (m)."""
        return self._distance(mark) if mark.shape == self._parts.shape else math.inf

    def cut(self, start: float, end: float = math.inf) -> Trajectory:
        """The raw samples between two times."""
        return self.history.trajectory().between(start, end)

    def _start_parts(self, parts: Floats) -> None:
        self._parts = self._anchors = self._left = np.full(parts.shape, np.nan)
        self._points, self.onset = len(parts), self.moved
        self._gains, self._ranges = np.zeros((2, len(parts)))
        self._smoother = RunningSmoother(self.preprocessing.window, self.preprocessing.max_gap)
        self._recent.clear()

    def _measure_gains(self, chosen: Sample) -> None:
        """A channel's range is the greatest so far, so that it stays as it is during a rest."""
        self._recent.add(chosen)
        if chosen.stamp - self._measured >= GAIN_INTERVAL:
            recent, self._measured = self._recent.trajectory(), chosen.stamp
            if len(ranges := part_ranges(recent)) == len(self._ranges):
                self._ranges = np.maximum(self._ranges, ranges)
                self._gains = part_gains(recent, self._ranges)

    def _distance(self, places: Floats) -> float:
        return _farthest(self._parts, places, self._gains, self._points)


@compiled
def _farthest(parts: Floats, places: Floats, gains: Floats, points: int) -> float:
    """Of the parts that are known in both; the first are `points`, which need no gain."""
    farthest = 0.0
    for part in range(len(parts)):
        square = 0.0
        for axis in range(3):
            square += (parts[part, axis] - places[part, axis]) ** 2
        distance = math.sqrt(square) * (1.0 if part < points else gains[part])
        farthest = distance if distance > farthest else farthest
    return farthest
