"""The descriptor stage: the smoothed motion, the signature and LRFb of a stream, sample by sample.

Each of them depends only on samples within a bounded reach. So the stage keeps a short buffer, runs
the offline functions over it, and gives out the rows that later samples can no longer change.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from trajsig_ros.arrays import Bools, Floats, Ints
from trajsig_ros.descriptors.derivatives import HISTORY_ROWS, LEAST_REACH, fit_locally
from trajsig_ros.descriptors.lrfb import LRFB_WIDTH, PAPER_WIDTH, lrfb
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.cleaning import bridged, good_samples, is_tracked
from trajsig_ros.trajectory.history import History
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.smoothing import smooth, smoother_reach
from trajsig_ros.trajectory.stamps import StampOrder
from trajsig_ros.trajectory.types import Sample

# A fast stream is worked on in batches this long (s).
BATCH_SECONDS = 0.03
# The wait for a slow source's next sample (s) is no gap, however short `max_gap` is.
SLOWEST_INTERVAL = 0.25


@dataclass(frozen=True)
class DescriptorSettings(Settings):
    horizon: float = setting(
        0.3,
        "How far the signature and LRFb look ahead and back (s). Longer is steadier but later.",
        low=0.0,
        high=2.0,
    )
    cell: float = setting(0.001, "Size of LRFb's grid cells (m).", low=1e-6, high=1.0)
    segment_width: float = setting(
        PAPER_WIDTH, "Width of LRFb's blurred segments (cells).", low=0.0, high=1000.0
    )
    view_invariant: bool = setting(False, "Give LRFb's velocity in the local frame.")


@dataclass(frozen=True, slots=True, eq=False)
class Description:
    """`signature` is (points, 4), `speed` (points,) and `lrfb` (points, 7); NaN if lost."""

    stamp: float
    names: tuple[str, ...]
    frame: str
    signature: Floats
    speed: Floats
    lrfb: Floats


class Describer:
    """A Stage whose results are smoothed Samples and, a little later, their Descriptions."""

    def __init__(
        self, settings: DescriptorSettings | None = None, preprocessing: Preprocessing | None = None
    ) -> None:
        self.settings = settings or DescriptorSettings()
        self.preprocessing = preprocessing or Preprocessing()
        self.order: StampOrder[Sample] = StampOrder()
        self._motion: _Motion | None = None
        self._choose = self.preprocessing.stream()

    @property
    def smoothing_lag(self) -> float:
        """Seconds of stream that a smoothed sample waits for, besides two to three samples."""
        return smoother_reach(self.preprocessing.smoothing, self.preprocessing.window)

    def warm_up(self) -> None:
        """Load or compile everything, so that the first real samples do not wait for it."""
        spare = Describer(self.settings, self.preprocessing)
        names = (*(self.preprocessing.points or ["point"]), self.preprocessing.origin)
        for count in range(3 * LEAST_REACH):
            spare.step(Sample(count * 1e-3, np.ones((len(names), 3)), names))
        spare.finish()

    def step(self, sample: Sample) -> list[Sample | Description]:
        restarted, admitted = self.order.admit(sample.stamp, sample)
        results = self._end() if restarted else []
        for one in admitted:
            chosen = self._choose(one)
            names, seen = chosen.names, is_tracked(chosen.positions)
            results += self.advance(one.stamp)
            if self._motion and not self._motion.takes(names, one.frame, seen):
                results += self._end()
            if not self._motion and seen.any():
                self._motion = _Motion(self, names, one.frame, seen)
            if self._motion:
                results += self._motion.add(chosen, seen)
        return results

    def advance(self, now: float) -> list[Sample | Description]:
        if self._motion and self._motion.is_over(now):
            return self._end()
        return []

    def finish(self) -> list[Sample | Description]:
        self.order = StampOrder()
        return self._end()

    def _end(self) -> list[Sample | Description]:
        motion, self._motion = self._motion, None
        return motion.results(ended=True) if motion else []


class _Motion:
    """A stretch of the stream in which the same points are tracked, with no long gap."""

    def __init__(self, stage: Describer, names: tuple[str, ...], frame: str, seen: Bools) -> None:
        self._settings, self._preprocessing = stage.settings, stage.preprocessing
        self._lag = stage.smoothing_lag
        self._names, self._frame, self._tracked = names, frame, seen
        self._history = History()
        self._last_seen = np.zeros(seen.sum())
        self._latest = self._worked = -math.inf
        # The first rows of the buffer that are not yet given out.
        self._smoothed = self._described = 0

    def is_over(self, now: float) -> bool:
        """Whether a point has been lost, or the stream silent, for too long."""
        latest, gap = self._latest, self._preprocessing.max_gap
        return latest - self._last_seen.min() > gap or now - latest > max(gap, SLOWEST_INTERVAL)

    def takes(self, names: tuple[str, ...], frame: str, seen: Bools) -> bool:
        return (names, frame) == (self._names, self._frame) and not (seen > self._tracked).any()

    def add(self, chosen: Sample, seen: Bools) -> list[Sample | Description]:
        self._history.add(chosen)
        self._latest = stamp = chosen.stamp
        self._last_seen[seen[self._tracked]] = stamp
        if stamp - self._worked < BATCH_SECONDS:
            return []
        self._worked = stamp
        return self.results(ended=False)

    def results(self, ended: bool) -> list[Sample | Description]:
        kept = self._history.trajectory()
        self._times = times = kept.times
        self._raw = np.ascontiguousarray(kept.positions[:, self._tracked])
        anchors = [] if ended else self._anchors()
        if not all(len(rows) for rows, _ in anchors):
            return []
        clean_rows = min((int(rows[-1]) + 1 for rows, _ in anchors), default=len(times))
        clean = bridged(times, self._raw)[:clean_rows]
        times, smooth_rows, described_rows = times[:clean_rows], clean_rows, clean_rows
        if not ended:
            smooth_rows = int(times.searchsorted(times[-1] - self._lag, "right"))
            within = times.searchsorted(times[max(smooth_rows, 1) - 1] - self._settings.horizon)
            described_rows = min(int(within), clean_rows - LEAST_REACH)
            described_rows *= clean_rows > 2 * LEAST_REACH
        preprocessing = self._preprocessing
        smoothed = smooth(times, clean, preprocessing.smoothing, preprocessing.window)
        due = slice(self._smoothed, smooth_rows)
        given = replace(kept.take(due), positions=self._among_all(due, smoothed[due]))
        results: list[Sample | Description] = [*given.samples()]
        self._smoothed = max(self._smoothed, smooth_rows)
        if described_rows > self._described:
            results += self._describe(times, clean, smoothed, described_rows)
        if not ended:
            self._forget(anchors)
        return results

    def _describe(
        self, times: Floats, clean: Floats, smoothed: Floats, stop: int
    ) -> list[Description]:
        settings, rows = self._settings, slice(self._described, stop)
        self._described = stop
        start = self._reached_from(rows.start - 1, settings.horizon)
        values = np.empty((stop - rows.start, clean.shape[1], 5 + LRFB_WIDTH))
        for point in range(clean.shape[1]):
            # The fit does its own smoothing, and must see the noise to allow for it.
            values[:, point, :5] = fit_locally(times, clean[:, point], None, settings.horizon, rows)
        values[..., 5:] = lrfb(
            times[start:],
            smoothed[start:],
            settings.view_invariant,
            settings.segment_width,
            settings.cell,
            settings.horizon,
            rows=slice(rows.start - start, stop - start),
        )
        return [
            Description(stamp, self._names, self._frame, one[:, :4], one[:, 4], one[:, 5:])
            for stamp, one in zip(times[rows].tolist(), self._among_all(rows, values), strict=True)
        ]

    def _among_all(self, rows: slice, values: Floats) -> Floats:
        """The tracked points' values among all points, NaN for those that are lost by then."""
        every = np.full((len(values), len(self._names), values.shape[2]), np.nan)
        lost = self._last_seen < self._times[rows, None]
        every[:, self._tracked] = np.where(lost[..., None], np.nan, values)
        return every

    def _anchors(self) -> list[tuple[Ints, Ints]]:
        """For each point, the rows that are good for certain, and those in which it is seen.

        A spike is told by the two sightings on each side of it.
        """
        anchors: list[tuple[Ints, Ints]] = []
        for good, tracked in zip(
            good_samples(self._times, self._raw).T, is_tracked(self._raw).T, strict=True
        ):
            seen = np.flatnonzero(tracked)
            judged = seen[: -2 if len(seen) >= 5 else 0]
            anchors.append((judged[good[judged]], seen))
        return anchors

    def _reached_from(self, row: int, seconds: float) -> int:
        """The last row that lies more than `seconds` before this one."""
        return max(int(self._times.searchsorted(self._times[max(row, 0)] - seconds)) - 1, 0)

    def _forget(self, anchors: list[tuple[Ints, Ints]]) -> None:
        needed = self._reached_from(self._described - 1, self._settings.horizon)
        needed = min(self._reached_from(needed, self._lag), self._described - HISTORY_ROWS)
        kept = needed
        for good, seen in anchors:
            anchor = good[max(int(good.searchsorted(needed, "right")) - 1, 0)]
            kept = min(kept, int(seen[max(int(seen.searchsorted(anchor)) - 2, 0)]))
        if kept > 0:
            self._history.forget(float(self._times[kept]))
            self._smoothed -= kept
            self._described -= kept
