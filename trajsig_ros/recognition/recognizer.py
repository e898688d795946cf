"""The stage that finds gestures in an endless stream of samples."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from trajsig_ros.arrays import Bools
from trajsig_ros.errors import TrajsigError
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.recognition.spotting.spotter import Decoder, Gesture, Guess, RecognizerSettings
from trajsig_ros.trajectory.cleaning import is_tracked, since_last_gap
from trajsig_ros.trajectory.history import History
from trajsig_ros.trajectory.rest import without_rest
from trajsig_ros.trajectory.stamps import StampOrder
from trajsig_ros.trajectory.types import Sample, Trajectory

__all__ = ["Gesture", "Guess", "Recognizer", "RecognizerSettings", "replay"]

logger = logging.getLogger(__name__)

# Seconds between looks: just under 0.1, so that a 30 Hz stream gets one every third sample.
HOP = 0.095
# Samples closer in time than this share of the spotter's span are skipped, which bounds the work.
FINEST_STEP = 1 / 2000
# A stream is too slow if, this many times in a row, a typical gesture would get fewer samples.
SLOW_RUN = 10
MIN_SAMPLES = 8


class Recognizer:
    """Takes raw samples and gives one `Gesture` for each gesture.

    `swept` collects the events that each sensitivity in `sweep` would give, at little extra cost.
    `lost` names the points that are away, and are taken to be at rest.
    """

    def __init__(
        self,
        model: GestureModel,
        settings: RecognizerSettings | None = None,
        sweep: Iterable[float] = (),
    ) -> None:
        if model.spotter is None:
            raise TrajsigError("this model only classifies; train it again, for streams")
        self.model, self._spotter = model, model.spotter
        self.lost: tuple[str, ...] = ()
        self.order: StampOrder[Sample] = StampOrder()
        self.swept: dict[float, list[Gesture]] = {level: [] for level in sweep}
        self._decoder = self._spotter.decoder(model, settings or RecognizerSettings())
        self._others = [
            self._spotter.decoder(model, replace(self.settings, sensitivity=s)) for s in self.swept
        ]
        self._history = History(self._spotter.span + 2 * HOP)
        self._slowest = min(
            self._spotter.typical_duration / MIN_SAMPLES, model.preprocessing.max_gap or math.inf
        )
        self._last_seen, self._reported = -math.inf, set[str]()
        self._looked, self._previous, self._slow_run = -math.inf, math.inf, 0
        self._frame = model.frame

    @property
    def guess(self) -> Guess | None:
        return self._decoder.guess

    @property
    def settings(self) -> RecognizerSettings:
        return self._decoder.settings

    @settings.setter
    def settings(self, settings: RecognizerSettings) -> None:
        self._decoder.settings = settings

    def step(self, sample: Sample) -> list[Gesture]:
        restarted, samples = self.order.admit(sample.stamp, sample)
        if restarted:
            self._close(sample.stamp, math.inf)
        gestures = []
        for admitted in samples:
            self._check(admitted)
            gestures += self.advance(admitted.stamp)
            if self._keep(admitted) and admitted.stamp >= self._looked + HOP:
                gestures += self._look()
        return gestures

    def advance(self, now: float) -> list[Gesture]:
        silent_for = now - self._last_seen
        if silent_for <= self.model.preprocessing.max_gap or not self._history:
            return []
        return self._close(now, silent_for)

    def finish(self) -> list[Gesture]:
        self.order.start_over()
        return self._close(self._last_seen, 0.0)

    def warm_up(self) -> None:
        """Load or compile every loop now, so that the first gesture is not late."""
        points, times = self.model.preprocessing.points, np.linspace(0, self._spotter.span, 60)
        path = np.sin(times[:, None, None] / times[-1] * np.arange(4, 7))
        positions = since_last_gap(times, path.repeat(len(points), axis=1), math.inf)
        motion = self.model.cleaned(
            Trajectory(times, positions * (1 + self.model.min_reach), points)
        )
        self._spotter.score(motion)
        self.model.assess(without_rest(motion), self.model.classifier)

    def _keep(self, sample: Sample) -> bool:
        chosen = self.model.preprocessing.choose(sample)
        if not is_tracked(chosen.positions).any():
            return False
        self._last_seen = sample.stamp
        if sample.stamp - self._history.newest < FINEST_STEP * self._spotter.span:
            return False
        self._history.add(chosen)
        return True

    def _look(self) -> list[Gesture]:
        chosen, self._looked = self._history.trajectory(), self._history.newest
        self.lost = ()
        if not is_tracked(chosen.positions).all():
            max_gap = self.model.preprocessing.max_gap
            positions = since_last_gap(chosen.times, chosen.positions, max_gap)
            chosen = replace(chosen, positions=positions)
            if chosen.duration > max_gap:
                self._note_lost(np.asarray(~is_tracked(positions).any(axis=0)))
        scores = self._spotter.score(self.model.cleaned(chosen))
        return self._ask(lambda decoder: decoder.step(scores))

    def _note_lost(self, away: Bools) -> None:
        self.lost = tuple(compress(self.model.preprocessing.points, away))
        if news := [name for name in self.lost if name not in self._reported]:
            self._reported.update(news)
            logger.warning("not tracked, and taken to be at rest: %s", ", ".join(news))

    def _close(self, now: float, silent_for: float) -> list[Gesture]:
        unseen = self._history.newest > self._looked and silent_for <= self.settings.max_delay
        gestures = [replace(gesture, stamp=now) for gesture in self._look()] if unseen else []
        gestures += self._ask(lambda decoder: decoder.close(now, silent_for))
        self._history.clear()
        self._looked = self._last_seen = -math.inf
        return gestures

    def _ask(self, question: Callable[[Decoder], list[Gesture]]) -> list[Gesture]:
        for decoder, found in zip(self._others, self.swept.values(), strict=True):
            found += question(decoder)
        return question(self._decoder)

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
