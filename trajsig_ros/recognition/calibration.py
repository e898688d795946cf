"""From a method's scores to a confidence and a decision to accept."""

from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Floats, Ints, check_shape
from trajsig_ros.errors import TrajsigError
from trajsig_ros.models.linear import softmax
from trajsig_ros.recognition.methods.method import Method

MISSED_SHARE = 0.03


@dataclass(frozen=True)
class ScoreCalibration:
    """A gesture is accepted on absolute fit: its best score must reach `threshold`.

    A posterior alone is near 1 for junk too (Wu and Li 2009, section 4.3). `margin` is the distance
    from the threshold to a typical gesture's score.
    """

    threshold: float
    margin: float
    sharpness: float

    def __post_init__(self) -> None:
        if not self.margin > 0:
            raise TrajsigError("a calibration's margin must be positive")

    @classmethod
    def fit(cls, scores: Floats, classes: Ints, junk: float, slack: float) -> "ScoreCalibration":
        """From the scores of gestures that the method was not trained on, and of typical junk.

        The threshold lies `slack` of the way from a typical gesture to the junk, or nearer to it.
        """
        genuine = scores.max(axis=1)
        typical = float(np.median(genuine))
        gap = max(typical - junk, 2 * float(genuine.std()), 1e-6)
        # A few bad examples must not pull the threshold down to where anything passes.
        margin = float(np.clip(typical - np.quantile(genuine, MISSED_SHARE), slack * gap, gap))
        threshold = typical - margin
        candidates = [cls(threshold, margin, float(x)) for x in np.geomspace(1, 300, 40) / margin]
        # One imagined mistake keeps a handful of faultless examples from promising certainty.
        doubt = 1 / (len(classes) + 2)

        def loss(candidate: "ScoreCalibration") -> float:
            right = candidate.probabilities(scores)[np.arange(len(classes)), classes]
            right = right.clip(1e-4, 1 - 1e-9)
            return float(-np.mean((1 - doubt) * np.log(right) + doubt * np.log(1 - right)))

        return min(candidates, key=loss)

    def probabilities(self, scores: Floats) -> Floats:
        """Of each class; what is missing from 1 is the chance of none."""
        none = np.full((*scores.shape[:-1], 1), self.threshold - 0.25 * self.margin)
        return softmax(self.sharpness * np.concatenate((scores, none), axis=-1))[..., :-1]

    def fit_of(self, score: float) -> float:
        """0 at the threshold, and 1 for a typical gesture."""
        return (score - self.threshold) / self.margin


@dataclass(frozen=True, eq=False)
class CalibratedClassifier:
    """A trained method, and how to read its scores."""

    method: Method
    calibration: ScoreCalibration

    def assess(self, description: Floats, classes: int) -> tuple[Floats, float]:
        """Each class's score, and the fit of the best. It has none if background fits better."""
        scores = self.method.scores(description)
        check_shape("the classifier's scores", scores, classes + (len(scores) > classes))
        if scores.argmax() == classes:
            rejected = self.calibration.threshold - 2 * self.calibration.margin
            scores = scores - max(scores[:classes].max() - rejected, 0.0)
        return scores[:classes], self.calibration.fit_of(float(scores[:classes].max()))
