"""For format 1 models: from the scores of windows to one event a gesture."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.recognition.spotting.spotter import Gesture, Guess, Opinion, RecognizerSettings
from trajsig_ros.trajectory.rest import without_rest
from trajsig_ros.trajectory.types import Trajectory

if TYPE_CHECKING:
    from trajsig_ros.recognition.model import GestureModel
    from trajsig_ros.recognition.spotting.windows import WindowSpotter

# A candidate waits this long (s) for a better one, which must lead by GAIN in probability.
SETTLE = 0.25
GAIN = 0.02
# Two motions are the same one if they share more than this part of the later.
OVERLAP = 0.4
# Scores come about every 0.1 s, so this close to the deadline (s) there may not be another.
LAST_CALL = 0.15
# The spotter and the classifier make different mistakes. A motion that fits only just must have
# this much more probability than one that fits like a typical gesture.
DOUBT = 0.35
# The classifier sees a window that the spotter chose, not an exact cut, so it may fit less well.
LENIENCY = 0.2
# Deciding early, the classifier has learned from the spotter's own mistakes and can take on more.
EARLY_TRUST = 0.2
MIN_GUESS = 0.3


@dataclass(frozen=True, eq=False)
class WindowScores:
    """The spotter's probabilities, (windows, classes), for windows that end with `stream`."""

    stream: Trajectory
    starts: Floats
    whole: Floats
    begun: Floats


@dataclass(eq=False)
class _Candidate:
    """`rival` is the probability that it is only the beginning of a gesture still under way."""

    index: int
    probability: float
    motion: Trajectory
    end: float
    rival: float = 0.0

    @property
    def beginning(self) -> float:
        """A window that starts by this time holds most of the candidate."""
        return self.end - (1 - OVERLAP) * (self.end - float(self.motion.times[0]))

    def beats(self, old: "_Candidate") -> bool:
        # The loop of a 9 is a fine 0, so a gesture that has grown out of another need not lead.
        grown = self.index != old.index and self.motion.times[0] <= old.beginning
        if grown and self.end > old.end + SETTLE:
            return self.probability > 0.8 * old.probability
        return self.probability > old.probability + GAIN


class Arbiter:
    """Holds the best window so far until nothing better can come, then has it named."""

    def __init__(
        self, spotter: "WindowSpotter", model: "GestureModel", settings: RecognizerSettings
    ) -> None:
        self._spotter, self._model, self.settings = spotter, model, settings
        self.reset()

    def reset(self) -> None:
        self._candidate: _Candidate | None = None
        self._claimed = -math.inf
        self.opinion = Opinion(self._threshold())

    def _unclaimed(self, scored: WindowScores) -> WindowScores:
        """The windows that are not mostly part of a gesture that has been reported."""
        if not len(scored.starts) or scored.starts[-1] >= self._claimed:
            return scored
        free = scored.starts + OVERLAP * (scored.stream.times[-1] - scored.starts) >= self._claimed
        return WindowScores(
            scored.stream, scored.starts[free], scored.whole[free], scored.begun[free]
        )

    def step(self, scored: WindowScores) -> list[Gesture]:
        now, gestures = float(scored.stream.times[-1]), []
        if self._candidate and now - self._candidate.end > self.settings.max_delay:
            self._candidate = None
        scored = self._unclaimed(scored)
        new = self._best(scored)
        if new and self._candidate and new.beginning >= self._candidate.end:
            gestures += self._report(now)
        if new and (not self._candidate or new.beats(self._candidate)):
            self._candidate = new
        if held := self._candidate:
            around = scored.starts <= held.beginning
            rivals = scored.whole[around] + scored.begun[around]
            rivals[:, held.index] = scored.begun[around, held.index]
            held.rival = float(rivals.max(initial=0))
            hurried = now + LAST_CALL - held.end > self.settings.max_delay
            if now - held.end >= SETTLE and held.rival < held.probability / (1 if hurried else 2):
                gestures += self._report(now)
        scored = self._unclaimed(scored)
        scores = dict(
            zip(self._model.labels, scored.whole.max(axis=0, initial=0).tolist(), strict=True)
        )
        self.opinion = Opinion(self._threshold(), scores, self._guess(scored))
        return gestures

    def close(self, now: float, silent_for: float) -> list[Gesture]:
        """Nothing more will be seen of this motion."""
        held = self._candidate
        timely = silent_for <= self.settings.max_delay
        gestures = self._report(now) if held and timely and held.rival < held.probability else []
        self.reset()
        return gestures

    def _guess(self, scored: WindowScores) -> Guess | None:
        chances = (scored.whole + scored.begun).max(axis=0, initial=0)
        label, chance = self._model.labels[chances.argmax()], min(float(chances.max()), 1.0)
        if chance < MIN_GUESS or label in self.settings.disabled:
            return None
        return Guess(label, chance, float(scored.stream.times[-1]))

    def _threshold(self) -> float:
        usual = self._spotter.threshold - EARLY_TRUST * bool(self._spotter.early_classifier)
        return usual / (usual + (1 - usual) * math.exp(8 * self.settings.sensitivity - 4))

    def _best(self, scored: WindowScores) -> _Candidate | None:
        threshold = self._threshold()
        if scored.whole.max(initial=0) < threshold:
            return None
        # A real gesture fits two window lengths; a chance likeness seldom does.
        evidence = np.sort(scored.whole, axis=0)[-2:].mean(axis=0)
        index = int(evidence.argmax())
        if evidence[index] < threshold:
            return None
        first = scored.stream.times.searchsorted(scored.starts[scored.whole[:, index].argmax()])
        motion = without_rest(scored.stream.take(slice(first, None)))
        # A gesture with an action time may take effect while the hand holds still.
        end = float((scored.stream if self._spotter.early_classifier else motion).times[-1])
        if scored.stream.times[-1] - end > self.settings.max_delay:
            return None
        return _Candidate(index, float(evidence[index]), motion, end)

    def _report(self, now: float) -> list[Gesture]:
        held, self._candidate = self._candidate, None
        assert held is not None
        model = self._model
        label, confidence, fit = model.assess(
            held.motion, self._spotter.early_classifier or model.classifier
        )
        needed = self._threshold() + DOUBT * (1 - min(fit, 1))
        if held.probability < needed or fit < 1 - 2 * self.settings.sensitivity - LENIENCY:
            return []
        confidence = math.sqrt(confidence * held.probability)
        self._claimed = held.end
        if label in self.settings.disabled:
            return []
        start, end = held.motion.times[[0, -1]].tolist()
        return [Gesture(label, confidence, start, end, now)]
