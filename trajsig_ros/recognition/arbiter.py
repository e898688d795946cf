"""From the spotter's opinion on each moment of a stream to one event a gesture."""

import math
from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.activity import without_rest
from trajsig_ros.trajectory.types import Trajectory

# A candidate waits this long (s) for a better one, which must lead by GAIN in probability.
SETTLE = 0.25
GAIN = 0.02
# Two motions are the same one if they share more than this part of the later.
OVERLAP = 0.4
# Looks are about 0.1 s apart, so this close to the deadline (s) there may not be another.
LAST_CALL = 0.15
# The spotter and the classifier make different mistakes. A motion that fits only just must have
# this much more probability than one that fits like a typical gesture.
DOUBT = 0.35
# The classifier sees a window that the spotter chose, not an exact cut, so it may fit less well.
LENIENCY = 0.2
# Deciding early, the classifier has learned from the spotter's own mistakes and can take on more.
EARLY_TRUST = 0.2


@dataclass(frozen=True)
class RecognizerSettings(Settings):
    sensitivity: float = setting(
        0.5, "Higher misses fewer gestures; lower gives fewer false alarms.", low=0.0, high=1.0
    )
    max_delay: float = setting(
        0.8,
        "A gesture that cannot be decided within this time (s) of its end is dropped.",
        low=0.6,
        high=10.0,
    )
    disabled: tuple[str, ...] = setting((), "Labels that give no events.")


@dataclass(frozen=True)
class Gesture:
    """`stamp` is when it was decided."""

    label: str
    confidence: float
    start: float
    end: float
    stamp: float


@dataclass(frozen=True, eq=False)
class Look:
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

    def __init__(self, model: GestureModel, settings: RecognizerSettings) -> None:
        self._model, self.settings = model, settings
        self.reset()

    def reset(self) -> None:
        self._candidate: _Candidate | None = None
        self._claimed = -math.inf

    def unclaimed(self, look: Look) -> Look:
        """The windows that are not mostly part of a gesture that has been reported."""
        if not len(look.starts) or look.starts[-1] >= self._claimed:
            return look
        free = look.starts + OVERLAP * (look.stream.times[-1] - look.starts) >= self._claimed
        return Look(look.stream, look.starts[free], look.whole[free], look.begun[free])

    def consider(self, look: Look) -> list[Gesture]:
        now, gestures = float(look.stream.times[-1]), []
        if self._candidate and now - self._candidate.end > self.settings.max_delay:
            self._candidate = None
        look = self.unclaimed(look)
        new = self._best(look)
        if new and self._candidate and new.beginning >= self._candidate.end:
            gestures += self._report(now)
        if new and (not self._candidate or new.beats(self._candidate)):
            self._candidate = new
        if held := self._candidate:
            around = look.starts <= held.beginning
            rivals = look.whole[around] + look.begun[around]
            rivals[:, held.index] = look.begun[around, held.index]
            held.rival = float(rivals.max(initial=0))
            hurried = now + LAST_CALL - held.end > self.settings.max_delay
            if now - held.end >= SETTLE and held.rival < held.probability / (1 if hurried else 2):
                gestures += self._report(now)
        return gestures

    def close(self, now: float, silent_for: float) -> list[Gesture]:
        """Nothing more will be seen of this motion."""
        held = self._candidate
        timely = silent_for <= self.settings.max_delay
        gestures = self._report(now) if held and timely and held.rival < held.probability else []
        self.reset()
        return gestures

    def _threshold(self) -> float:
        usual = self._model.spotter.threshold - EARLY_TRUST * bool(self._model.early_judge)
        return usual / (usual + (1 - usual) * math.exp(8 * self.settings.sensitivity - 4))

    def _best(self, look: Look) -> _Candidate | None:
        threshold = self._threshold()
        if look.whole.max(initial=0) < threshold:
            return None
        # A real gesture fits two window lengths; a chance likeness seldom does.
        evidence = np.sort(look.whole, axis=0)[-2:].mean(axis=0)
        index = int(evidence.argmax())
        if evidence[index] < threshold:
            return None
        first = look.stream.times.searchsorted(look.starts[look.whole[:, index].argmax()])
        motion = without_rest(look.stream.take(slice(first, None)))
        # A gesture with an action time may take effect while the hand holds still.
        end = float((look.stream if self._model.early_judge else motion).times[-1])
        if look.stream.times[-1] - end > self.settings.max_delay:
            return None
        return _Candidate(index, float(evidence[index]), motion, end)

    def _report(self, now: float) -> list[Gesture]:
        held, self._candidate = self._candidate, None
        assert held is not None
        model = self._model
        label, confidence, fit = model.assess(held.motion, model.early_judge or model.judge)
        needed = self._threshold() + DOUBT * (1 - min(fit, 1))
        if held.probability < needed or fit < 1 - 2 * self.settings.sensitivity - LENIENCY:
            return []
        confidence = math.sqrt(confidence * held.probability)
        self._claimed = held.end
        if label in self.settings.disabled:
            return []
        start, end = held.motion.times[[0, -1]].tolist()
        return [Gesture(label, confidence, start, end, now)]
