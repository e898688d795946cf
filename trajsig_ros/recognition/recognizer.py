"""The stage that finds gestures in an endless stream of samples."""

import logging
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from trajsig_ros.arrays import Bools
from trajsig_ros.errors import TrajsigError
from trajsig_ros.recognition.mismatch import MismatchFinder
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.recognition.spotting.poses import PoseDecoder
from trajsig_ros.recognition.spotting.spotter import (
    Decoder,
    Gesture,
    Guess,
    RecognizerSettings,
    Rejection,
    Scorer,
)
from trajsig_ros.trajectory.cleaning import is_tracked, since_last_gap
from trajsig_ros.trajectory.history import History
from trajsig_ros.trajectory.losses import with_losses_marked
from trajsig_ros.trajectory.resampling import to_length
from trajsig_ros.trajectory.rest import reach, without_rest
from trajsig_ros.trajectory.stamps import StampOrder
from trajsig_ros.trajectory.types import Sample, Trajectory

__all__ = ["Gesture", "Guess", "Recognizer", "RecognizerSettings", "Rejection", "replay"]

logger = logging.getLogger(__name__)

# Seconds between looks: just under 0.1, so that a 30 Hz stream gets one every third sample.
HOP = 0.095
# Samples closer in time than this share of the spotter's span are skipped, which bounds the work.
FINEST_STEP = 1 / 2000
# A stream is too slow if, this many times in a row, a typical gesture would get fewer samples.
SLOW_RUN = 10
MIN_SAMPLES = 8
# Seconds of the past that poses alone need, for cleaning and smoothing.
POSE_SPAN = 1.0
KEPT_REJECTIONS = 100


class Recognizer:
    """Takes raw samples and gives one `Gesture` for each gesture, and for each pose that begins.

    `rejections` holds the latest candidates that were turned down, for the caller to take.
    `swept` collects the events that each sensitivity in `sweep` would give, at little extra cost.
    `lost` names the points that are away, and are taken to be at rest.
    """

    def __init__(
        self,
        model: GestureModel,
        settings: RecognizerSettings | None = None,
        sweep: Iterable[float] = (),
    ) -> None:
        if model.classifier and model.spotter is None:
            raise TrajsigError("this model only classifies; train it again, for streams")
        self.model, settings = model, settings or RecognizerSettings()
        settings.check_gap(model.preprocessing.max_gap)
        self.lost: tuple[str, ...] = ()
        self.order: StampOrder[Sample] = StampOrder()
        self.rejections: deque[Rejection] = deque(maxlen=KEPT_REJECTIONS)
        self.swept: dict[float, list[Gesture]] = {level: [] for level in sweep}
        self._decoders = self._decoders_for(settings)
        self._others = [self._decoders_for(replace(settings, sensitivity=s)) for s in self.swept]
        self._scorers, self._choose = self._new_scorers(), model.preprocessing.stream()
        self._span = model.spotter.span if model.spotter else POSE_SPAN
        self._history = History(self._span + 2 * HOP)
        self._slowest = min(
            model.spotter.typical_duration / MIN_SAMPLES if model.spotter else math.inf,
            model.preprocessing.max_gap or math.inf,
        )
        self._last_seen, self._reported = -math.inf, set[str]()
        self._looked, self._previous, self._slow_run = -math.inf, math.inf, 0
        self._frame, self._mismatch = model.frame, MismatchFinder(model)

    @property
    def guess(self) -> Guess | None:
        """What the motion under way looks like so far."""
        return self._decoders[0].opinion.guess

    @property
    def held(self) -> Guess | None:
        """The pose that is being held."""
        return self._decoders[-1].opinion.held

    @property
    def scores(self) -> dict[str, float]:
        """For each label, from 0 to 1, how like it the stream is now. See `threshold`."""
        known = {k: v for decoder in self._decoders for k, v in decoder.opinion.scores.items()}
        return {label: known.get(label, 0.0) for label in self.model.labels}

    @property
    def problems(self) -> dict[str, str]:
        """What is wrong with the input now, by kind."""
        lost = f"not tracked, and taken to be at rest: {', '.join(self.lost)}"
        problems = {"lost": lost if self.lost else "", "mismatch": self._mismatch.problem}
        return {kind: text for kind, text in problems.items() if text}

    @property
    def sees_person(self) -> bool:
        """Whether the newest sample has anything tracked that the model uses."""
        return self._last_seen >= self.order.newest > -math.inf

    @property
    def threshold(self) -> float:
        """The score that an event needs."""
        return self._decoders[0].opinion.threshold

    @property
    def settings(self) -> RecognizerSettings:
        return self._decoders[0].settings

    @settings.setter
    def settings(self, settings: RecognizerSettings) -> None:
        settings.check_gap(self.model.preprocessing.max_gap)
        for decoder in self._decoders:
            decoder.settings = settings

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
        model, times = self.model, np.linspace(0, self._span, 60)
        points, channels = model.preprocessing.points, model.preprocessing.channels
        waves = np.sin(times[:, None, None] / times[-1] * np.arange(4, 7)) * (1 + model.min_reach)
        positions = with_losses_marked(times, waves.repeat(len(points), axis=1))
        raw = Trajectory(
            times,
            since_last_gap(times, positions, math.inf),
            points,
            np.ones((len(times), len(points), 4)) / 2 if model.layout.oriented else None,
            channels=waves[:, 0, :1].repeat(len(channels), axis=1) if channels else None,
            channel_names=channels,
        )
        replace(model.preprocessing, origin="", turn_with=()).stream()(raw.sample(0))
        parts = model.cleaned(raw)
        for scorer in self._new_scorers():
            scorer.score(parts)
        MismatchFinder(model).step(parts, 0)
        if model.classifier:
            model.assess(gesture := without_rest(parts), model.classifier)
            reach(gesture)
            to_length(gesture.positions, len(gesture) + 1)

    def _new_scorers(self) -> list[Scorer]:
        spotter, poses = self.model.spotter, self.model.poses
        return [*([spotter.scorer()] if spotter else []), *([poses] if poses else [])]

    def _decoders_for(self, settings: RecognizerSettings) -> list[Decoder]:
        """One for each scorer."""
        spotter = self.model.spotter
        decoders = [spotter.decoder(self.model, settings)] if spotter else []
        return [*decoders, PoseDecoder(settings)] if self.model.poses else decoders

    def _keep(self, sample: Sample) -> bool:
        chosen = self._choose(sample)
        if chosen.names or chosen.channels is None:
            seen = is_tracked(chosen.positions).any()
        else:
            seen = np.isfinite(chosen.channels).any()
        if not seen:
            return False
        self._last_seen = sample.stamp
        if sample.stamp - self._history.newest < FINEST_STEP * max(self._span, 5.0):
            return False
        self._history.add(chosen)
        return True

    def _look(self) -> list[Gesture]:
        chosen, self._looked = self._history.trajectory(), self._history.newest
        self.lost, positions = (), with_losses_marked(chosen.times, chosen.positions)
        if not is_tracked(positions).all():
            max_gap = self.model.preprocessing.max_gap
            positions = since_last_gap(chosen.times, positions, max_gap)
            chosen = replace(chosen, positions=positions)
            away = np.asarray(~is_tracked(positions).any(axis=0))
            if away.all():
                return []
            if chosen.duration > max_gap:
                self._note_lost(away)
        parts = self.model.cleaned(chosen)
        scores = [scorer.score(parts) for scorer in self._scorers]
        events = self._ask(lambda decoder, scored: decoder.step(scored), scores)
        self._mismatch.step(parts, len(events))
        if (problem := self._mismatch.problem) and problem not in self._reported:
            self._reported.add(problem)
            logger.warning("%s", problem)
        return events

    def _note_lost(self, away: Bools) -> None:
        self.lost = tuple(compress(self.model.preprocessing.points, away))
        if news := [name for name in self.lost if name not in self._reported]:
            self._reported.update(news)
            logger.warning("not tracked, and taken to be at rest: %s", ", ".join(news))

    def _close(self, now: float, silent_for: float) -> list[Gesture]:
        unseen = self._history.newest > self._looked and silent_for <= self.settings.max_delay
        gestures = [replace(gesture, stamp=now) for gesture in self._look()] if unseen else []
        gestures += self._ask(lambda decoder, _: decoder.close(now, silent_for), self._scorers)
        self._scorers = self._new_scorers()
        self._history.clear()
        self._looked = self._last_seen = -math.inf
        return gestures

    def _ask(
        self, question: Callable[[Decoder, Any], list[Gesture]], scores: list[Any]
    ) -> list[Gesture]:
        events: list[Gesture] = []
        sets = zip([self._decoders, *self._others], [events, *self.swept.values()], strict=True)
        for decoders, found in sets:
            for decoder, scored in zip(decoders, scores, strict=True):
                found += question(decoder, scored)
        for decoder in self._decoders:
            self.rejections += decoder.opinion.rejections
        return events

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
