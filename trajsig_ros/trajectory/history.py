"""The recent past of a stream."""

import math

from trajsig_ros.trajectory.types import Sample, Trajectory

# A source whose names never stop changing must not fill the memory.
MAX_NAMES = 4000


class History:
    """Whole samples in the order of their arrival: those of the last `span` seconds, and at most
    `limit`. Rows are never written twice, so a trajectory that was handed out stays as it is."""

    def __init__(self, span: float = math.inf, limit: float = math.inf) -> None:
        self._span, self._limit = span, limit
        self.clear()

    def clear(self) -> None:
        self.newest = -math.inf
        self._room = Trajectory.blank(0, [])
        self._first = self._end = 0
        self._layout: object = None

    def __len__(self) -> int:
        return self._end - self._first

    def add(self, sample: Sample) -> None:
        absent = sample.orientations is None, sample.confidences is None
        layout = sample.names, sample.channel_names, absent, sample.frame
        if self._end == len(self._room) or layout != self._layout:
            if len(self._room.names) + len(self._room.channel_names) > MAX_NAMES:
                self.clear()
            parts = [self.trajectory()] * bool(self) + [Trajectory.blank(0, [sample])]
            self._room = Trajectory.concatenate(parts, spare=len(self) + 64)
            self._first, self._end, self._layout = 0, len(self), layout
        self._room.put(self._end, sample)
        self._end, self.newest = self._end + 1, sample.stamp
        self._first += len(self) > self._limit
        self.forget(sample.stamp - self._span, sample.stamp + self._span)

    def forget(self, before: float, after: float = math.inf) -> None:
        """Drop the oldest samples for as long as their stamps lie outside these times."""
        times = self._room.times
        while self._first < self._end and not before <= times[self._first] <= after:
            self._first += 1

    def trajectory(self) -> Trajectory:
        return self._room.take(slice(self._first, self._end))
