"""Following a trial as it happens, by open-ended DTW."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.feedback.model.alignment import (
    HEADING_WEIGHT,
    IN_PLACE,
    Invariances,
    Placement,
    fit_placement,
    heading,
)
from trajsig_ros.feedback.model.variant import Variant
from trajsig_ros.trajectory.resampling import arc_length, interpolate

# The placement is fitted again every few frames, until there are this many.
PLACING_INTERVAL = 4
PLACING_FRAMES = 96
SCALES = np.geomspace(0.4, 2.5, 13)
# In steps of distance: the cost of passing no station or two in a frame, and of leaping ahead.
UNEVEN_COST = 1.0
LEAP_COST = 20.0


@dataclass(frozen=True, slots=True, eq=False)
class Progress:
    """Where a trial stands at one sample.

    `progress` is the share of the reference that lies behind. `deviation` is that of the point
    furthest out, where 1 is the edge of the band. `corrections` (points, 3) lead from each point's
    `positions` to the mean, in the input's axes. `lead` is the seconds ahead of the reference;
    behind is negative. While tracking is lost, `deviation` and both arrays are NaN.
    """

    stamp: float
    progress: float
    deviation: float
    positions: Floats
    corrections: Floats
    lead: float


class Follower:
    """Keeps one column of the DTW matrix: the least cost of having reached each station.

    Every frame adds one cost to every entry, so the least entry is where the trial is now.
    """

    def __init__(
        self, variant: Variant, invariances: Invariances, start: float, position: Floats
    ) -> None:
        self.variant, self._invariances, self._start = variant, invariances, start
        self._step, self._headings = variant.path_model.step, heading(variant.mean)
        # Where the demonstrations lie far apart, the heading says more than the place.
        self._unit = max(self._step, 0.6 * float(variant.widths.mean()))
        self._frames, self._stations = [position], [0]
        self._last = position
        self.placement = fit_placement(
            position[None], variant.mean[:1], np.ones(1), Invariances(True)
        )
        self.placement = self.placement if invariances.position else IN_PLACE
        self._restart()

    @property
    def cost(self) -> float:
        return float(self._totals[self.station])

    def step(self, stamp: float, position: Floats) -> Progress:
        """Take the next smoothed (3 x points) position."""
        variant, points = self.variant, position.reshape(-1, 3)
        way = position - self._last
        distance = float(np.sqrt(way @ way))
        if not np.isfinite(distance):
            share = float(variant.mean_times[self.station]) / variant.duration
            lead = share * variant.duration - (stamp - self._start)
            return Progress(stamp, share, np.nan, points * np.nan, points * np.nan, lead)
        stride = self._step * self.placement.scale
        if count := min(int(distance / stride), 32):
            for frame in self._last + np.arange(1, count + 1)[:, None] * (way * stride / distance):
                self._add(frame)
            self._last = self._last if count < 32 else position
        placed, station = self.placement(position), self.station
        ahead = (placed - variant.mean[station]) @ self._headings[station] / self._step
        exact = min(max(station + min(max(ahead, -1.0), 1.5), 0.0), len(variant) - 1.001)
        row, share = int(exact), exact % 1
        goal = variant.mean[row] + share * (variant.mean[row + 1] - variant.mean[row])
        due = float(np.interp(share, (0, 1), variant.mean_times[row : row + 2]))
        deviation = float(variant.deviation(np.array([row]), (placed - goal)[None]).max())
        corrections = (self.placement.undo(goal) - position).reshape(-1, 3)
        lead = due - (stamp - self._start)
        return Progress(stamp, due / variant.duration, deviation, points, corrections, lead)

    def _restart(self) -> None:
        self._totals = np.full(len(self.variant), LEAP_COST)
        self._totals[0], self.station = 0.0, 0

    def _add(self, frame: Floats) -> None:
        self._extend(self._last, frame)
        self._last = frame
        if self._invariances.position and len(self._frames) < PLACING_FRAMES:
            self._frames.append(frame)
            self._stations.append(self.station)
            if len(self._frames) % PLACING_INTERVAL == 0:
                self._place(np.array(self._frames))

    def _extend(self, before: Floats, frame: Floats) -> None:
        before, frame = self.placement(before), self.placement(frame)
        offsets = self.variant.mean - frame
        turns = 2 - 2 * self._headings @ (frame - before) / (np.linalg.norm(frame - before) + 1e-30)
        squared = np.einsum("sc,sc->s", offsets, offsets) / self._unit**2
        previous = self._totals
        best = np.minimum(previous + UNEVEN_COST, np.minimum.accumulate(previous) + LEAP_COST)
        best[1:] = np.minimum(best[1:], previous[:-1])
        best[2:] = np.minimum(best[2:], previous[:-2] + UNEVEN_COST)
        self._totals = best + np.sqrt(squared + HEADING_WEIGHT**2 * np.abs(turns))
        self.station = int(self._totals.argmin())

    def _place(self, frames: Floats) -> None:
        mean = self.variant.mean
        if not self._invariances.rotation:
            offsets = (frames - mean[self._stations]).reshape(-1, 3)
            self.placement = Placement(np.median(offsets, axis=0)[None], IN_PLACE.rotation)
            return
        # Distance along the path does not depend on the pose, so it gives the first pairs.
        travel = arc_length(frames)
        stations, fits = self._step * np.arange(len(mean)), []
        for scale in SCALES if self._invariances.size else [1.0]:
            goal = interpolate(stations, mean, travel / scale)
            placement = fit_placement(frames, goal, np.ones(len(frames)), self._invariances)
            error = np.sqrt(((frames - placement.undo(goal)) ** 2).sum(axis=1).mean())
            fits.append((error + 0.3 * self._step * abs(np.log(scale)), placement))
        self.placement = min(fits, key=lambda fit: fit[0])[1]
        self._restart()
        for before, frame in pairwise(frames):
            self._extend(before, frame)
