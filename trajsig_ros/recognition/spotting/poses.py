"""Poses that are held: a state for as long as they last, and one event when they begin."""

import math
from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Floats, check_shape
from trajsig_ros.models.kernel import KernelMachines
from trajsig_ros.recognition.spotting.evidence import needed_log_odds, probability
from trajsig_ros.recognition.spotting.frames import FrameFeatures
from trajsig_ros.recognition.spotting.spotter import (
    Gesture,
    Guess,
    Opinion,
    RecognizerSettings,
    Rejection,
)
from trajsig_ros.trajectory.types import Trajectory

# A pose begins and ends after this long (s), so passing through one or a bad frame does nothing.
DWELL = 0.28
# The match that has even odds, and the log-odds for each factor of e.
EVEN_MATCH, SHARPNESS = 0.7, 7.0
# A held pose goes on down to this many log-odds below the threshold.
HYSTERESIS = 3.0


@dataclass(frozen=True, eq=False)
class PoseModel:
    """One machine for each of `labels`, which names a label twice if either hand may show it."""

    labels: tuple[str, ...]
    features: FrameFeatures
    machines: KernelMachines

    def __post_init__(self) -> None:
        check_shape("the poses' weights", self.machines.weights, len(self.labels), 1, None)

    def log_odds(self, parts: Floats) -> dict[str, float]:
        """For each label, of (samples, parts, 3) that show one pose."""
        matches = self.machines(self.features.still(parts))[:, :, 0].mean(axis=0)
        odds = SHARPNESS * np.log(np.logaddexp(0, 20 * matches) / 20 / EVEN_MATCH + 1e-12)
        return {
            label: value for value, label in sorted(zip(odds.tolist(), self.labels, strict=True))
        }

    def score(self, stream: Trajectory) -> tuple[float, dict[str, float]]:
        return float(stream.times[-1]), self.log_odds(stream.positions[-1:])


class PoseDecoder:
    def __init__(self, settings: RecognizerSettings) -> None:
        self.settings = settings
        self.close(0.0, 0.0)

    def close(self, now: float, silent_for: float) -> list[Gesture]:
        self.opinion = Opinion(probability(needed_log_odds(self.settings.sensitivity)))
        self._held, self._confirmed = "", -math.inf
        self._shown, self._since, self._least = "", math.inf, math.inf
        self._refused = False
        return []

    def step(self, scored: tuple[float, dict[str, float]]) -> list[Gesture]:
        (now, odds), needed, events = scored, needed_log_odds(self.settings.sensitivity), []
        scores = {label: probability(value) for label, value in odds.items()}
        self.opinion = Opinion(probability(needed), scores)
        best = max(odds, key=odds.__getitem__)
        shown = best if odds[best] >= needed - HYSTERESIS else ""
        if shown == self._held:
            self._confirmed = now
        elif now - self._confirmed >= DWELL:
            self._held = ""
        enough = odds[best] >= needed
        if shown != self._shown:
            self._refused = False
        if shown != self._shown or enough != (self._least >= needed):
            self._shown, self._since, self._least = shown, now, odds[best]
        if shown and shown != self._held and now - self._since >= DWELL:
            span = self._since, now, now
            if enough:
                self._held, self._confirmed = shown, now
            if enough and shown not in self.settings.disabled:
                events.append(Gesture(shown, scores[shown], *span))
            elif not self._refused:
                self._refused, reason = True, "disabled" if enough else "far"
                threshold = self.opinion.threshold
                self.opinion.rejections = [
                    Rejection(shown, scores[shown], threshold, reason, *span)
                ]
        if self._held and self._held not in self.settings.disabled:
            self.opinion.held = Guess(self._held, scores[self._held], now)
        return events
