"""A recording taken apart into its path and its timing, with what interrupted it.

The path is a row of frames an equal distance apart, so comparing two paths does not depend on
speed or sample rate. The timing is when each frame was passed.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trajsig_ros.arrays import Bools, Floats
from trajsig_ros.errors import TrajsigError
from trajsig_ros.trajectory.cleaning import good_samples, rising
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.resampling import arc_length, interpolate, resample, strides
from trajsig_ros.trajectory.rest import still_spans
from trajsig_ros.trajectory.types import MAX_CHOSEN_POINTS, Trajectory

MAX_SECONDS = 3600.0
# Samples times points.
MAX_POSITIONS = 4_000_000
MAX_FRAMES = 8000
MIN_FRAMES = 8
FRAMES_PER_SIZE = 60
# Anything smaller (m), or smaller than so many times the noise, is not a motion.
MIN_SIZE = 0.002
MIN_SIZE_IN_NOISE = 14.0
# A shorter drop-out (s), or one of fewer samples, hides nothing worth telling.
MIN_LOSS = 0.15
MIN_LOSS_SAMPLES = 3.5
MAX_INTERVAL = 0.25
# A step this many times as fast as those around it is a jump.
JUMP_RATIO = 5.0
# A recording that starts or ends at this share of its usual speed does so in full motion.
CUT_SPEED = 0.42


@dataclass(frozen=True, eq=False)
class Motion:
    """`samples` is the preprocessed recording, with its `noise` and `size` in metres.

    `lost` and `jumps` are spans: (count, 2) arrays of start and end times.
    """

    samples: Trajectory
    noise: float
    size: float
    lost: Floats
    jumps: Floats

    @classmethod
    def of(cls, raw: Trajectory, preprocessing: Preprocessing) -> "Motion":
        if len(raw) == 0:
            raise TrajsigError("it is empty")
        chosen = preprocessing.choose(raw)
        if not chosen.names:
            raise TrajsigError("it has no points")
        _check_limit("points", len(chosen.names), MAX_CHOSEN_POINTS)
        _check_limit("positions", len(chosen) * len(chosen.names), MAX_POSITIONS)
        samples = preprocessing.apply(raw)
        _check_limit("seconds", samples.duration, MAX_SECONDS)
        chosen = chosen.take(rising(chosen.times))
        seen = good_samples(chosen.times, chosen.positions).all(axis=1)
        times, values = chosen.times[seen], side_by_side(chosen.positions)[seen]
        if len(times) < 3:
            raise TrajsigError(f"it is all but empty: only {len(times)} samples are tracked")
        interval = float(np.median(np.diff(samples.times)))
        noise = _noise(values, side_by_side(samples.positions)[seen])
        size = extent(samples.positions)
        if size < max(MIN_SIZE, MIN_SIZE_IN_NOISE * noise):
            raise TrajsigError(f"it is motionless: it stays within {size * 1000:.1f} mm")
        edges = np.concatenate([samples.times[:1], times, samples.times[-1:]])
        gaps = np.column_stack([edges[:-1], edges[1:]])
        # The rate may change, so a gap is measured against the intervals on either side too.
        intervals = np.pad(np.diff(samples.times), 2)
        rows = np.searchsorted(samples.times, edges) + 1
        beside = np.maximum(intervals[rows[:-1]], intervals[rows[1:] + 1]).clip(0, MAX_INTERVAL)
        long = np.diff(edges) > np.maximum(
            MIN_LOSS, MIN_LOSS_SAMPLES * np.maximum(beside, interval)
        )
        jumps, frozen = _jumps(times, values, size / 25, MIN_LOSS_SAMPLES * interval)
        # Smoothing spreads the jump that ends a frozen run.
        frozen += np.array([0, preprocessing.smoothing_window / 2])
        lost = np.concatenate([gaps[long], frozen])
        return cls(
            samples,
            noise,
            size,
            np.maximum.accumulate(lost[np.argsort(lost[:, 0])].ravel()).reshape(-1, 2),
            jumps,
        )

    @property
    def step(self) -> float:
        """The distance between frames that resolves this motion."""
        return self.size / FRAMES_PER_SIZE

    @cached_property
    def end_speeds(self) -> Floats:
        """The speed at the start and at the end of the recording, as shares of its usual speed."""
        times, values = self.samples.times, side_by_side(self.samples.positions)
        window = min(0.15, self.samples.duration / 15)
        ends = interpolate(times, values, times[[0, 0, -1, -1]] + [0, window, -window, 0])
        moved = np.linalg.norm(ends[1::2] - ends[::2], axis=1) - 3 * self.noise
        passed, _ = strides(times, values, self.size / 10)
        return np.asarray(moved.clip(0) / window * np.median(np.diff(passed)) / (self.size / 10))

    def frames(self, step: float, end_speeds: Floats | float = np.inf) -> "Frames":
        """Frames about `step` apart, without the rests before and after the motion.

        An end of the recording that is much faster than the usual `end_speeds` cuts the motion.
        """
        times, values = self.samples.times, side_by_side(self.samples.positions)
        # Strides well above the noise leave out the distance that jitter would add.
        stride = min(max(step, 5 * self.noise), self.size / 4)
        stride = max(stride, arc_length(values)[-1] / (16 * MAX_FRAMES))
        passed, path = strides(times, values, stride)
        travel = arc_length(path)
        count = int(np.clip(round(travel[-1] / step) + 1, MIN_FRAMES, MAX_FRAMES))
        passed = resample(travel, passed, count)
        tracked = ~within(self.lost, passed)
        # Where tracking is lost before the motion ends, the last frame stands for all the rest.
        ends = overlap(self.lost, passed[[0, -1]] - MIN_LOSS, passed[[0, -1]] + MIN_LOSS) > 0
        tracked[[0, -1]] &= ~ends
        cut = (self.end_speeds > CUT_SPEED + 1.5 * end_speeds) & ~ends
        return Frames(passed, resample(travel, path, count), tracked, (bool(cut[0]), bool(cut[1])))

    @property
    def still_radius(self) -> float:
        return max(self.step / 5, 4 * self.noise)

    def stops(self, start: float, end: float) -> Floats:
        """Spans between `start` and `end` in which all stays within `still_radius`."""
        spans = still_spans(
            self.samples.times, side_by_side(self.samples.positions), self.still_radius, MIN_LOSS
        )
        inside = (spans[:, 0] > start) & (spans[:, 1] < end)
        return spans[inside & (overlap(self.lost, *spans.T) < 0.5 * np.diff(spans)[:, 0])]


@dataclass(frozen=True, eq=False)
class Frames:
    """`path` is (frames, 3 x points): all points are one curve in their joint space.

    `cut` says whether the recording starts, and whether it ends, in the middle of the motion.
    """

    times: Floats
    path: Floats
    tracked: Bools
    cut: tuple[bool, bool] = (False, False)

    def __len__(self) -> int:
        return len(self.times)


def side_by_side(positions: Floats) -> Floats:
    return positions.reshape(len(positions), -1)


def extent(positions: Floats) -> float:
    """About the greatest distance between two places of a motion, however it is turned."""
    values = side_by_side(positions)
    end = values[np.linalg.norm(values - values[0], axis=1).argmax()]
    return float(np.linalg.norm(values - end, axis=1).max())


def within(spans: Floats, times: Floats) -> Bools:
    """Which of `times` lie strictly inside one of the sorted, separate `spans`."""
    return np.searchsorted(spans[:, 0], times) > np.searchsorted(spans[:, 1], times, "right")


def overlap(spans: Floats, start: Floats | float, end: Floats | float) -> Floats:
    """Seconds from each `start` to its `end` that the sorted, separate `spans` cover."""
    if len(spans) == 0:
        return np.zeros_like(start, float)
    lengths = np.diff(spans)[:, 0]
    covered = np.column_stack([lengths.cumsum() - lengths, lengths.cumsum()]).ravel()
    return np.asarray(
        np.interp(end, spans.ravel(), covered) - np.interp(start, spans.ravel(), covered)
    )


def _check_limit(what: str, amount: float, limit: float) -> None:
    if amount > limit:
        raise TrajsigError(f"it has {amount:.0f} {what}, over the limit of {limit:.0f}")


def _noise(raw: Floats, smooth: Floats) -> float:
    """RMS jitter that smoothing leaves. Fourth differences are blind to the motion itself."""
    if len(raw) < 10:
        return 0.0
    roughness = np.median(np.abs(np.diff(raw, 4, axis=0)), axis=0) / (0.6745 * np.sqrt(70))
    steps = np.median(np.abs(np.diff(smooth, 2, axis=0)), axis=0) / 0.6745
    # An average of n samples divides white noise by sqrt(n), and its second differences by n.
    return float(np.linalg.norm(np.minimum(roughness, np.sqrt(roughness * steps))))


def _jumps(times: Floats, values: Floats, least: float, longest: float) -> tuple[Floats, Floats]:
    """Single steps far faster than their neighbours; and, where a jump ends a run of identical
    values, that run: a tracker that repeats its last position has lost the target."""
    steps, intervals = np.linalg.norm(np.diff(values, axis=0), axis=1), np.diff(times)
    speeds = np.pad(steps / intervals, 3)
    rows = np.flatnonzero((steps > least) & (intervals < longest))
    around = np.sort(speeds[rows[:, None] + np.array([0, 1, 2, 4, 5, 6])], axis=1)[:, -2]
    rows = rows[speeds[rows + 3] > JUMP_RATIO * around]
    changes = np.concatenate([[-1], np.flatnonzero(steps > 0)])
    since = times[changes[np.searchsorted(changes, rows) - 1] + 1]
    frozen = (times[rows] - since > max(MIN_LOSS, longest)) & (since > times[0])
    jumps = np.column_stack([times[rows], times[rows + 1]])
    return jumps[~frozen], np.column_stack([since, jumps[:, 1]])[frozen]
