"""From raw points to the clean, smooth ones that models and references work on."""

from dataclasses import dataclass, replace

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.cleaning import clean
from trajsig_ros.trajectory.smoothing import SMOOTHERS, smooth
from trajsig_ros.trajectory.types import Trajectory, point_columns

FIXED_FRAME = "frame"
UP_AXES = ("+x", "-x", "+y", "-y", "+z", "-z")


@dataclass(frozen=True)
class Preprocessing(Settings):
    """Stored in every model and reference, and applied by it to whatever it is given."""

    points: tuple[str, ...] = setting((), "Points to use; empty for all but the origin.")
    origin: str = setting(
        "",
        "Point that positions are relative to, or 'frame' if the frame is fixed to the body or "
        "workcell. If empty, where the person stands does not matter.",
    )
    up: str = setting("+z", "The vertical axis of the input's frame.", choices=UP_AXES)
    zero_is_lost: bool = setting(False, "The source sends (0, 0, 0) for a point it has lost.")
    max_gap: float = setting(
        0.5, "Longest gap that is bridged (s); a longer one ends the motion.", low=0.0, high=10.0
    )
    smoothing: str = setting("moving-average", "The smoother.", choices=SMOOTHERS)
    smoothing_window: float = setting(0.1, "Span of the smoother (s).", low=0.0, high=5.0)

    @property
    def origin_point(self) -> str:
        return "" if self.origin == FIXED_FRAME else self.origin

    def for_input(self, names: tuple[str, ...]) -> "Preprocessing":
        """These settings with `points` spelled out for an input that has `names`."""
        if self.points:
            return self
        points = tuple(name for name in names if name != self.origin_point)
        if not points:
            raise TrajsigError(f"the input has no point besides the origin {self.origin!r}")
        return replace(self, points=points)

    def chosen_positions(self, names: tuple[str, ...], positions: Floats) -> Floats:
        """The chosen points of (..., points, 3) positions, relative to the origin."""
        points = self.for_input(names).points
        if self.zero_is_lost:
            positions = np.where((positions == 0).all(axis=-1, keepdims=True), np.nan, positions)
        if not self.origin_point:
            return positions.take(point_columns(names, points), axis=-2)
        chosen = positions.take(point_columns(names, (*points, self.origin)), axis=-2)
        with np.errstate(invalid="ignore"):
            return chosen[..., :-1, :] - chosen[..., -1:, :]

    def choose(self, raw: Trajectory) -> Trajectory:
        """The chosen points relative to the origin, still with their gaps and noise."""
        points = self.for_input(raw.names).points
        orientations = None if raw.orientations is None else raw.select(points).orientations
        positions = self.chosen_positions(raw.names, raw.positions)
        return Trajectory(raw.times, positions, points, orientations, raw.frame)

    def apply(self, raw: Trajectory) -> Trajectory:
        """Choose, clean and smooth. The result has rising times and finite positions."""
        if len(raw) == 0:
            raise TrajsigError("the trajectory is empty")
        return self.cleaned(self.choose(raw))

    def cleaned(self, chosen: Trajectory) -> Trajectory:
        """Clean and smooth points that are already chosen."""
        whole = clean(chosen)
        positions = smooth(whole.times, whole.positions, self.smoothing, self.smoothing_window)
        return Trajectory(whole.times, positions, whole.names, whole.orientations, whole.frame)
