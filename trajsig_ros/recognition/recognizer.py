"""The stage that finds gestures in an endless stream of samples."""

import logging
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.activity import without_rest
from trajsig_ros.trajectory.history import History
from trajsig_ros.trajectory.stamps import StampOrder
from trajsig_ros.trajectory.types import Sample, Trajectory

HOP = 0.1
SETTLE = 0.25
OVERLAP = 0.4
BEGUN = 0.5
VERIFY = 0.0
OWN = 1.0
POOL = 1
EMA = 0.0
GAIN = 0.02


@dataclass(frozen=True)
class RecognizerSettings(Settings):
    sensitivity: float = setting(
        0.5, "Higher misses fewer gestures; lower gives fewer false alarms.", low=0.0, high=1.0
    )
    max_delay: float = setting(
        0.8, "A gesture that is not decided this long after its end (s) is dropped.", low=0.4, high=10.0
    )


@dataclass(frozen=True)
class Gesture:
    """`stamp` is when it was decided."""

    label: str
    confidence: float
    start: float
    end: float
    stamp: float


@dataclass(frozen=True)
class Guess:
    """What the motion under way looks like so far."""

    label: str
    confidence: float
    stamp: float


@dataclass(frozen=True)
class _Candidate:
    index: int
    probability: float
    motion: Trajectory
    start: float
    end: float


class Recognizer:
    def __init__(self, model: GestureModel, settings: RecognizerSettings = RecognizerSettings()) -> None:  # noqa: B008
        self.model, self.settings = model, settings
        self.disabled: set[str] = set()
        self.guess: Guess | None = None
        self.order: StampOrder[Sample] = StampOrder()
        self._history = History(model.preprocessing, float(model.spotter.lengths[-1]))
        self._reset()

    def step(self, sample: Sample) -> list[Gesture]:
        restarted, samples = self.order.admit(sample.stamp, sample)
        if restarted:
            self._reset()
        gestures = []
        for admitted in samples:
            gestures += self.advance(admitted.stamp)
            if self._history.add(admitted) and admitted.stamp >= self._looked + HOP - 0.005:
                gestures += self._look()
        return gestures

    def advance(self, now: float) -> list[Gesture]:
        if now - self._history.last_seen <= self.model.preprocessing.max_gap or not self._history:
            return []
        return self._close(now)

    def finish(self) -> list[Gesture]:
        gestures = self._close(self._history.newest) if self._history else []
        self.order.start_over()
        self._reset()
        return gestures

    def warm_up(self) -> None:
        """Load or compile every loop now, so that the first gesture is not late."""
        points = self.model.preprocessing.points
        times = np.linspace(0, 2, 60)
        path = np.sin(times[:, None, None] * np.arange(1, 3 * len(points) + 1).reshape(-1, 3))
        motion = self.model.preprocessing.cleaned(Trajectory(times, path * (1 + self.model.spotter.min_reach), points))
        self.model.spotter.latest(motion.times, motion.positions)
        self.model.classify_clean(without_rest(motion))

    def _reset(self) -> None:
        self._history.clear()
        self._looked = self._claimed = -math.inf
        self._candidate: _Candidate | None = None
        self.guess = None
        self._evidence = 0

    def _close(self, now: float) -> list[Gesture]:
        gestures = self._look(now) if self._history.newest > self._looked else []
        gestures += self._decide(now)
        self._reset()
        return gestures

    def _look(self, now: float | None = None) -> list[Gesture]:
        motion = self._history.motion()
        end = self._looked = float(motion.times[-1])
        now = end if now is None else now
        count = len(self.model.labels)
        starts, chances = self.model.spotter.latest(motion.times, motion.positions)
        fresh = starts + OVERLAP * (end - starts) >= self._claimed
        starts, chances = starts[fresh], chances[fresh]
        self.guess = None
        gestures = []
        if len(starts):
            whole, begun = chances[:, :count], chances[:, count:-1]
            either = whole + begun
            window, index = divmod(int(either.argmax()), count)
            if either[window, index] > 0.3 and self.model.labels[index] not in self.disabled:
                self.guess = Guess(self.model.labels[index], float(either[window, index]), end)
            best = whole.argmax(axis=0)
            evidence = np.sort(whole, axis=0)[-POOL:].sum(axis=0) / POOL
            self._evidence = EMA * self._evidence + (1 - EMA) * evidence
            whole = np.zeros_like(whole)
            whole[best, np.arange(count)] = self._evidence
            window, index = divmod(int(whole.argmax()), count)
            if whole[window, index] >= self._threshold():
                gestures += self._propose(index, float(whole[window, index]), motion, float(starts[window]), now)
        old = self._candidate
        if old is not None and end - old.end >= SETTLE:
            covering = chances[starts <= old.start + OVERLAP * (old.end - old.start)]
            rivals = covering[:, :count] + covering[:, count:-1]
            rivals[:, old.index] = covering[:, count + old.index] * OWN
            last_call = end + 1.5 * HOP - old.end > self.settings.max_delay
            if rivals.max(initial=0) < (old.probability if last_call else BEGUN * old.probability):
                gestures += self._decide(now)
        return gestures

    def _propose(self, index, probability, stream, start, now):
        motion = without_rest(stream.take(slice(stream.times.searchsorted(start), None)))
        start, end = float(motion.times[0]), float((stream if self.model.acts_early else motion).times[-1])
        new, old = _Candidate(index, probability, motion, start, end), self._candidate
        gestures = []
        if old is not None and (new.start + OVERLAP * (end - new.start) >= old.end or now - old.end > self.settings.max_delay):
            gestures, old = self._decide(now), None
        if old is None or new.probability > old.probability + GAIN or (new.index != old.index and new.start <= old.start + OVERLAP * (old.end - old.start) and new.end - old.end > SETTLE and new.probability > 0.8 * old.probability):
            self._candidate = new
        return gestures

    def _threshold(self) -> float:
        threshold = self.model.spotter.threshold
        return 1 / (1 + (1 / threshold - 1) * math.exp(8 * (self.settings.sensitivity - 0.5)))

    def _decide(self, now: float) -> list[Gesture]:
        candidate, self._candidate = self._candidate, None
        if candidate is None or now - candidate.end > self.settings.max_delay:
            return []
        motion = candidate.motion
        label, confidence = self.model.labels[candidate.index], candidate.probability
        if VERIFY and not self.model.acts_early:
            verdict = self.model.classify_clean(motion, VERIFY)
            if not verdict.accepted:
                return []
            label = verdict.label
        self._claimed, self._evidence = candidate.end, 0
        if label in self.disabled:
            return []
        return [Gesture(label, confidence, float(motion.times[0]), float(motion.times[-1]), now)]


def replay(recognizer: Recognizer, samples: Iterable[Sample]) -> Iterator[Gesture]:
    """The events of a recording. Where it falls silent, time passes as by a node's timer."""
    patience = recognizer.model.preprocessing.max_gap + 1e-3
    previous = math.inf
    for sample in samples:
        if sample.stamp - previous > patience:
            yield from recognizer.advance(previous + patience)
        yield from recognizer.step(sample)
        previous = sample.stamp
    yield from recognizer.finish()
