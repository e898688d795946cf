"""A trained gesture model."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, cast

from trajsig_ros.arrays import Floats, check_shape
from trajsig_ros.descriptors.catalog import DESCRIPTORS, Descriptor
from trajsig_ros.errors import TrajsigError
from trajsig_ros.models.linear import softmax
from trajsig_ros.recognition.calibration import CalibratedClassifier
from trajsig_ros.recognition.methods.dtw import NearestWarp
from trajsig_ros.recognition.methods.fourier import Fourier
from trajsig_ros.recognition.methods.fv_svm import FisherSvm
from trajsig_ros.recognition.methods.gmm_bayes import GmmBayes
from trajsig_ros.recognition.methods.mahalanobis import Mahalanobis
from trajsig_ros.recognition.methods.method import Method
from trajsig_ros.recognition.spotting.spotter import Spotter
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.cleaning import with_stand_ins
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
    for points that are lost. `examples` are the raw recordings that it learnt from.
    """

    labels: tuple[str, ...]
    example_counts: tuple[int, ...]
    settings: TrainingSettings
    preprocessing: Preprocessing
    frame: str
    topics: tuple[str, ...]
    descriptor: Descriptor
    classifier: CalibratedClassifier
    min_reach: float
    rest_pose: Floats
    spotter: Spotter | None
    examples: tuple[Recording, ...]
    warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.labels or not self.preprocessing.points:
            raise TrajsigError("a model must have labels and points")
        if len(self.example_counts) != len(self.labels):
            raise TrajsigError("a model must count the examples of each label")
        check_shape("the rest pose", self.rest_pose, len(self.preprocessing.points), 3)

    def classify(self, trajectory: Trajectory, sensitivity: float = 0.5) -> Classification:
        """Name the one gesture in a raw trajectory. Rest before and after it does not matter."""
        gesture = self._gesture_in(trajectory)
        label, confidence, fit = self.assess(gesture, self.classifier)
        if reach(gesture) <= self.min_reach:
            return Classification(label, 0.0, False)
        return Classification(label, confidence, fit >= 1 - 2 * sensitivity)

    def probabilities(self, trajectory: Trajectory) -> Floats:
        """Of each label, given that the raw trajectory holds one of the gestures."""
        description = self.descriptor.describe(self._gesture_in(trajectory))
        scores, _ = self.classifier.assess(description, len(self.labels))
        return softmax(self.classifier.calibration.sharpness * scores)

    def cleaned(self, chosen: Trajectory) -> Trajectory:
        """Chosen points as the descriptor takes them: complete, clean and smooth."""
        anchored = bool(self.preprocessing.origin)
        return self.preprocessing.cleaned(with_stand_ins(chosen, self.rest_pose, anchored))

    def assess(
        self, gesture: Trajectory, classifier: CalibratedClassifier
    ) -> tuple[str, float, float]:
        """The best label for a preprocessed gesture, its confidence, and its calibrated fit."""
        scores, fit = classifier.assess(self.descriptor.describe(gesture), len(self.labels))
        best = int(scores.argmax())
        return self.labels[best], float(classifier.calibration.probabilities(scores)[best]), fit

    def _gesture_in(self, raw: Trajectory) -> Trajectory:
        if len(raw) == 0:
            raise TrajsigError("the trajectory is empty")
        return without_rest(self.cleaned(self.preprocessing.choose(raw)))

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
