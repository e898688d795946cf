"""From the paths' scores to one event a gesture.

1. Where a chain's score peaks above FLOOR, it has a candidate.
2. The leading candidate waits for SETTLE, and while a longer gesture around it is under way.
3. Then all that are near the lead are weighed, and the best is an event if its evidence is enough.
4. That motion is spent: paths that lie mostly within it are ignored, and so are its repeats.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from trajsig_ros.errors import TrajsigError
from trajsig_ros.recognition.spotting import evidence
from trajsig_ros.recognition.spotting.evidence import SETTLE, needed_log_odds, probability, weigh
from trajsig_ros.recognition.spotting.frames import STEP, frames_of, vigour
from trajsig_ros.recognition.spotting.phases import Frame, PhaseSpotter
from trajsig_ros.recognition.spotting.spotter import (
    Gesture,
    Guess,
    Opinion,
    RecognizerSettings,
    Rejection,
)
from trajsig_ros.trajectory.rest import reach

if TYPE_CHECKING:
    from trajsig_ros.recognition.model import GestureModel

# An example scores about 1.
FLOOR = 0.3
# Two motions are the same one if they share more than this part of the later.
OVERLAP = 0.4
# A path with this share of another's score does as well.
AS_WELL = 0.75
# Candidates with this share of the leader's score are weighed too, the best few of them.
NEAR, CONTENDERS = 0.6, 3
# Being nearer than this share of the spread proves no more. The second is for a path without an
# origin: its distance ignores size, so a drift has the shape of a swipe.
NEAREST = 0.5, 0.9


class PeakDecoder:
    def __init__(
        self, spotter: PhaseSpotter, model: "GestureModel", settings: RecognizerSettings
    ) -> None:
        if any(chain.label not in model.moving_labels for chain in spotter.chains):
            raise TrajsigError("the model's spotter knows other gestures than its classifier")
        self._spotter, self._model, self.settings = spotter, model, settings
        self._labels = [chain.label for chain in spotter.chains]
        phases, last = np.arange(spotter.machines.weights.shape[1]), spotter.last_phases[1][:, None]
        self._under_way = (phases >= np.maximum(last / 3, 1)) & (phases < last)
        self._weights = evidence.STREAM_WEIGHTS if spotter.classifier else evidence.WEIGHTS
        # The log-odds of paths that score 0 and 1, if the other witnesses agree. Between is a line.
        self._agreed = [weigh(self._weights, s, evidence.LIKE * s)[0] for s in (0.0, 1.0)]
        self._reset()

    def _reset(self) -> None:
        self.opinion = Opinion(probability(needed_log_odds(self.settings.sensitivity)))
        self._peaks, self._starts, self._ends, self._before = np.zeros((4, len(self._labels)))
        # A path that begins by the middle of its chain's last candidate must end better.
        self._middles, self._bars, self._endings = np.zeros((3, len(self._labels)))
        # The last event's chain and score, and when its motion began and ended.
        self._fired, self._fired_score, self._began, self._spent = 0, 0.0, 0.0, -math.inf
        self._frame: Frame | None = None

    def step(self, frames: list[Frame]) -> list[Gesture]:
        self.opinion.rejections = []
        events = [event for frame in frames for event in self._take(frame)]
        if frames:
            self._form_opinion(frames[-1])
        return events

    def close(self, now: float, silent_for: float) -> list[Gesture]:
        self.opinion.rejections, events = [], []
        if self._frame and self._peaks.any():
            late = silent_for > self.settings.max_delay
            unfinished = "unfinished" if self._is_outgrown(self._frame) else ""
            events = self._decide(self._frame, now, "late" if late else unfinished)
        rejections = self.opinion.rejections
        self._reset()
        self.opinion.rejections = rejections
        return events

    def _take(self, frame: Frame) -> list[Gesture]:
        self._frame, last, events = frame, self._spotter.last_phases, []
        scores, starts, now = frame.scores[last], frame.starts[last], float(frame.stream.times[-1])
        if self._goes_on(frame, scores[self._fired], starts[self._fired]):
            self._spend(starts[self._fired], frame.time)
        rising = scores > np.maximum(np.maximum(self._peaks, self._before), FLOOR)
        self._before[:] = scores
        if rising.any():
            rising &= self._spent - starts <= OVERLAP * (frame.time - starts)
            endings = scores * frame.matches[last].clip(0, 1)
            rising &= (starts > self._middles) | (endings > self._bars)
            self._peaks[rising], self._starts[rising] = scores[rising], starts[rising]
            self._ends[rising], self._endings[rising] = frame.time, endings[rising]
        if self._peaks.any() and (waited := frame.time - self._ends[self._leader()]) >= SETTLE:
            if not self._is_outgrown(frame):
                events = self._decide(frame, now)
            elif waited + STEP > self.settings.max_delay:
                events = self._decide(frame, now, "unfinished")
        return events

    def _goes_on(self, frame: Frame, score: float, start: float) -> bool:
        """Whether the last gesture fits again, shifted by less than its length, as a wave does."""
        if self._spent - start <= OVERLAP * (frame.time - start):
            return False
        shifted = start - self._began >= OVERLAP / 2 * (self._spent - self._began)
        match = frame.matches[self._fired, self._spotter.last_phases[1][self._fired]]
        return bool(shifted and min(score, match) >= AS_WELL * self._fired_score)

    def _spend(self, start: float, end: float) -> None:
        self._began, self._spent = start, end
        self._peaks[end - self._starts > OVERLAP * (self._ends - self._starts)] = 0

    def _leader(self) -> int:
        """A longer motion that scores as well has more to show."""
        return int(((self._peaks - FLOOR) * np.sqrt(self._ends - self._starts + STEP)).argmax())

    def _is_outgrown(self, frame: Frame) -> bool:
        """Whether another gesture, which began with the leader, goes on and does as well."""
        leader = self._leader()
        middle = self._starts[leader] + OVERLAP * (self._ends[leader] - self._starts[leader])
        rivals = self._under_way & (frame.starts <= middle)
        rivals[leader] = False
        going = np.minimum(frame.scores, frame.matches)[rivals]
        return bool(going.max(initial=0) > AS_WELL * self._peaks[leader])

    def _decide(self, frame: Frame, now: float, veto: str = "") -> list[Gesture]:
        leader, needed = self._leader(), needed_log_odds(self.settings.sensitivity)
        around = (self._peaks > 0) & (self._starts < self._ends[leader] - STEP / 2)
        timely = frame.time - self._ends <= self.settings.max_delay
        near = around & timely & (self._peaks >= NEAR * self._peaks[leader])
        ranked = [c for c in np.argsort(-self._peaks).tolist() if near[c] and c != leader]
        weighed = {c: self._verdict(frame, c) for c in (leader, *ranked[: CONTENDERS - 1])}

        def merit(c: int) -> float:
            margin = weighed[c][0] - needed
            return margin * math.sqrt(self._ends[c] - self._starts[c]) if margin > 0 else margin

        best = max(weighed, key=merit)
        label, score = self._labels[best], probability(weighed[best][0])
        span, peak = (float(self._starts[best]), float(self._ends[best])), self._peaks[best]
        self._middles[around] = (self._starts + self._ends)[around] / 2
        self._bars[around], self._peaks[around] = self._endings[around], 0
        reason = veto if merit(best) >= 0 else weighed[best][1]
        if not reason:
            self._fired, self._fired_score, self._bars[best] = best, peak, math.inf
            self._spend(*span)
            if label not in self.settings.disabled:
                return [Gesture(label, score, *span, now)]
        rejection = Rejection(label, score, probability(needed), reason or "disabled", *span, now)
        self.opinion.rejections.append(rejection)
        return []

    def _verdict(self, frame: Frame, index: int) -> tuple[float, str]:
        start, end = self._starts[index], self._ends[index]
        candidate = index, self._peaks[index], start, max(start, self._spent + STEP), end
        if candidate not in frame.verdicts:
            frame.verdicts[candidate] = self._weigh(frame, *candidate)
        return frame.verdicts[candidate]

    def _weigh(
        self, frame: Frame, index: int, peak: float, start: float, unspent: float, end: float
    ) -> tuple[float, str]:
        spotter, chain = self._spotter, self._spotter.chains[index]
        whose = chain, spotter.features
        motion = evidence.cut_out(frame.stream, (unspent, end), *whose)
        if reach(motion) <= self._model.min_reach:
            return weigh(self._weights, 0.0, 0.0)
        seen = motion
        if spotter.classifier:
            seen = evidence.cut_out(frame.stream, (start, end), *whose, in_context=True)
        likeness = self._model.likeness(seen, chain.label, spotter.classifier)
        own, unwanted = chain.nearest(motion.positions, spotter.features)
        sizeless = not spotter.features.anchored and chain.is_path(spotter.features)
        far, pace = max(own / chain.spread, NEAREST[sizeless]), 1.0
        if not spotter.features.anchored:
            pace = min(vigour(frames_of(motion)) / chain.least)
        whole = evidence.around(frame.stream, start - STEP, end + STEP).positions
        joining = chain.joining(whole, spotter.features)
        return weigh(self._weights, peak, likeness, far, own / unwanted, pace, joining)

    def _form_opinion(self, frame: Frame) -> None:
        """Until a candidate is weighed, the other witnesses are taken to agree with its path."""
        opinion, (low, high) = self.opinion, self._agreed

        def chance(score: float) -> float:
            return probability(low + (high - low) * score)

        opinion.threshold = probability(needed_log_odds(self.settings.sensitivity))
        ranked = sorted(zip(self._before.tolist(), self._labels, strict=True))
        opinion.scores = {label: chance(score) for score, label in ranked}
        opinion.scores.update((one.label, one.score) for one in opinion.rejections)
        free = self._under_way & (frame.starts + frame.time > 2 * self._spent)
        begun = np.maximum((np.minimum(frame.scores, frame.matches) * free).max(1), self._peaks)
        label, score = self._labels[begun.argmax()], float(begun.max())
        worthy = score > FLOOR and label not in self.settings.disabled
        opinion.guess = Guess(label, chance(score), frame.time) if worthy else None
