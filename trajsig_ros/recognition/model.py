"""A trained gesture model."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np

from trajsig_ros.arrays import Floats, check_shape
from trajsig_ros.descriptors.catalog import DESCRIPTORS, Descriptor
from trajsig_ros.descriptors.layout import Layout
from trajsig_ros.errors import TrajsigError
from trajsig_ros.models.linear import softmax
from trajsig_ros.recognition.calibration import CalibratedClassifier, ScoreCalibration
from trajsig_ros.recognition.methods.dtw import NearestWarp
from trajsig_ros.recognition.methods.fourier import Fourier
from trajsig_ros.recognition.methods.fv_svm import FisherSvm
from trajsig_ros.recognition.methods.gmm_bayes import GmmBayes
from trajsig_ros.recognition.methods.mahalanobis import Mahalanobis
from trajsig_ros.recognition.methods.method import Method
from trajsig_ros.recognition.spotting.evidence import needed_log_odds, probability
from trajsig_ros.recognition.spotting.poses import PoseModel
from trajsig_ros.recognition.spotting.spotter import Spotter
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.cleaning import is_tracked, with_stand_ins
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.rest import reach, without_rest
from trajsig_ros.trajectory.types import Trajectory

METHODS: dict[str, type[Method]] = {
    "fv-svm": FisherSvm,
    "gmm-bayes": GmmBayes,
    "dtw": NearestWarp,
    "mahalanobis": Mahalanobis,
    "fourier": Fourier,
}


@dataclass(frozen=True)
class TrainingSettings(Settings):
    method: str = setting("fv-svm", "The classifier.", choices=tuple(METHODS))
    descriptor: str = setting("motion", "What the classifier sees.", choices=DESCRIPTORS)
    view_invariant: bool = setting(
        False, "Ignore how the camera is turned. A swipe left then equals a swipe right."
    )
    held: tuple[str, ...] = setting((), "Labels that are poses to hold, not motions.")
    either_hand: bool = setting(False, "A gesture counts also as its mirror image.")

    @property
    def ignores_view(self) -> bool:
        """The signature does so by itself, so its spotter must too."""
        return self.view_invariant or self.descriptor == "signature"


@dataclass(frozen=True)
class Classification:
    """The best class, the chance that it is right, and whether the motion fits it well enough."""

    label: str
    confidence: float
    accepted: bool


@dataclass(frozen=True, eq=False)
class GestureModel:
    """Takes raw points: it carries the preprocessing that it was trained with.

    A motion that reaches no further than `min_reach` (m) is rest. `rest_pose` (points, 3) stands in
    for points that are lost. `examples` are the raw recordings that it learnt from. The
    `classifier` and the `spotter` know the labels that move, and `poses` those that are held.
    """

    labels: tuple[str, ...]
    example_counts: tuple[int, ...]
    settings: TrainingSettings
    preprocessing: Preprocessing
    frame: str
    topics: tuple[str, ...]
    layout: Layout
    descriptor: Descriptor
    classifier: CalibratedClassifier | None
    min_reach: float
    rest_pose: Floats
    spotter: Spotter | None
    poses: PoseModel | None
    examples: tuple[Recording, ...]
    warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        layout, chosen = self.layout, self.preprocessing
        points = {*layout.points, *layout.oriented, *(row for hand in layout.hands for row in hand)}
        if points - {*range(len(chosen.points))} or {*layout.channels} - {
            *range(len(chosen.channels))
        }:
            raise TrajsigError("a model must have the points and channels of its layout")
        held = set(self.poses.labels if self.poses else ())
        if (
            not self.labels
            or bool(self.moving_labels) != bool(self.classifier)
            or held != set(self.labels) - set(self.moving_labels)
        ):
            raise TrajsigError("a model must have labels, and a classifier or a pose for each")
        if len(self.example_counts) != len(self.labels):
            raise TrajsigError("a model must count the examples of each label")
        check_shape("the rest pose", self.rest_pose, len(self.preprocessing.points), 3)

    @cached_property
    def moving_labels(self) -> tuple[str, ...]:
        return tuple(label for label in self.labels if label not in self.settings.held)

    def classify(self, trajectory: Trajectory, sensitivity: float = 0.5) -> Classification:
        """Name the one gesture in a raw trajectory. Rest before and after it does not matter."""
        parts, results = self._parts_of(trajectory), []
        if self.classifier:
            gesture = without_rest(parts)
            label, confidence, fit = self.assess(gesture, self.classifier)
            moves = reach(gesture) > self.min_reach
            accepted = moves and fit >= 1 - 2 * sensitivity
            results.append(Classification(label, confidence * moves, accepted))
        if self.poses:
            odds, label = max((v, k) for k, v in self.poses.log_odds(parts.positions).items())
            accepted = odds >= needed_log_odds(sensitivity)
            results.append(Classification(label, probability(odds), accepted))
        return max(results, key=lambda result: (result.accepted, result.confidence))

    def probabilities(self, trajectory: Trajectory) -> Floats:
        """Of each label, given that the raw trajectory holds one of the gestures."""
        parts = self._parts_of(trajectory)
        odds = self.poses.log_odds(parts.positions) if self.poses else {}
        if self.classifier:
            calibration, description = (
                self.classifier.calibration,
                self.descriptor.describe(without_rest(parts)),
            )
            scores, _ = self.classifier.assess(description, len(self.moving_labels))
            logits = calibration.sharpness * (scores - calibration.threshold)
            odds.update(zip(self.moving_labels, logits.tolist(), strict=True))
        return softmax(np.array([odds[label] for label in self.labels]))

    def cleaned(self, chosen: Trajectory) -> Trajectory:
        """The layout's parts of chosen points and channels: complete, clean and smooth."""
        complete = with_stand_ins(chosen, self.rest_pose, bool(self.preprocessing.origin))
        return self.layout.parts(self.preprocessing.cleaned(complete))

    def assess(
        self, gesture: Trajectory, classifier: CalibratedClassifier | None
    ) -> tuple[str, float, float]:
        """The best label for a gesture's parts, its confidence, and its calibrated fit."""
        calibration, scores = self._scores(gesture, classifier)
        best = int(scores.argmax())
        confidence = float(calibration.probabilities(scores)[best])
        return self.moving_labels[best], confidence, calibration.fit_of(float(scores[best]))

    def likeness(
        self, gesture: Trajectory, label: str, classifier: CalibratedClassifier | None
    ) -> float:
        """The score of one label. The better the examples scored when they were left out, the
        more is expected."""
        calibration, scores = self._scores(gesture, classifier)
        own = scores[self.moving_labels.index(label)]
        usual = calibration.threshold + calibration.margin
        if not METHODS[self.settings.method].UNIT_SCORES:
            own, usual = np.clip(0.4 + 0.4 * calibration.fit_of(own), 0, 1), 0.8
        return float(own - 0.3 * usual)

    def _scores(
        self, gesture: Trajectory, classifier: CalibratedClassifier | None
    ) -> tuple[ScoreCalibration, Floats]:
        classifier = classifier or self.classifier
        assert classifier is not None
        description = self.descriptor.describe(gesture)
        return classifier.calibration, classifier.assess(description, len(self.moving_labels))[0]

    def _parts_of(self, raw: Trajectory) -> Trajectory:
        if len(raw) == 0:
            raise TrajsigError("the trajectory is empty")
        chosen = self.preprocessing.choose(raw)
        if len(chosen.names) > 1 and not is_tracked(chosen.positions).any():
            raise TrajsigError("none of the model's points is ever tracked")
        return self.cleaned(chosen)

    def reading(
        self,
        topics: Sequence[str] | None = None,
        points: Sequence[str] | None = None,
        origin: str | None = None,
    ) -> "GestureModel":
        """This model, for input that has other names for the same things."""
        own = self.preprocessing
        if points and len(points) != len(own.points):
            raise TrajsigError(
                f"the model was trained on {len(own.points)} points ({', '.join(own.points)}), "
                f"not {len(points)}"
            )
        if origin is not None and bool(origin) != bool(own.origin):
            trained = f"with --origin {own.origin}" if own.origin else "without --origin"
            raise TrajsigError(f"the model was trained {trained}; train it again to change that")
        chosen = replace(own, points=tuple(points or own.points), origin=origin or own.origin)
        examples = self.examples
        if (names := chosen.used_points) != own.used_points:
            examples = tuple(
                replace(each, trajectory=replace(each.trajectory, names=names)) for each in examples
            )
        topics = tuple(topics or self.topics)
        return replace(self, preprocessing=chosen, topics=topics, examples=examples)

    def summary(self) -> dict[str, Any]:
        return {
            "labels": list(self.labels),
            "examples": dict(zip(self.labels, self.example_counts, strict=True)),
            **asdict(self.settings),
            **asdict(self.preprocessing),
            "frame": self.frame,
            "topics": list(self.topics),
            "recordings": len(self.examples),
            "warnings": list(self.warnings),
        }

    def save(self, path: str | Path) -> None:
        from trajsig_ros.recognition.model_file import MODEL_FILE

        MODEL_FILE.write(path, self)

    @classmethod
    def load(cls, path: str | Path) -> "GestureModel":
        from trajsig_ros.recognition.model_file import MODEL_FILE

        return cast(GestureModel, MODEL_FILE.read(path))
