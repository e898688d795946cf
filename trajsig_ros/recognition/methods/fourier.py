"""Solution 4, the baseline: the first Fourier coefficients (Wu and Li 2009, section 5.4)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Floats, Ints, check_shape
from trajsig_ros.recognition.methods.method import Method
from trajsig_ros.recognition.methods.standardising import Standardiser

FREQUENCIES = 5


@dataclass(frozen=True, eq=False)
class Fourier(Method):
    """`references` holds each class's mean `coefficients`."""

    standardiser: Standardiser
    references: Floats

    def __post_init__(self) -> None:
        features = len(self.standardiser.centre)
        check_shape("the references", self.references, None, 2, FREQUENCIES, features)

    @classmethod
    def fit(cls, descriptions: Sequence[Floats], classes: Ints, blocks: Sequence[int]) -> "Fourier":
        standardiser = Standardiser.fit(descriptions, blocks)
        groups = standardiser.by_class(descriptions, classes)
        means = [np.mean([coefficients(one) for one in group], axis=0) for group in groups]
        return cls(standardiser, np.array(means))

    def scores(self, description: Floats) -> Floats:
        """Minus D_F, the mean distance from each class's coefficients."""
        apart = self.references - coefficients(self.standardiser(description))
        return -np.hypot(apart[:, 0], apart[:, 1]).mean(axis=(1, 2))


def coefficients(sequence: Floats) -> Floats:
    """(2, FREQUENCIES, features): the real and imaginary parts of eq. 42, divided by the length."""
    frames = len(sequence)
    angles = np.outer(np.arange(FREQUENCIES), np.arange(frames)) * (-2 * np.pi / frames)
    return np.array([np.cos(angles), np.sin(angles)]) @ sequence / frames
