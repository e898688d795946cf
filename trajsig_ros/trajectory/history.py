"""The recent past of a stream, preprocessed as a model expects it."""

import math

import numpy as np

from trajsig_ros.trajectory.cleaning import MAX_COORDINATE
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.types import Sample, Trajectory

# Samples closer in time than span / MAX_SAMPLES are skipped, which bounds memory and work.
MAX_SAMPLES = 2000


class History:
    """Keeps the last `span` seconds of the chosen points. Stamps must rise."""

    def __init__(self, preprocessing: Preprocessing, span: float) -> None:
        self._preprocessing, self._span = preprocessing, span
        self._times = np.empty(2 * MAX_SAMPLES)
        self._positions = np.empty((2 * MAX_SAMPLES, len(preprocessing.points), 3))
        self.clear()

    def clear(self) -> None:
        self._count = 0
        self.newest = self.last_seen = -math.inf

    def __len__(self) -> int:
        return self._count

    def add(self, sample: Sample) -> bool:
        """Whether the sample was kept, which needs all of the chosen points."""
        positions = self._preprocessing.chosen_positions(sample.names, sample.positions)
        if not sum(map(abs, positions.ravel().tolist())) < MAX_COORDINATE:
            return False
        self.last_seen = sample.stamp
        if sample.stamp - self.newest < self._span / MAX_SAMPLES:
            return False
        if self._count == len(self._times):
            self._times[:MAX_SAMPLES] = self._times[MAX_SAMPLES:]
            self._positions[:MAX_SAMPLES] = self._positions[MAX_SAMPLES:]
            self._count = MAX_SAMPLES
        self._times[self._count] = self.newest = sample.stamp
        self._positions[self._count] = positions
        self._count += 1
        return True

    def motion(self) -> Trajectory:
        """Cleaned and smoothed, in arrays of its own."""
        first = self._times[: self._count].searchsorted(self.newest - self._span)
        rows = slice(max(first - 1, 0), self._count)
        kept = Trajectory(
            self._times[rows].copy(), self._positions[rows], self._preprocessing.points
        )
        return self._preprocessing.cleaned(kept)
