"""The gesture model as a scikit-learn classifier, for its model selection."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from trajsig_ros.recognition.training import TrainingSettings, train
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.types import Trajectory


class GestureClassifier(ClassifierMixin, BaseEstimator):
    """X is a list of raw trajectories, one gesture each. After `fit`, `model_` is the model."""

    def __init__(
        self,
        method: str = "fv-svm",
        descriptor: str = "motion",
        view_invariant: bool = False,
        preprocessing: Preprocessing | None = None,
    ) -> None:
        self.method = method
        self.descriptor = descriptor
        self.view_invariant = view_invariant
        self.preprocessing = preprocessing

    def fit(self, X: Sequence[Trajectory], y: Sequence[Any]) -> "GestureClassifier":
        self.classes_ = np.unique(y)
        recordings = [
            Recording.of_gesture(f"example {row}", trajectory, str(label))
            for row, (trajectory, label) in enumerate(zip(X, np.asarray(y), strict=True))
        ]
        settings = TrainingSettings(self.method, self.descriptor, self.view_invariant)
        self.model_ = train(recordings, settings, self.preprocessing)
        return self

    def predict(self, X: Sequence[Trajectory]) -> NDArray[Any]:
        classes = {str(label): label for label in self.classes_}
        return np.array([classes[self.model_.classify(trajectory).label] for trajectory in X])
