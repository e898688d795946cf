"""A simulated person who draws digits in the air. x is ahead, y to their left and z up."""

from collections.abc import Iterable

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError
from trajsig_ros.trajectory.recording import Recording, Segment
from trajsig_ros.trajectory.resampling import arc_length, interpolate
from trajsig_ros.trajectory.types import Trajectory

# Each digit is a run of strokes through (right, up) points on a grid 6 wide and 10 high. A stroke
# starts where the one before it ended, and the hand stops for an instant at that corner.
STROKES: dict[str, list[list[tuple[float, float]]]] = {
    "0": [[(3, 10), (0.5, 8), (0, 5), (0.5, 2), (3, 0), (5.5, 2), (6, 5), (5.5, 8), (3, 10)]],
    "1": [[(0.5, 7), (4, 10)], [(4, 0)]],
    "2": [[(0.3, 8), (3, 10), (5.6, 7.8), (3.6, 4), (0, 0)], [(6, 0)]],
    "3": [[(0.5, 9), (3, 10), (5.3, 7.8), (2.2, 5.3)], [(5.8, 2.8), (3, 0), (0, 1.2)]],
    "4": [[(4.5, 0), (4.5, 10)], [(0, 3)], [(6.5, 3)]],
    "5": [[(5.6, 10), (1, 10)], [(0.6, 5.6)], [(3.4, 6.2), (5.9, 3.2), (3, 0), (0, 1.2)]],
    "6": [[(5, 10), (1.5, 7.8), (0, 3.4), (3, 0), (5.8, 2.8), (3.4, 5.6), (0.3, 3.6)]],
    "7": [[(0, 10), (6, 10)], [(2, 0)]],
    "8": [[(5.2, 8.6), (3, 10), (0.7, 8), (3, 5.2), (5.6, 2.2), (3, 0), (0.4, 2.2), (5.2, 8.6)]],
    "9": [[(5.6, 8.6), (3, 10), (0.3, 7.6), (2.8, 5.2), (5.6, 8.6)], [(5.2, 2.4), (1, 0)]],
}  # fmt: skip
DIGITS = tuple(STROKES)
HAND = ("hand",)
# Standard deviations (m) of the hand's slow sway and of the sensor's noise.
SWAY = 0.0015
NOISE = 0.0005


class Person:
    """Size, slant, pace and quirks of shape differ between people, and less between attempts."""

    def __init__(self, seed: int = 0, rate: float = 30.0) -> None:
        self.name = f"person{seed}"
        self.rate = rate
        self._random = random = np.random.default_rng(seed)
        self._height = random.uniform(0.26, 0.38)
        self._pace = random.uniform(0.85, 1.2)
        self._slant = random.normal(0.05, 0.07)
        self._tilt = random.normal(0, (0.04, 0.12, 0.12))
        self._place = random.normal((0.5, 0, 1.3), 0.1)
        self._quirks = {digit: random.normal(0, 0.3, (12, 3)) for digit in DIGITS}

    def draw(self, digit: str) -> Trajectory:
        """One digit, from its first moment to its last."""
        return self._sensed(self._digit(digit), 0.0)

    def rest(self, seconds: float, start: float = 0.0) -> Trajectory:
        return self._sensed(self._held(self._place, seconds), start)

    def perform(self, digits: Iterable[str], start: float = 0.0) -> Recording:
        """One labelled stream. The hand goes to each digit's start, rests, draws, and rests."""
        pieces = [self._held(self._place, 0.5)]
        segments = []
        for digit in digits:
            path = self._digit(digit)
            pieces.append(self._stroke(np.array([pieces[-1][-1], path[0]]), 1.0))
            pieces.append(self._held(path[0], self._random.uniform(0.7, 1.0)))
            first = start + sum(map(len, pieces)) / self.rate
            segments.append(Segment(first, first + (len(path) - 1) / self.rate, digit))
            pieces += [path, self._held(path[-1], self._random.uniform(0.9, 1.2))]
        trajectory = self._sensed(np.concatenate(pieces), start)
        return Recording(self.name, trajectory, tuple(segments), self.name)

    def _digit(self, digit: str) -> Floats:
        if digit not in STROKES:
            raise TrajsigError(f"the simulated person draws 0 to 9, not {digit!r}")
        random, strokes = self._random, STROKES[digit]
        grid = np.array([(0, 3 - y, z - 5) for stroke in strokes for y, z in stroke], float)
        grid += self._quirks[digit][: len(grid)] + random.normal(0, 0.2, grid.shape)
        grid[:, 1] -= self._slant * grid[:, 2]
        size = self._height / 10 * random.lognormal(0, 0.08, 3)
        turn = Rotation.from_rotvec(self._tilt + random.normal(0, 0.04, 3))
        points = (grid * size) @ turn.as_matrix().T + self._place + random.normal(0, 0.015, 3)
        ends = np.cumsum([len(stroke) for stroke in strokes])
        pace = self._pace * random.lognormal(0, 0.1)
        parts = [points[max(a - 1, 0) : b] for a, b in zip([0, *ends], ends, strict=False)]
        # People take longer over a longer stroke, but less than in proportion.
        durations = [1.6 * arc_length(part)[-1] ** 0.7 / pace for part in parts]
        return np.concatenate(list(map(self._stroke, parts, durations)))

    def _stroke(self, points: Floats, seconds: float) -> Floats:
        """A smooth curve through the points, at a minimum-jerk pace."""
        knots = arc_length(points)
        curve = CubicSpline(knots, points, bc_type="natural")(np.linspace(0, knots[-1], 200))
        along = arc_length(curve)
        t = np.linspace(0, 1, max(round(seconds * self.rate), 2) + 1)[1:]
        return interpolate(along, curve, along[-1] * t**3 * (10 - 15 * t + 6 * t**2))

    def _held(self, position: Floats, seconds: float) -> Floats:
        return np.tile(position, (round(seconds * self.rate), 1))

    def _sensed(self, path: Floats, start: float) -> Trajectory:
        times = np.arange(len(path)) / self.rate
        knots = np.arange(len(path) / self.rate + 2, step=0.7)
        sway = CubicSpline(knots, self._random.normal(0, SWAY, (len(knots), 3)))(times)
        positions = path + sway + self._random.normal(0, NOISE, path.shape)
        return Trajectory(start + times, positions[:, None], HAND)
