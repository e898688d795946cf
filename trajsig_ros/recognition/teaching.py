"""Cutting the examples that a person shows out of the stream."""

from collections import deque
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.stamps import StampOrder
from trajsig_ros.trajectory.types import Sample, Trajectory

MAX_EXAMPLE_SECONDS = 15.0
BACKGROUND_SECONDS = 10.0
# An example begins and ends at most this long (s) from where the hand leaves its resting place.
MARGIN_SECONDS = 0.3


@dataclass(frozen=True)
class TeachingSettings(Settings):
    rest_radius: float = setting(
        0.03, "Teaching: a point that stays within this distance is still (m).", low=1e-4, high=10.0
    )
    rest_time: float = setting(
        0.6, "Teaching: holding still for this long ends an example (s).", low=0.1, high=10.0
    )
    return_time: float = setting(
        1.5,
        "Teaching: time after an example for moving back to the start, unrecorded (s).",
        low=0.0,
        high=60.0,
    )
    teach_timeout: float = setting(
        30.0, "Teaching: give up after this long without an example (s).", low=1.0, high=3600.0
    )


class Phase(IntEnum):
    WAIT = 0
    GO = 1
    RECORDING = 2


class ExampleRecorder:
    """A stage from samples to raw examples: each a motion between two rests.

    The way back to the start is a motion too, so after an example nothing is recorded until
    `return_time` has passed and the person is still. Background is recorded as it comes.
    """

    def __init__(
        self, settings: TeachingSettings, preprocessing: Preprocessing, background: bool = False
    ) -> None:
        self.phase = Phase.WAIT
        self._settings, self._preprocessing, self._background = settings, preprocessing, background
        self._order: StampOrder[Sample] = StampOrder()
        self._rows: deque[tuple[Sample, Floats]] = deque()
        self._recent: deque[Floats] = deque(maxlen=3)
        self._anchor: Floats = np.empty(0)
        self._still_since = self._moved_at = self._ready_at = -np.inf

    def step(self, sample: Sample, /) -> list[Trajectory]:
        restarted, samples = self._order.admit(sample.stamp, sample)
        if restarted:
            self._start_over(-np.inf)
        return [example for item in samples for example in self._take(item)]

    def advance(self, now: float, /) -> list[Trajectory]:
        """A hand that is lost for longer than `max_gap` has ended its motion."""
        if self._rows and now - self._rows[-1][0].stamp > max(self._preprocessing.max_gap, 0.25):
            return self.finish()
        return []

    def finish(self) -> list[Trajectory]:
        if self.phase == Phase.RECORDING:
            return self._end_example()
        self._start_over(self._ready_at)
        return []

    def _take(self, sample: Sample) -> list[Trajectory]:
        examples, now = self.advance(sample.stamp), sample.stamp
        chosen = self._preprocessing.chosen_positions(sample.names, sample.positions)
        if not np.isfinite(chosen).all():
            return examples
        if self._recent and chosen.shape != self._recent[0].shape:
            self._start_over(self._ready_at)
        self._recent.append(chosen)
        # The median of three hides a one-frame spike.
        place = np.median(self._recent, axis=0)
        self._rows.append((sample, place))
        moved = len(self._rows) == 1 or _distance(place, self._anchor) > self._settings.rest_radius
        if moved:
            self._anchor, self._still_since = place, now
        rested = now - self._still_since >= self._settings.rest_time

        if self._background:
            self.phase = Phase.RECORDING
            if now - self._rows[0][0].stamp >= BACKGROUND_SECONDS:
                examples += self._end_example()
        elif self.phase == Phase.RECORDING:
            if rested:
                examples += self._end_example()
            elif now - self._moved_at > MAX_EXAMPLE_SECONDS:
                self._start_over(now)
        elif self.phase == Phase.GO and moved:
            self.phase, self._moved_at = Phase.RECORDING, now
        else:
            if rested and now >= self._ready_at:
                self.phase = Phase.GO
            while len(self._rows) > 2 and self._rows[1][0].stamp < now - MARGIN_SECONDS:
                self._rows.popleft()
        return examples

    def _end_example(self) -> list[Trajectory]:
        whole = Trajectory.from_samples(sample for sample, _ in self._rows)
        places, radius = np.array([place for _, place in self._rows]), self._settings.rest_radius
        if not self._background and _distance(places, places[0]).max() < 2 * radius:
            # Only a sway: the person is still waiting to begin.
            self.phase, self._rows = Phase.GO, deque([self._rows[-1]])
            return []
        stopped = self._still_since
        self._start_over(float(whole.times[-1]) + self._settings.return_time)
        if self._background:
            return [whole] if len(whole) > 2 else []
        first = _last_at_rest(places, radius) - 1
        last = len(places) - 1 - _last_at_rest(places[::-1], radius)
        return [
            whole.take(slice(max(first, 0), last + 1)).between(-np.inf, stopped + MARGIN_SECONDS)
        ]

    def _start_over(self, ready_at: float) -> None:
        self.phase, self._ready_at = Phase.WAIT, ready_at
        self._rows.clear()
        self._recent.clear()


def _distance(places: Floats, place: Floats) -> Floats:
    """How far the farthest of the points is from where it was."""
    return np.asarray(np.linalg.norm(places - place, axis=-1).max(axis=-1))


def _last_at_rest(places: Floats, radius: float) -> int:
    """The last row that is close to the first, before the motion leaves for good."""
    distances = _distance(places, places[0])
    left = int(np.argmax(distances > radius))
    return int(np.flatnonzero(distances[: left + 1] <= radius / 5)[-1])
