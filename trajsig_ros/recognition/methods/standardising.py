"""Putting features of different units on one scale, for methods that measure distances."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Floats, Ints, check_shape
from trajsig_ros.errors import TrajsigError

# A feature that hardly varies in training, such as the torsion of flat gestures, would magnify
# later noise without limit. So each variance gets this share of its block's mean variance added.
VARIANCE_FLOOR = 0.05


@dataclass(frozen=True, eq=False)
class Standardiser:
    centre: Floats
    scale: Floats

    def __post_init__(self) -> None:
        check_shape("the features' centre", self.centre, None)
        check_shape("the features' scale", self.scale, len(self.centre))
        if not (self.scale > 0).all():
            raise TrajsigError("the features' scale must be positive")

    @classmethod
    def fit(cls, descriptions: Sequence[Floats], blocks: Sequence[int]) -> "Standardiser":
        frames = sum(len(one) for one in descriptions)
        centre = np.sum([one.sum(axis=0, dtype=np.float64) for one in descriptions], 0) / frames
        variance = sum(((one - centre) ** 2).sum(axis=0) for one in descriptions) / frames
        typical = [part.mean() for part in np.split(variance, np.cumsum(blocks)[:-1])]
        floor = np.repeat(np.maximum(typical, 0.01 * np.mean(typical)), blocks)
        return cls(centre, np.sqrt(variance + VARIANCE_FLOOR * floor + 1e-8))

    def __call__(self, description: Floats) -> Floats:
        check_shape("the description", description, None, len(self.centre))
        return (description - self.centre) / self.scale

    def by_class(self, descriptions: Sequence[Floats], classes: Ints) -> list[list[Floats]]:
        """The standardised examples of class 0, 1, ..."""
        groups: list[list[Floats]] = [[] for _ in range(int(np.max(classes)) + 1)]
        for description, label in zip(descriptions, classes, strict=True):
            groups[label].append(self(description))
        return groups
