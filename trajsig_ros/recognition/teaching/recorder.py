"""Cutting the examples that a person shows out of the stream."""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.cleaning import good_samples
from trajsig_ros.trajectory.cutting import RestCutter
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.rest import without_rest
from trajsig_ros.trajectory.stamps import StampOrder
from trajsig_ros.trajectory.types import Sample, Trajectory

MAX_EXAMPLE_SECONDS = 15.0
BACKGROUND_SECONDS = 10.0
# An example begins and ends at most this long (s) from where the hand leaves its resting place.
MARGIN_SECONDS = 0.3
# A pose is recorded once it has been still for this long (s).
HOLD_SECONDS = 1.0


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
    TRAINING = 3


class ExampleRecorder:
    """A stage from samples to raw examples: each a motion between two rests.

    The way back to the start is a motion too, so after an example nothing is recorded until
    `return_time` has passed and the person is still. Background is recorded as it comes.
    Of a `held` pose, the example is the rest that ends the motion or follows its coming into view.
    """

    def __init__(
        self,
        settings: TeachingSettings,
        preprocessing: Preprocessing,
        background: bool = False,
        held: bool = False,
    ) -> None:
        self.phase, self._held = Phase.WAIT, held
        # Whether nothing has been seen for a while, and whether the last pose is still held.
        self._away = self._posing = False
        self._seen = math.inf
        self._settings, self._preprocessing, self._background = settings, preprocessing, background
        self._order: StampOrder[Sample] = StampOrder()
        self._cutter: RestCutter | None = None
        self._origin: Floats = np.empty(0)
        self._start, self._reach, self._ready_at = math.inf, 0.0, -math.inf

    def step(self, sample: Sample, /) -> list[Trajectory]:
        restarted, samples = self._order.admit(sample.stamp, sample)
        if restarted:
            self._start_over(-math.inf)
            self._seen = math.inf
        return [example for item in samples for example in self._take(item)]

    def advance(self, now: float, /) -> list[Trajectory]:
        """A hand that is lost for longer than `max_gap` has ended its motion."""
        if now - self._seen <= max(self._preprocessing.max_gap, 0.25):
            return []
        self._away, self._posing = True, False
        return self.finish()

    def finish(self) -> list[Trajectory]:
        if self._cutter and self.phase == Phase.RECORDING and not self._held:
            return self._end_example(self._cutter)
        self._start_over(self._ready_at)
        return []

    def _take(self, sample: Sample) -> list[Trajectory]:
        examples, now, settings = self.advance(sample.stamp), sample.stamp, self._settings
        cutter = self._cutter or RestCutter(self._preprocessing, settings.rest_radius, sample)
        moved = cutter.step(sample)
        if not cutter.tracking:
            self._seen = min(self._seen, now)
            return examples
        appeared, self._away, self._seen, self._cutter = self._away, False, now, cutter
        holding = self._held and self.phase == Phase.RECORDING
        rested = now - cutter.moved >= max(settings.rest_time, HOLD_SECONDS * holding)
        self._posing &= not moved
        if self._held and appeared:
            self.phase, self._start, self._reach = Phase.RECORDING, now, math.inf
        elif self._background:
            self.phase, self._start = Phase.RECORDING, min(self._start, now)
            if now - self._start >= BACKGROUND_SECONDS:
                examples += self._end_example(cutter)
        elif self.phase == Phase.RECORDING:
            self._reach = max(self._reach, cutter.distance_from(self._origin))
            if rested:
                examples += self._end_example(cutter)
            elif now - self._start > MAX_EXAMPLE_SECONDS:
                self._start_over(now)
        elif self.phase == Phase.GO and moved:
            self.phase, self._origin, self._reach = Phase.RECORDING, cutter.mark(), 0.0
            self._start = now - MARGIN_SECONDS
        else:
            if rested and now >= self._ready_at and not self._posing:
                self.phase = Phase.GO
            cutter.history.forget(now - MARGIN_SECONDS)
        return examples

    def _end_example(self, cutter: RestCutter) -> list[Trajectory]:
        if not self._background and self._reach < 2 * self._settings.rest_radius:
            # Only a sway: the person is still waiting to begin.
            self.phase = Phase.GO
            return []
        start = cutter.moved + MARGIN_SECONDS / 2 if self._held else self._start
        example, self._posing = cutter.cut(start, cutter.seen), self._held
        self._start_over(cutter.seen + self._settings.return_time)
        if len(example) < 3:
            return []
        return [example if self._background or self._held else self._trimmed(example)]

    def _trimmed(self, example: Trajectory) -> Trajectory:
        chosen = self._preprocessing.choose(example)
        good = good_samples(chosen.times, chosen.positions)
        seen = [name for name, rows in zip(chosen.names, good.T, strict=True) if rows.any()]
        start, end = without_rest(self._preprocessing.cleaned(chosen.select(seen))).times[[0, -1]]
        return example.between(start - MARGIN_SECONDS / 2, end + MARGIN_SECONDS / 2)

    def _start_over(self, ready_at: float) -> None:
        self.phase, self._ready_at = Phase.WAIT, ready_at
        self._cutter, self._start = None, math.inf
