"""One way of doing the motion: a mean, a tolerance band, and how its demonstrations vary."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from trajsig_ros.arrays import Floats, Ints, check_shape
from trajsig_ros.errors import TrajsigError
from trajsig_ros.feedback.model.alignment import PathModel
from trajsig_ros.feedback.model.motion import MAX_FRAMES, MIN_FRAMES, MIN_SIZE, extent
from trajsig_ros.models.pca import principal_axes

MAX_MODES = 8
# The band's edge, in standard deviations.
BAND = 3.0


@dataclass(frozen=True)
class Spread:
    """How far each demonstration lies from a reference made of the others, as RMS values.

    `scatter` is the distance (m) from the expected path, `straying` the furthest that it gets from
    the mean (see `excursions.straying_of`), and `distance` what the score is made from.
    """

    scatter: float = 0.0
    straying: float = 0.0
    distance: float = 0.0


@dataclass(frozen=True, eq=False)
class Variant:
    """Demonstrations aligned station by station.

    `members` are their places in the reference, `paths` is (members, stations, 3 x points) and
    `times` (members, stations), from 0. `band` is each point's covariance about the mean,
    (stations, points, 3, 3). `stops` has a row of station and seconds for each halt of a member.
    `orientations` is (stations, points, 4), and zero where no member has one. `end_speeds` are the
    members' greatest (see `Motion`). `tolerance` is the least distance (m) worth a remark.
    """

    members: Ints
    paths: Floats
    times: Floats
    band: Floats
    stops: Floats
    orientations: Floats
    end_speeds: Floats
    tolerance: float
    spread: Spread = Spread()

    def __post_init__(self) -> None:
        check_shape("members", self.members, None)
        check_shape("the band", self.band, None, None, 3, 3)
        stations, points = self.band.shape[:2]
        check_shape("paths", self.paths, len(self.members), stations, 3 * points)
        check_shape("times", self.times, len(self.members), stations)
        check_shape("end speeds", self.end_speeds, 2)
        check_shape("stops", self.stops, None, 2)
        check_shape("orientations", self.orientations, stations, points, 4)
        arrays = self.paths, self.times, self.band, self.stops, self.orientations, self.end_speeds
        numbers = (*arrays, *vars(self.spread).values(), self.tolerance)
        if any(each.dtype != float for each in arrays) or any(
            np.any(np.abs(each) > 1e18) for each in numbers
        ):
            raise TrajsigError("it holds impossible numbers")
        if not (self.paths.size and MIN_FRAMES <= stations <= MAX_FRAMES and self.tolerance > 1e-9):
            raise TrajsigError("it has no usable path")
        if np.diff(self.times).min() < 0 or self.duration < 1e-6 or self.size < MIN_SIZE / 10:
            raise TrajsigError("its mean is motionless")

    def __len__(self) -> int:
        return self.paths.shape[1]

    @cached_property
    def mean(self) -> Floats:
        return np.asarray(self.paths.mean(axis=0))

    @cached_property
    def mean_times(self) -> Floats:
        return np.asarray(self.times.mean(axis=0))

    @property
    def duration(self) -> float:
        return float(self.mean_times[-1])

    @cached_property
    def size(self) -> float:
        return extent(self.mean)

    @cached_property
    def size_spread(self) -> float:
        """The standard deviation of the logarithm of the members' sizes."""
        sizes = [np.log(extent(path) + 1e-12) for path in self.paths]
        return float(np.std(sizes, ddof=len(sizes) > 1))

    @cached_property
    def path_model(self) -> PathModel:
        """The mean with the principal components of the members' departures from it."""
        count = len(self.paths)
        offsets = (self.paths - self.mean).reshape(count, -1)
        scatter, axes = (each[:MAX_MODES] for each in principal_axes(offsets))
        modes = (axes * np.sqrt(scatter[:, None] / max(count - 1, 1))).reshape(-1, *self.mean.shape)
        if count > 1:
            # Where members differ in size, so may a trial that is like none of them otherwise.
            growth = (self.mean - self.mean.mean(axis=0)) * self.size_spread
            modes = np.concatenate([modes, growth[None]])
        variance = np.einsum("spii->spi", self.band).reshape(self.mean.shape)
        # Where good trials differ along one axis, the next one may well differ along another.
        variance = (
            variance + np.repeat(variance.reshape(len(self), -1, 3).mean(axis=2), 3, axis=1)
        ) / 2
        spread = np.sqrt(variance + self.tolerance**2 / count**2)
        return PathModel(self.mean, modes, spread, max(self.spread.scatter, self.tolerance / BAND))

    @cached_property
    def widths(self) -> Floats:
        """The RMS distance (m) of good trials from the mean, at each station."""
        return np.sqrt(np.einsum("spii->s", self.band))

    @cached_property
    def _precision(self) -> Floats:
        return np.linalg.inv(self.band)

    def deviation(self, stations: Ints, offsets: Floats) -> Floats:
        """(rows, points): (rows, 3 x points) offsets from the mean, where 1 is the band's edge."""
        offsets = offsets.reshape(len(offsets), -1, 3)
        squared = np.einsum("kpi,kpij,kpj->kp", offsets, self._precision[stations], offsets)
        return np.sqrt(np.abs(squared)) / BAND

    def progress(self, stations: ArrayLike) -> Floats:
        """The share of the mean duration that lies before these stations."""
        seconds = np.interp(np.asarray(stations, float), np.arange(len(self)), self.mean_times)
        return np.asarray(seconds / self.duration)
