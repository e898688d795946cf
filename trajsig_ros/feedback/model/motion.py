"""A recording taken apart into its path and its timing, with what interrupted it.

The path is a row of frames, so comparing two paths does not depend on speed or sample rate. The
timing is when each frame was passed.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trajsig_ros.arrays import Bools, Floats, Ints
from trajsig_ros.compiled import compiled
from trajsig_ros.errors import TrajsigError
from trajsig_ros.feedback.model.geometry import extent, length, middle, norm, norms, overlap
from trajsig_ros.feedback.model.space import Space, gripper_columns
from trajsig_ros.trajectory.cleaning import clean, good_samples, rising
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.resampling import arc_length, interpolate, resample, strides
from trajsig_ros.trajectory.rest import part_values, still_spans
from trajsig_ros.trajectory.smoothing import smooth_trajectory
from trajsig_ros.trajectory.types import MAX_CHOSEN_POINTS, Trajectory

MAX_SECONDS = 3600.0
# Samples times points and channels.
MAX_POSITIONS = 4_000_000
MIN_FRAMES, MAX_FRAMES = 12, 8000
FRAMES_PER_SIZE = 60
# Standing still counts as moving at this share of the mean speed, so that a wait has frames too.
WAITING_SPEED = 0.25
# Anything smaller (m), or smaller than so many times the noise, is not a motion.
MIN_SIZE, MIN_SIZE_IN_NOISE = 0.002, 14.0
# A shorter drop-out (s), or one of fewer samples, hides nothing worth telling.
MIN_LOSS, MIN_LOSS_SAMPLES = 0.15, 3.5
# A step this many times as fast as those around it is a jump.
JUMP_RATIO = 5.0
# Fourth differences over these lags (s) pass 3 to 14 Hz, which is tremor.
TREMOR_LAGS = (0.05, 0.1)
# Slowing to this share of the speed before and after is a stop.
STOP_SHARE = 0.4


@dataclass(frozen=True, eq=False)
class Frames:
    """Rows of a `Space`, evenly spaced along the motion, and when each was passed."""

    times: Floats
    path: Floats
    tracked: Bools

    def __len__(self) -> int:
        return len(self.times)


@dataclass(frozen=True, eq=False)
class Motion:
    """`places` are the smoothed samples as rows of the `space`, and `rough` their lead columns
    before `smoothing` over so many seconds. `seen` says which samples were tracked, and `known`
    which columns exist."""

    space: Space
    times: Floats
    places: Floats
    rough: Floats
    seen: Bools
    known: Bools
    smoothing: float

    @classmethod
    def of(cls, raw: Trajectory, preprocessing: Preprocessing, space: Space) -> "Motion":
        chosen, rough, smooth = prepared(raw, preprocessing)
        places = space.places(part_values(smooth))
        known = np.isfinite(places[0])
        if space.points:
            seen = good_samples(chosen.times, chosen.positions).all(axis=1)
        else:
            seen = np.isfinite(part_values(chosen)[:, known, 0]).all(axis=1) & known.any()
        if seen.sum() < 3:
            raise TrajsigError(f"it is all but empty: only {seen.sum()} samples are tracked")
        places[:, ~known] = 0
        lead = np.where(known, space.places(part_values(rough)), 0)[:, space.lead].copy()
        window = preprocessing.smoothing_window
        motion = cls(space, smooth.times, places, lead, np.asarray(seen), known, window)
        if motion.size < max(MIN_SIZE, MIN_SIZE_IN_NOISE * motion.noise):
            raise TrajsigError(f"it is motionless: it stays within {motion.size * 1000:.1f} mm")
        return motion

    @cached_property
    def size(self) -> float:
        return size_of(self.places, self.space)

    @cached_property
    def interval(self) -> float:
        return float(middle(np.diff(self.times)))

    @cached_property
    def noise(self) -> float:
        """RMS jitter (m) that smoothing leaves. Fourth differences are blind to the motion."""
        if self.seen.sum() < 10:
            return 0.0
        rough, smooth = self.rough[self.seen], self.places[self.seen, self.space.lead]
        roughness = middle(np.abs(np.diff(rough, 4, axis=0))) / (0.6745 * np.sqrt(70))
        steps = middle(np.abs(np.diff(smooth, 2, axis=0))) / 0.6745
        # An average of n samples divides white noise by sqrt(n), and its second differences by n.
        return float(np.linalg.norm(np.minimum(roughness, np.sqrt(roughness * steps))))

    @cached_property
    def lost(self) -> Floats:
        """(count, 2): the start and end times of the spans without tracking."""
        edges = np.concatenate([self.times[:1], self.times[self.seen], self.times[-1:]])
        gaps = np.flatnonzero(np.diff(edges) > max(MIN_LOSS, MIN_LOSS_SAMPLES * self.interval))
        # The rate may change, so a gap is measured against the intervals on either side too.
        intervals = np.concatenate([[0], np.diff(self.times).clip(0, 0.25), [0]])
        spans = edges[gaps[:, None] + np.arange(2)]
        beside = intervals[np.searchsorted(self.times, spans) + np.arange(2)].max(axis=1)
        return np.asarray(spans[spans[:, 1] - spans[:, 0] > MIN_LOSS_SAMPLES * beside])

    @cached_property
    def jumps(self) -> Floats:
        """The spans of single steps that are far faster than their neighbours."""
        steps, intervals = np.diff(arc_length(self.rough)), np.diff(self.times)
        rows = np.flatnonzero(
            (steps > self.size / 25) & (intervals < MIN_LOSS_SAMPLES * self.interval)
        )
        speeds = np.concatenate([np.zeros(3), steps / intervals, np.zeros(3)])
        around = np.sort(speeds[rows[:, None] + np.array([0, 1, 2, 4, 5, 6])], axis=1)[:, -2]
        return self.times[rows[speeds[rows + 3] > JUMP_RATIO * around][:, None] + [0, 1]]

    @cached_property
    def halts(self) -> Floats:
        """The spans in which all stays in one place, other than the rests at either end."""
        radius = max(self.size / FRAMES_PER_SIZE / 4, 4 * self.noise)
        spans = still_spans(self.times, self.places, radius, MIN_LOSS)
        start, end = self._strides[0][[0, -1]]
        inside = (spans[:, 0] > start) & (spans[:, 1] < end)
        return spans[inside & (overlap(self.lost, *spans.T) < 0.5 * np.diff(spans)[:, 0])]

    @cached_property
    def end_speeds(self) -> Floats:
        """The speeds at the start and the end of the recording, as shares of a brisk one."""
        window = min(0.15, float(np.ptp(self.times)) / 15)
        edges = self.times[[0, 0, -1, -1]] + window * np.array([0, 1, -1, 0])
        ends = interpolate(self.times, self.places, edges)
        moved = np.linalg.norm(ends[1::2] - ends[::2], axis=1) - 3 * self.noise
        passed, path = self._strides
        usual = length(path) / (len(path) - 1) / (middle(np.diff(passed), 0.3) + 1e-9)
        return np.asarray(moved.clip(0) / window / usual)

    @cached_property
    def tremor(self) -> tuple[float, float, float]:
        """The RMS metres of lasting tremor, beyond what white noise explains, and its span."""
        start, end = self._strides[0][[0, -1]]
        count = min(int((end - start) / self.interval), 4 * len(self.times))
        times = np.linspace(start, end, count + 1)
        places, worst = interpolate(self.times, self.rough, times), (0.0, start, end)
        lags = {max(round(lag * count / (end - start)), 1) for lag in TREMOR_LAGS}
        if count < 8 * max(lags) + 8:
            return worst
        noise = middle(_quiver(places, 1))
        for lag in lags:
            power = _quiver(places, lag)
            # Medians over blocks of over a second are blind to a jolt or a sharp turn.
            width = min(round(1.5 * count / (end - start)) + 8, len(power))
            first = np.linspace(0, len(power) - width, 2 * len(power) // width).astype(int)
            levels = middle(power[first + np.arange(width)[:, None]]) - 3 * noise
            if levels.max() > worst[0] ** 2:
                loud = first[levels > levels.max() / 4] + 2 * lag
                worst = np.sqrt(levels.max()), times[loud[0]], times[loud[-1] + width - 1]
        return worst

    @cached_property
    def stops(self) -> Floats:
        """When it all but stopped, and then went on."""
        start, end = self._strides[0][[0, -1]]
        tick = min(max((end - start) / 100, 0.05), 0.1)
        times = np.linspace(start, end, int((end - start) / tick) + 3)
        speeds = np.diff(arc_length(interpolate(self.times, self.places, times))) / tick
        speeds = np.maximum(speeds, max(0.15 * self._speed, 3 * self.noise / tick))
        return times[_dips(speeds)]

    def channel_setting_off(self, time: float) -> int | None:
        """The gripper, or channel beside points, that changes more than all else around a time."""
        space, columns = self.space, np.arange(len(self.space.gains))
        grips = gripper_columns(space.channels, len(columns))
        riding = columns >= space.pose.stop if space.points else grips
        rows = interpolate(self.times, self.places, time + np.array([-MIN_LOSS, MIN_LOSS]))
        changes = np.abs(rows[1] - rows[0])
        if (changes * riding).max() <= norm(changes * ~riding):
            return None
        return int((changes * riding).argmax()) - int(space.axes.stop)

    def frames(self, finest: float = np.inf) -> Frames:
        """Without the rests before and after the motion, and at most `finest` metres apart."""
        (passed, path), pose = self._strides, self.space.pose
        travel = arc_length(np.column_stack([path[:, pose], WAITING_SPEED * self._speed * passed]))
        step = min(self.size / FRAMES_PER_SIZE, finest)
        count = min(max(round(travel[-1] / step) + 1, MIN_FRAMES), MAX_FRAMES)
        passed, path = resample(travel, passed, count), resample(travel, path, count)
        if pose.stop < path.shape[1]:
            riding = interpolate(self.times, self.places, passed[1:-1])
            path[1:-1, pose.stop :] = riding[:, pose.stop :]
        # Where tracking is lost before the motion ends, the last frame stands for all the rest.
        margins = np.full(count, 1e-6)
        margins[[0, -1]] = MIN_LOSS
        return Frames(passed, path, overlap(self.lost, passed - margins, passed + margins) == 0)

    @cached_property
    def _strides(self) -> tuple[Floats, Floats]:
        """Strides well above the noise leave out the distance that jitter would add."""
        stride = min(max(self.size / FRAMES_PER_SIZE, 5 * self.noise), self.size / 4)
        stride = max(stride, arc_length(self.places)[-1] / (16 * MAX_FRAMES))
        return strides(self.times, self.places, stride)

    @cached_property
    def _speed(self) -> float:
        passed, path = self._strides
        return length(path) / float(passed[-1] - passed[0] + 1e-9)


def prepared(
    raw: Trajectory, preprocessing: Preprocessing
) -> tuple[Trajectory, Trajectory, Trajectory]:
    """What is chosen of a recording: as it is, with its gaps bridged, and smoothed too."""
    if len(raw) == 0:
        raise TrajsigError("it is empty")
    chosen = preprocessing.choose(raw)
    parts = len(chosen.names) + len(chosen.channel_names)
    _check_limit("points", len(chosen.names), MAX_CHOSEN_POINTS)
    _check_limit("channels", len(chosen.channel_names), MAX_CHOSEN_POINTS)
    _check_limit("positions", len(chosen) * parts, MAX_POSITIONS)
    if not parts:
        raise TrajsigError("it has no points and no channels")
    chosen = chosen.take(rising(chosen.times))
    rough = clean(chosen)
    _check_limit("seconds", rough.duration, MAX_SECONDS)
    smooth = smooth_trajectory(rough, preprocessing.smoothing, preprocessing.smoothing_window)
    return chosen, rough, smooth


def size_of(places: Floats, space: Space) -> float:
    """That of the path, unless turning or a channel is most of the motion."""
    return max(extent(places[:, space.lead]), extent(places) / 2)


@compiled
def _dips(speeds: Floats) -> Ints:
    """The rows at which the speed is least, where that is a stop."""
    found, count = np.empty(len(speeds), np.int64), 0
    fastest, slowest, when = 0.0, np.inf, 0
    for row in range(len(speeds)):
        if slowest < STOP_SHARE * min(fastest, speeds[row]):
            found[count], count, fastest = when, count + 1, 0.0
        if speeds[row] > fastest or speeds[row] < slowest:
            fastest, slowest, when = max(fastest, speeds[row]), speeds[row], row
    return found[:count]


def _quiver(places: Floats, lag: int) -> Floats:
    """Squared fourth differences, which pass a swing with a period of two lags in full."""
    for _ in range(4):
        places = places[lag:] - places[:-lag]
    return (norms(places) / 16) ** 2


def _check_limit(what: str, amount: float, limit: float) -> None:
    if amount > limit:
        raise TrajsigError(f"it has {amount:.0f} {what}, over the limit of {limit:.0f}")
