"""Pixel pairs to 3D points."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError
from trajsig_ros.tracking.geometry.camera import Camera
from trajsig_ros.tracking.geometry.rays import triangulate
from trajsig_ros.trajectory.types import Sample

Pixel = tuple[float, float]
Point = tuple[float, float, float]

# Metres. A longer baseline is one in other units.
MIN_BASELINE, MAX_BASELINE = 1e-3, 5.0
MAX_RIG_WIDTH = 50.0
# Seconds: stamps this close are the same moment, and frames further apart are not interpolated.
SIMULTANEOUS = 2e-4
MAX_INTERVAL = 0.25


def check_rig(cameras: Sequence[Camera]) -> None:
    """Cameras around a room may be further apart than a stereo pair."""
    width = max(math.dist(a.centre, b.centre) for a, b in combinations(cameras, 2))
    if not MIN_BASELINE < width < MAX_RIG_WIDTH:
        raise TrajsigError(
            f"the cameras are up to {width:g} apart, which cannot be metres; calibrate them "
            "together, and set calibration_scale, 0.001 for millimetres"
        )


class StereoPair:
    def __init__(self, left: Camera, right: Camera) -> None:
        self.cameras = (left, right)
        offset = right.centre - left.centre
        baseline = float(np.linalg.norm(offset))
        values = f"P[0,3] is {left.projection[0, 3]:g} left and {right.projection[0, 3]:g} right"
        rule = (
            f"the right one must be -fx * baseline, such as {-0.1 * right.projection[0, 0]:.1f} "
            "for 0.1 m"
        )
        if baseline < MIN_BASELINE:
            raise TrajsigError(
                f"the stereo baseline is zero: {values}; {rule}. Calibrate the two as a pair"
            )
        if baseline > MAX_BASELINE:
            raise TrajsigError(
                f"the stereo baseline is {baseline:g}, too long for metres: {values}; "
                "set calibration_scale, 0.001 for millimetres"
            )
        # Only a rectified pair has a left and a right; any other may stand as it likes.
        if offset[0] < 0 and np.abs(offset[1:]).max() < 1e-9:
            raise TrajsigError(
                f"the stereo baseline has the wrong sign: {values}; {rule}. If the cameras were "
                "swapped, swap them back and calibrate again"
            )

    def locate(self, left: Pixel, right: Pixel) -> tuple[Point, float] | None:
        """The point that both see and its RMS reprojection error; None if the rays do not meet."""
        fix = triangulate(self.cameras[0].packed, self.cameras[1].packed, (*left, *right))
        return None if math.isnan(fix[1]) else fix


@dataclass(frozen=True, eq=False)
class PixelPairs:
    """`pixels` is (targets, left and right, u and v) in the images as given; NaN if lost."""

    stamps: tuple[float, float]
    names: tuple[str, ...]
    pixels: Floats
    confidences: Floats
    rectified: bool = False
    frame: str = ""


@dataclass(frozen=True, eq=False)
class Triangulated:
    """`errors` has each point's reprojection error in pixels."""

    sample: Sample
    errors: Floats


class Triangulator:
    """The stage from pixel pairs to points.

    If the cameras fire at different times, the later one's pixel is interpolated back to the
    earlier stamp. Drivers that stamp on arrival make synchronised cameras look like that, so the
    correction is left out while it fits the epipolar lines clearly worse.
    """

    def __init__(self, left: Camera, right: Camera) -> None:
        self._cameras = (left, right)
        self._pairs: dict[bool, StereoPair] = {False: StereoPair(left, right)}
        self._recent: deque[PixelPairs] = deque(maxlen=3)
        self._waiting: PixelPairs | None = None
        self._misfit_as_given = self._misfit_aligned = 0.0

    def step(self, pairs: PixelPairs) -> list[Triangulated]:
        if pairs.rectified not in self._pairs:
            self._pairs[True] = StereoPair(*(camera.rectified for camera in self._cameras))
        results = self.finish() if self._recent and not _continues(self._recent[-1], pairs) else []
        self._recent.append(pairs)
        results += self._release()
        self._waiting = pairs
        # A first sighting cannot be interpolated until there is a second.
        if abs(pairs.stamps[1] - pairs.stamps[0]) > SIMULTANEOUS:
            sightings = sum(np.isfinite(recent.pixels[:, 0, 0]) for recent in self._recent)
            if (np.isfinite(pairs.pixels[:, 0, 0]) & (sightings < 2)).any():
                return results
        return results + self._release()

    def advance(self, now: float) -> list[Triangulated]:
        return (
            self._release()
            if self._waiting and now > self._waiting.stamps[0] + MAX_INTERVAL
            else []
        )

    def finish(self) -> list[Triangulated]:
        results = self._release()
        self._recent.clear()
        return results

    def _release(self) -> list[Triangulated]:
        pairs, self._waiting = self._waiting, None
        if pairs is None:
            return []
        fixes = [self._locate(pairs, index) for index in range(len(pairs.names))]
        rows = np.array([(*fix[0], fix[1]) if fix else (np.nan,) * 4 for fix in fixes])
        confidences = pairs.confidences if len(pairs.confidences) == len(rows) else None
        sample = Sample(min(pairs.stamps), rows[:, :3], pairs.names, None, pairs.frame, confidences)
        return [Triangulated(sample, rows[:, 3])]

    def _locate(self, pairs: PixelPairs, index: int) -> tuple[Point, float] | None:
        stereo, pixels = self._pairs[pairs.rectified], pairs.pixels[index].tolist()
        if not math.isfinite(sum(pixels[0]) + sum(pixels[1])):
            return None
        as_given, offset = stereo.locate(*pixels), pairs.stamps[1] - pairs.stamps[0]
        if abs(offset) <= SIMULTANEOUS:
            return as_given
        stamps_mislead = self._misfit_aligned > 2 * self._misfit_as_given + 0.1
        later = int(offset > 0)
        pixels[later] = self._pixel_at(min(pairs.stamps), later, index)
        aligned = pixels[later] and stereo.locate(*pixels)
        if as_given and aligned:
            self._misfit_as_given = 0.995 * self._misfit_as_given + as_given[1] ** 2
            self._misfit_aligned = 0.995 * self._misfit_aligned + aligned[1] ** 2
        return as_given if stamps_mislead else aligned

    def _pixel_at(self, stamp: float, side: int, index: int) -> Pixel | None:
        """On the parabola, or else the line, through this camera's latest sightings."""
        known = [
            (pairs.stamps[side] - stamp, *pairs.pixels[index, side].tolist())
            for pairs in self._recent
            if not math.isnan(pairs.pixels[index, side, 0])
        ]
        if len(known) < 2:
            return None
        u = v = 0.0
        for time, x, y in known:
            weight = math.prod(other / (other - time) for other, _, _ in known if other != time)
            u, v = u + weight * x, v + weight * y
        return u, v


def _continues(before: PixelPairs, after: PixelPairs) -> bool:
    steps = [new - old for old, new in zip(before.stamps, after.stamps, strict=True)]
    return before.names == after.names and min(steps) > 0 and max(steps) <= MAX_INTERVAL
