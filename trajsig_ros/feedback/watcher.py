"""Watching the stream of points: where they are, when they last moved, and what went before."""

import math
from array import array
from bisect import bisect_left
from collections import deque

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.trajectory.cleaning import MAX_COORDINATE
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.types import Sample, Trajectory, point_columns


class Watcher:
    """`position` is the chosen points side by side, smoothed without looking ahead.

    They have moved when they are `radius` from the `anchor`, which then follows them.
    """

    def __init__(self, preprocessing: Preprocessing, radius: float, first: Sample) -> None:
        self.preprocessing, self.radius = preprocessing.for_input(first.names), radius
        self.names = used_points(self.preprocessing)
        self.frame = first.frame
        self.position = self.anchor = np.full(3 * len(self.preprocessing.points), np.nan)
        self.origin = np.zeros(3)
        self.moved = self.settled = self.seen = first.stamp
        self._smooth = self.position
        self._recent: deque[Floats] = deque(maxlen=3)
        self._times, self._rows = array("d"), array("d")
        self._row = np.empty((len(self.names), 7))

    @property
    def count(self) -> int:
        return len(self._times)

    def step(self, sample: Sample) -> bool:
        """Whether the points have just left the anchor."""
        columns = point_columns(sample.names, self.names)
        self._row[:, :3] = sample.positions[columns]
        self._row[:, 3:] = np.nan if sample.orientations is None else sample.orientations[columns]
        self._times.append(sample.stamp)
        self._rows.frombytes(self._row.tobytes())
        raw = self.preprocessing.chosen_positions(self.names, self._row[:, :3]).ravel()
        if not np.abs(raw).max() < MAX_COORDINATE:
            self.position = raw * np.nan
            return False
        if self.preprocessing.origin_point:
            self.origin = self._row[self.names.index(self.preprocessing.origin), :3].copy()
        interval, self.seen = sample.stamp - self.seen, sample.stamp
        if not self._recent or interval > self.preprocessing.max_gap:
            self._recent.extend([raw] * 3)
            self._smooth = raw
        self._recent.append(raw)
        # The median of three takes out a spike.
        a, b, c = self._recent
        median = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
        memory = math.exp(-interval / (self.preprocessing.smoothing_window / 3 + 1e-9))
        self.position = self._smooth = median + memory * (self._smooth - median)
        distance = math.dist(self.position, self.anchor)
        if math.isnan(distance):
            self.anchor, self.moved = self.position, sample.stamp
        elif distance < self.radius / 3:
            self.settled = sample.stamp
        return distance > self.radius

    def move_anchor(self) -> None:
        self.anchor, self.moved = self.position, self.seen

    def forget(self, before: float, keep: int) -> None:
        """Drop the samples `before` a time and all but the last `keep`, once they are many."""
        count = max(bisect_left(self._times, before), self.count - keep)
        if 2 * count > self.count:
            del self._times[:count], self._rows[: count * self._row.size]

    def recording(self, since: float) -> Trajectory:
        """The raw samples from a time on."""
        first = bisect_left(self._times, since)
        rows = np.array(self._rows[first * self._row.size :]).reshape(-1, *self._row.shape)
        orientations = rows[..., 3:] if np.isfinite(rows[..., 3:]).any() else None
        times = np.array(self._times[first:])
        return Trajectory(times, rows[..., :3], self.names, orientations, self.frame)


def used_points(preprocessing: Preprocessing) -> tuple[str, ...]:
    """The chosen points and their origin."""
    origin = (preprocessing.origin_point,) if preprocessing.origin_point else ()
    return tuple(dict.fromkeys((*preprocessing.points, *origin)))
