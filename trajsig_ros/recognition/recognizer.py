"""The stage that finds gestures in an endless stream of samples."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from trajsig_ros.recognition.arbiter import Arbiter, Gesture, Look, RecognizerSettings
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.trajectory.activity import without_rest
from trajsig_ros.trajectory.history import History
from trajsig_ros.trajectory.stamps import StampOrder
from trajsig_ros.trajectory.types import Sample, Trajectory

__all__ = ["Gesture", "Guess", "Recognizer", "RecognizerSettings", "replay"]

logger = logging.getLogger(__name__)

# Seconds between looks: just under 0.1, so that a 30 Hz stream gets one every third sample.
HOP = 0.095
MIN_GUESS = 0.3
# A stream is too slow if, this many times in a row, a typical gesture would get fewer samples.
SLOW_RUN = 10
MIN_SAMPLES = 8


@dataclass(frozen=True)
class Guess:
    """What the motion under way looks like so far."""

    label: str
    confidence: float
    stamp: float


class Recognizer:
    """Takes raw samples and gives one `Gesture` for each gesture.

    `swept` collects the events that each sensitivity in `sweep` would give, at little extra cost.
    """

    def __init__(
        self,
        model: GestureModel,
        settings: RecognizerSettings | None = None,
        sweep: Iterable[float] = (),
    ) -> None:
        self.model = model
        self.guess: Guess | None = None
        self.order: StampOrder[Sample] = StampOrder()
        self.swept: dict[float, list[Gesture]] = {level: [] for level in sweep}
        self._arbiter = Arbiter(model, settings or RecognizerSettings())
        self._others = [Arbiter(model, replace(self.settings, sensitivity=s)) for s in self.swept]
        self._history = History(model.preprocessing, float(model.spotter.lengths[-1]))
        self._slowest = min(
            model.spotter.typical_duration / MIN_SAMPLES, model.preprocessing.max_gap or math.inf
        )
        self._looked, self._previous, self._slow_run = -math.inf, math.inf, 0
        self._frame = model.frame

    @property
    def settings(self) -> RecognizerSettings:
        return self._arbiter.settings

    @settings.setter
    def settings(self, settings: RecognizerSettings) -> None:
        self._arbiter.settings = settings

    def step(self, sample: Sample) -> list[Gesture]:
        restarted, samples = self.order.admit(sample.stamp, sample)
        if restarted:
            self._close(sample.stamp, math.inf)
        gestures = []
        for admitted in samples:
            self._check(admitted)
            gestures += self.advance(admitted.stamp)
            if self._history.add(admitted) and admitted.stamp >= self._looked + HOP:
                gestures += self._look()
        return gestures

    def advance(self, now: float) -> list[Gesture]:
        silent_for = now - self._history.last_seen
        if silent_for <= self.model.preprocessing.max_gap or not self._history:
            return []
        return self._close(now, silent_for)

    def finish(self) -> list[Gesture]:
        self.order.start_over()
        return self._close(self._history.last_seen, 0.0)

    def warm_up(self) -> None:
        """Load or compile every loop now, so that the first gesture is not late."""
        preprocessing, spotter = self.model.preprocessing, self.model.spotter
        times = np.linspace(0, spotter.lengths[-1], 60)
        path = np.sin(times[:, None, None] / times[-1] * np.arange(4, 7)) * (1 + spotter.min_reach)
        path = path.repeat(len(preprocessing.points), axis=1)
        motion = preprocessing.cleaned(Trajectory(times, path, preprocessing.points))
        spotter.latest(motion.times, motion.positions)
        self.model.assess(without_rest(motion), self.model.early_judge or self.model.judge)

    def _look(self) -> list[Gesture]:
        stream, count = self._history.motion(), len(self.model.labels)
        self._looked = self._history.newest
        starts, chances = self.model.spotter.latest(stream.times, stream.positions)
        look = Look(stream, starts, chances[:, :count], chances[:, count:-1])
        gestures = self._ask(lambda arbiter: arbiter.consider(look))
        self.guess = self._guess(self._arbiter.unclaimed(look))
        return gestures

    def _guess(self, look: Look) -> Guess | None:
        chances = (look.whole + look.begun).max(axis=0, initial=0)
        index = int(chances.argmax())
        if chances[index] < MIN_GUESS or self.model.labels[index] in self.settings.disabled:
            return None
        return Guess(self.model.labels[index], min(float(chances[index]), 1.0), self._looked)

    def _close(self, now: float, silent_for: float) -> list[Gesture]:
        unseen = self._history.newest > self._looked and silent_for <= self.settings.max_delay
        gestures = [replace(gesture, stamp=now) for gesture in self._look()] if unseen else []
        gestures += self._ask(lambda arbiter: arbiter.close(now, silent_for))
        self._history.clear()
        self._looked, self.guess = -math.inf, None
        return gestures

    def _ask(self, question: Callable[[Arbiter], list[Gesture]]) -> list[Gesture]:
        for arbiter, found in zip(self._others, self.swept.values(), strict=True):
            found += question(arbiter)
        return question(self._arbiter)

    def _check(self, sample: Sample) -> None:
        """Say when the stream is not like the one that the model was trained on."""
        interval, self._previous = sample.stamp - self._previous, sample.stamp
        if self._slow_run < SLOW_RUN:
            self._slow_run = self._slow_run + 1 if interval > self._slowest else 0
            if self._slow_run == SLOW_RUN:
                logger.warning(
                    "%.1f samples a second is too slow for these gestures; they need %.0f or more",
                    1 / interval,
                    math.ceil(1 / self._slowest),
                )
        if sample.frame != self._frame and sample.frame and self._frame:
            if not self.model.descriptor.view_invariant:
                logger.warning(
                    "the points are in frame %r, but the model was trained in %r; if their axes "
                    "differ, set fixed_frame or train with --view-invariant",
                    sample.frame,
                    self._frame,
                )
            self._frame = ""


def replay(recognizer: Recognizer, samples: Iterable[Sample]) -> Iterator[Gesture]:
    """The events of a recording. Where it falls silent, time passes as by a node's timer."""
    patience = recognizer.model.preprocessing.max_gap + 1e-3
    for sample in samples:
        if sample.stamp > (timeout := recognizer.order.newest + patience):
            yield from recognizer.advance(timeout)
        yield from recognizer.step(sample)
    yield from recognizer.finish()
