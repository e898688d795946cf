"""A trained gesture model and its file."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from trajsig_ros.arrays import check_shape
from trajsig_ros.descriptors.catalog import DESCRIPTORS, Descriptor
from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.arrayfile import read_array_file, write_array_file
from trajsig_ros.recognition.calibration import Calibration
from trajsig_ros.recognition.methods.dtw import NearestWarp
from trajsig_ros.recognition.methods.fourier import Fourier
from trajsig_ros.recognition.methods.fv_svm import FisherSvm
from trajsig_ros.recognition.methods.gmm_bayes import GmmBayes
from trajsig_ros.recognition.methods.mahalanobis import Mahalanobis
from trajsig_ros.recognition.spotter import Spotter
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.activity import reach, without_rest
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.types import Trajectory

KIND = "model"
FORMAT_VERSION = 1

Classifier = FisherSvm | GmmBayes | NearestWarp | Mahalanobis | Fourier
METHODS: dict[str, type[Classifier]] = {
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


@dataclass(frozen=True)
class Classification:
    """The best class, the chance that it is right, and whether the motion fits it well enough."""

    label: str
    confidence: float
    accepted: bool


@dataclass(frozen=True, eq=False)
class Judge:
    """A trained method, and how to read its scores."""

    classifier: Classifier
    calibration: Calibration


@dataclass(frozen=True, eq=False)
class GestureModel:
    """Takes raw points: it carries the preprocessing that it was trained with.

    A model that was taught action times has an `early_judge`, which names gestures at that moment.
    """

    labels: tuple[str, ...]
    example_counts: tuple[int, ...]
    settings: TrainingSettings
    preprocessing: Preprocessing
    frame: str
    topics: tuple[str, ...]
    descriptor: Descriptor
    judge: Judge
    spotter: Spotter
    early_judge: Judge | None = None
    warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.labels or not self.preprocessing.points:
            raise TrajsigError("a model must have labels and points")
        if len(self.example_counts) != len(self.labels):
            raise TrajsigError("a model must count the examples of each label")
        check_shape("the spotter's outputs", self.spotter.linear.bias, 2 * len(self.labels) + 1)

    def classify(self, trajectory: Trajectory, sensitivity: float = 0.5) -> Classification:
        """Name the one gesture in a raw trajectory. Rest before and after it does not matter."""
        gesture = without_rest(self.preprocessing.apply(trajectory))
        label, confidence, fit = self.assess(gesture, self.judge)
        if reach(gesture) <= self.spotter.min_reach:
            return Classification(label, 0.0, False)
        return Classification(label, confidence, fit >= 1 - 2 * sensitivity)

    def assess(self, gesture: Trajectory, judge: Judge) -> tuple[str, float, float]:
        """The best label for a preprocessed gesture, its confidence, and its calibrated fit."""
        scores = judge.classifier.scores(self.descriptor.describe(gesture))
        check_shape("the classifier's scores", scores, len(self.labels))
        best = int(scores.argmax())
        confidence = float(judge.calibration.probabilities(scores)[best])
        return self.labels[best], confidence, judge.calibration.fit_of(float(scores[best]))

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
        return replace(self, preprocessing=chosen, topics=tuple(topics or self.topics))

    def summary(self) -> dict[str, Any]:
        return {
            "labels": list(self.labels),
            "examples": dict(zip(self.labels, self.example_counts, strict=True)),
            **asdict(self.settings),
            **asdict(self.preprocessing),
            "frame": self.frame,
            "topics": list(self.topics),
            "warnings": list(self.warnings),
        }

    def save(self, path: str | Path) -> None:
        write_array_file(path, KIND, FORMAT_VERSION, self)

    @classmethod
    def load(cls, path: str | Path) -> "GestureModel":
        return read_array_file(path, KIND, FORMAT_VERSION, cls)
