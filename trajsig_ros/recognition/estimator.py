"""The gesture model as a scikit-learn classifier, for its model selection."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from trajsig_ros.recognition.training import TrainingSettings, train
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.types import Trajectory


class GestureClassifier(ClassifierMixin, BaseEstimator):
    """X is a list of raw trajectories, one gesture each. After `fit`, `model_` is the model,
    which has no spotter and so cannot be given streams."""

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
        self.model_ = train(recordings, settings, self.preprocessing, for_streams=False)
        return self

    def predict_proba(self, X: Sequence[Trajectory]) -> NDArray[Any]:
        """(len(X), classes), in the order of `classes_`. A class "none" is never predicted."""
        check_is_fitted(self)
        columns = [list(map(str, self.classes_)).index(label) for label in self.model_.labels]
        chances = np.zeros((len(X), len(self.classes_)))
        for row, trajectory in enumerate(X):
            chances[row, columns] = self.model_.probabilities(trajectory)
        return chances

    def predict(self, X: Sequence[Trajectory]) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])
