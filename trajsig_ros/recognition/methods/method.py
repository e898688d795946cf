"""The one interface between training and the classification methods."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from trajsig_ros.arrays import Floats, Ints

BACKGROUND = -1
MAX_HELD_OUT = 150


@dataclass(frozen=True, eq=False)
class Descriptions:
    """What every method learns from: `count` examples, then varied copies and non-gestures.

    The class of a non-gesture is BACKGROUND. Rows of one of `groups` are left out together.
    """

    values: Sequence[Floats]
    classes: Ints
    groups: Ints
    blocks: Sequence[int]
    count: int


class Method(ABC):
    """A trained classifier of descriptions, each a finite (frames, features) array."""

    # The quantile of junk's scores that stands for junk. Distances and likelihoods have no floor,
    # so most junk scores far below any real motion.
    JUNK_QUANTILE: ClassVar[float] = 0.8
    # Whether an example scores about 1, and what is like none about 0.
    UNIT_SCORES: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def fit(cls, descriptions: Sequence[Floats], classes: Ints, blocks: Sequence[int]) -> "Method":
        """Learn from one or more examples of each of the classes 0, 1, ...

        `blocks` are the widths of groups of adjacent features that may be modelled apart.
        """

    @abstractmethod
    def scores(self, description: Floats) -> Floats:
        """How well it fits each class. Higher is better, and low for all if it is like none."""

    @classmethod
    def fit_held_out(cls, data: Descriptions) -> tuple["Method", Ints, Floats]:
        """Learn from all of `data`. Also gives some examples' rows, and their scores when left out.

        Unless a method knows better, background is one more class, the last, and a second fit
        without a third of each class scores that third.
        """
        gestures = int(data.classes.max()) + 1
        classes = np.where(data.classes == BACKGROUND, gestures, data.classes)
        left_out = np.zeros(len(classes), bool)
        for index in range(gestures):
            groups = np.unique(data.groups[classes == index])
            third = groups[::3][: (len(groups) + 1) // 3]
            left_out |= (classes == index) & np.isin(data.groups, third)
        kept = np.flatnonzero(~left_out).tolist()
        partial = cls.fit([data.values[row] for row in kept], classes[kept], data.blocks)
        rows = np.random.default_rng(0).permutation(np.flatnonzero(left_out[: data.count]))
        scores = [partial.scores(data.values[row])[:gestures] for row in rows[:MAX_HELD_OUT]]
        return cls.fit(data.values, classes, data.blocks), rows[:MAX_HELD_OUT], np.array(scores)
