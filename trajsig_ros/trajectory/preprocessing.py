"""From raw samples to the clean, smooth motion that models and references work on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import numpy as np

from trajsig_ros.arrays import Floats, Ints
from trajsig_ros.errors import TrajsigError
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.cleaning import clean
from trajsig_ros.trajectory.directions import (
    AXES,
    HIP,
    axis_vector,
    find_forward,
    find_up,
    has_body,
)
from trajsig_ros.trajectory.losses import ZeroJumps, with_losses_marked
from trajsig_ros.trajectory.smoothing import SMOOTHERS, smooth_trajectory
from trajsig_ros.trajectory.types import Sample, Trajectory, point_columns

FIXED_FRAME = "frame"
UP_AXES, AUTO = AXES, "auto"
LANDMARKS = ("hands", "body")
ALL_CHANNELS = ("all",)
AUTO_WINDOW, USUAL_WINDOW = -1.0, 0.1

Raw = TypeVar("Raw", Sample, Trajectory)


@dataclass(frozen=True)
class Preprocessing(Settings):
    """Stored in every model and reference, and applied by it to whatever it is given."""

    points: tuple[str, ...] = setting((), "Points to use; empty for all but the origin.")
    origin: str = setting(
        "",
        "Point that positions are relative to, or 'frame' if the frame is fixed to the body or "
        "workcell. If empty, where the person stands does not matter.",
    )
    up: str = setting(
        AUTO,
        "The vertical axis; auto goes by the frame's name or by a body.",
        choices=(AUTO, *AXES),
    )
    zero_is_lost: bool = setting(False, "Every (0, 0, 0) is a lost point, also without a jump.")
    max_gap: float = setting(
        0.5, "Longest gap that is bridged (s); a longer one ends the motion.", low=0.0, high=10.0
    )
    smoothing: str = setting("moving-average", "The smoother.", choices=SMOOTHERS)
    smoothing_window: float = setting(
        AUTO_WINDOW,
        "Span of the smoother (s); -1 for 0.1, or for less if a model's gestures are quick.",
        low=AUTO_WINDOW,
        high=5.0,
    )
    channels: tuple[str, ...] = setting(ALL_CHANNELS, "Scalar channels to use; empty for none.")
    use_orientations: bool = setting(True, "Use the points' orientations, where there are any.")
    landmarks: str = setting(
        "", "What is tracked in videos and camera bags: hands or body.", choices=("", *LANDMARKS)
    )
    forward: str = setting(
        AUTO,
        "The axis that the person faces; auto goes by shoulders or the frame. Empty: unknown.",
        choices=(AUTO, "", *AXES),
    )
    turn_with: tuple[str, ...] = setting(
        (AUTO,),
        "A left and a right point that positions turn with, about the origin; auto for a model's "
        "shoulders or hips. Empty: none.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.forward in AXES and self.forward[1:] == self.up[1:]:
            raise TrajsigError(f"forward {self.forward} cannot lie along up {self.up}")
        if AUTO_WINDOW < self.smoothing_window < 0:
            raise TrajsigError(
                f"smoothing_window must be -1, or 0 or more, not {self.smoothing_window}"
            )
        if self.turn_with not in ((), (AUTO,)) and (
            len(self.turn_with) != 2 or not self.origin_point
        ):
            raise TrajsigError(
                "turn_with needs a left and a right point, and a point as the origin"
            )

    @property
    def window(self) -> float:
        """The smoother's span (s)."""
        return USUAL_WINDOW if self.smoothing_window == AUTO_WINDOW else self.smoothing_window

    @property
    def up_is_known(self) -> bool:
        """Where nothing tells, `for_input` takes +z for drawing, and leaves `forward` empty."""
        return self.up != AUTO and (self.up, self.forward) != ("+z", "")

    @property
    def origin_point(self) -> str:
        return "" if self.origin == FIXED_FRAME else self.origin

    def for_input(self, raw: Sample | Trajectory) -> "Preprocessing":
        """These settings with points, channels and directions spelled out, from `raw`."""
        up, forward = find_up(raw) if self.up == AUTO else self.up, self.forward
        if forward == AUTO:
            forward = find_forward(raw, up) if up else ""
        spelled = replace(self, points=self._points_of(raw), channels=self._channels_of(raw))
        spelled = replace(spelled, up=up or "+z", forward=forward, smoothing_window=self.window)
        spelled = replace(spelled, turn_with=self._turning)
        point_columns(raw.names, spelled.used_points)
        if missing := [name for name in spelled.channels if name not in raw.channel_names]:
            known = ", ".join(raw.channel_names) or "none"
            raise TrajsigError(f"no channel named {', '.join(missing)}; the input has {known}")
        return spelled

    def for_learning(self, raw: Trajectory) -> "Preprocessing":
        """`for_input`, for a model or a reference: a whole body is taken relative to its hips."""
        body = has_body(raw.names) and (not self.points or self.landmarks == "body")
        return (replace(self, origin=HIP) if body and not self.origin else self).for_input(raw)

    @property
    def used_points(self) -> tuple[str, ...]:
        """The chosen points and their origin, and those that they turn with."""
        return tuple(dict.fromkeys(filter(None, (*self.points, self.origin_point, *self._turning))))

    def used(self, raw: Trajectory) -> Trajectory:
        """A recording as it was given, less what these spelled-out settings never look at."""
        return self._as_given._chosen(raw, raw.positions)

    @cached_property
    def _as_given(self) -> "Preprocessing":
        return replace(self, points=self.used_points, origin="", zero_is_lost=False, turn_with=())

    def choose(self, raw: Raw) -> Raw:
        """The chosen points relative to the origin, and channels, with their gaps and noise.

        One that `raw` does not name is missing, so long as it names another. So is a point
        that jumps to zero or freezes, as far as a whole trajectory shows; for samples see `stream`.
        """
        if isinstance(raw, Sample):
            return self._chosen(raw, raw.positions)
        return self._chosen(raw, with_losses_marked(raw.times, raw.positions))

    def stream(self) -> Callable[[Sample], Sample]:
        """`choose` for the samples of one stream, which also knows a jump to zero."""
        zeros = ZeroJumps()
        return lambda sample: self._chosen(sample, zeros.step(sample.positions))

    def _chosen(self, raw: Raw, positions: Floats) -> Raw:
        points, channels = self._points_of(raw), self._channels_of(raw)
        columns = _point_places(raw.names, points, self.origin_point)
        if self.zero_is_lost:
            positions = np.where((positions == 0).all(axis=-1, keepdims=True), np.nan, positions)
        chosen = _taken(positions, columns, -2)
        if self.origin_point:
            with np.errstate(invalid="ignore"):
                chosen = chosen - positions[..., raw.names.index(self.origin), None, :]
        orientations = _taken(raw.orientations, columns, -2) if self.use_orientations else None
        if self._turning and self.forward in AXES and self.up in AXES:
            sides = _taken(positions, _places(raw.names, self.turn_with), -2)
            chosen, orientations = _faced(chosen, orientations, sides, self.up, self.forward)
        time: Any = raw.stamp if isinstance(raw, Sample) else raw.times
        values = raw.channels if channels else None
        if channels and values is None:
            values = np.empty((*np.shape(time), 0))
        return type(raw)(
            time,
            chosen,
            points,
            orientations,
            raw.frame,
            _taken(raw.confidences, columns, -1),
            _taken(values, _places(raw.channel_names, channels), -1),
            channels,
        )

    def apply(self, raw: Trajectory) -> Trajectory:
        """Choose, clean and smooth. The result has rising times and finite positions."""
        if len(raw) == 0:
            raise TrajsigError("the trajectory is empty")
        return self.cleaned(self.choose(raw))

    def cleaned(self, chosen: Trajectory) -> Trajectory:
        """Clean and smooth what is already chosen."""
        return smooth_trajectory(clean(chosen), self.smoothing, self.window)

    @property
    def _turning(self) -> tuple[str, ...]:
        return () if self.turn_with == (AUTO,) else self.turn_with

    def _points_of(self, raw: Sample | Trajectory) -> tuple[str, ...]:
        points = self.points or tuple(name for name in raw.names if name != self.origin_point)
        if not points and not raw.channel_names:
            raise TrajsigError(f"the input has no point besides the origin {self.origin!r}")
        return points

    def _channels_of(self, raw: Sample | Trajectory) -> tuple[str, ...]:
        return raw.channel_names if self.channels == ALL_CHANNELS else self.channels


def _faced(
    positions: Floats, orientations: Floats | None, sides: Floats, up: str, forward: str
) -> tuple[Floats, Floats | None]:
    """Turned about `up` until the person faces `forward`; as they are where a side is lost."""
    vertical, ahead, left, crossing = _body_axes(up, forward)
    with np.errstate(invalid="ignore"):
        across = sides[..., 0, :] - sides[..., 1, :]
        angle = np.arctan2(across @ ahead, across @ left)
        angle = np.where(angle == angle, angle, 0.0)[..., None, None]
        sideways = positions @ crossing
        turned = positions + np.sin(angle) * sideways + (1 - np.cos(angle)) * (sideways @ crossing)
    if orientations is not None:
        product = np.block([[crossing, -vertical[:, None]], [vertical, 0]])
        orientations = np.cos(angle / 2) * orientations + np.sin(angle / 2) * orientations @ product
    return turned, orientations


@lru_cache(maxsize=32)
def _body_axes(up: str, forward: str) -> tuple[Floats, Floats, Floats, Floats]:
    """Up, forward, left, and the matrix by which a row vector is crossed with up."""
    vertical, ahead = axis_vector(up), axis_vector(forward)
    return vertical, ahead, np.cross(vertical, ahead), np.cross(vertical, np.eye(3))


@lru_cache(maxsize=32)
def _places(names: tuple[str, ...], wanted: tuple[str, ...]) -> tuple[Ints, bool]:
    """Where each wanted name is, and whether any is absent, which -1 marks."""
    places = [names.index(name) if name in names else -1 for name in wanted]
    return np.array(places, np.int64), -1 in places


@lru_cache(maxsize=32)
def _point_places(
    names: tuple[str, ...], points: tuple[str, ...], origin: str
) -> tuple[Ints, bool]:
    if set(points).isdisjoint(names) or (origin and origin not in names):
        columns = point_columns(names, (*points, origin) if origin else points)
        return np.array(columns[: len(points)], np.int64), False
    return _places(names, points)


def _taken(array: Floats | None, columns: tuple[Ints, bool], axis: int) -> Any:
    if array is None:
        return None
    places, any_absent = columns
    if any_absent:
        shape = list(array.shape)
        shape[axis] = 1
        array = np.concatenate([array, np.full(shape, np.nan)], axis)
    return array.take(places, axis)
