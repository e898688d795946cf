"""Trains any method, and scores examples that it has not seen, for calibration and warnings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Floats, Ints
from trajsig_ros.descriptors.catalog import Descriptor
from trajsig_ros.recognition.material import Material
from trajsig_ros.recognition.methods.fv_svm import FisherSvm
from trajsig_ros.recognition.model import METHODS, Classifier
from trajsig_ros.recognition.variation import garbled, linear_changes, stretch_of, varied
from trajsig_ros.trajectory.types import Trajectory

# Varied copies help most when examples are few, and their cost grows with the square.
COPY_BUDGET = 3000
MAX_COPIES = 12
JUNK_COUNT = 120
MAX_BACKGROUND = 1500
# With fewer classes than this, the other classes do not show enough of what a gesture is not.
FEW_CLASSES = 5
MAX_HELD_OUT = 150


@dataclass(frozen=True)
class Trial:
    """The scores of the examples at `rows` while they were left out, and that of junk."""

    rows: Ints
    scores: Floats
    junk_score: float


def fit_classifier(
    material: Material, descriptor: Descriptor, method: str
) -> tuple[Classifier, Trial]:
    source = _Source(material, descriptor)
    fisher = method == "fv-svm"
    classifier, rows, scores = _fit_fisher(source) if fisher else _fit_twice(source, method)
    junk = _scores(classifier, source.junk(JUNK_COUNT)).max(axis=1)
    # Distances and likelihoods have no floor, so most junk scores far below any real motion.
    return classifier, Trial(rows, scores, float(np.quantile(junk, 0.5 if fisher else 0.8)))


class _Source:
    """Descriptions of the examples, of varied copies of them, and of non-gestures."""

    def __init__(self, material: Material, descriptor: Descriptor) -> None:
        self.classes, self.groups = material.classes, material.groups
        self._background = material.background
        self.blocks = descriptor.blocks(len(material.preprocessing.points))
        self._describe, self._random = descriptor.describe, np.random.default_rng(0)
        self._gestures = [example.trajectory for example in material.examples]
        self.examples = [self._describe(gesture) for gesture in self._gestures]

    def copies(self, rows: Ints) -> list[Floats]:
        changes = linear_changes(len(rows), self._random)
        return [
            self._describe(varied(self._gestures[row], change, self._random))
            for row, change in zip(rows, changes, strict=True)
        ]

    def junk(self, count: int) -> list[Floats]:
        return [
            self._describe(
                garbled(self._any(self._gestures), self._any(self._gestures), self._random)
            )
            for _ in range(count)
        ]

    def background(self) -> list[Floats]:
        """Stretches of the user's "none" examples, each as long as some gesture at most."""
        seconds = sum(motion.duration for motion in self._background)
        count = max(min(len(self._background), MAX_BACKGROUND), min(round(seconds), 500))
        return [
            self._describe(
                stretch_of(
                    self._background[index % len(self._background)],
                    1.5 * self._any(self._gestures).duration,
                    self._random,
                )
            )
            for index in range(count)
        ]

    def _any(self, motions: Sequence[Trajectory]) -> Trajectory:
        return motions[int(self._random.integers(len(motions)))]


def _fit_fisher(source: _Source) -> tuple[Classifier, Ints, Floats]:
    """One fit gives every example's held-out scores in closed form."""
    count, classes = len(source.classes), source.classes
    copied = np.tile(
        np.arange(count), min(max(round((COPY_BUDGET / count) ** 0.5), 1), MAX_COPIES) - 1
    )
    others = source.background() + source.junk(JUNK_COUNT if classes.max() + 1 < FEW_CLASSES else 0)
    rows = np.concatenate([np.arange(count), copied])
    groups = count + np.arange(len(rows) + len(others))
    # A class's only example cannot be left out with its copies, so each of them goes alone.
    shared = np.flatnonzero(np.bincount(classes)[classes[rows]] > 1)
    groups[shared] = source.groups[rows[shared]]
    classifier, scores = FisherSvm.fit_held_out(
        source.examples + source.copies(copied) + others,
        np.concatenate([classes[rows], np.full(len(others), -1)]),
        source.blocks,
        groups,
    )
    return classifier, rows[:count], scores[:count]


def _fit_twice(source: _Source, method: str) -> tuple[Classifier, Ints, Floats]:
    """A second fit without a third of each class scores that third."""
    classes, fit = source.classes, METHODS[method].fit
    classifier = fit(source.examples, classes, source.blocks)
    left_out = np.zeros(len(classes), bool)
    for index in range(classes.max() + 1):
        groups = np.unique(source.groups[classes == index])
        left_out |= (classes == index) & np.isin(source.groups, groups[1::3])
    if not left_out.any():
        rows = np.resize(np.arange(len(classes)), max(len(classes), 20))
        return classifier, rows, _scores(classifier, source.copies(rows))
    partial = fit(
        [source.examples[row] for row in np.flatnonzero(~left_out)],
        classes[~left_out],
        source.blocks,
    )
    rows = np.random.default_rng(0).permutation(np.flatnonzero(left_out))[:MAX_HELD_OUT]
    return classifier, rows, _scores(partial, [source.examples[row] for row in rows])


def _scores(classifier: Classifier, descriptions: Sequence[Floats]) -> Floats:
    return np.array([classifier.scores(description) for description in descriptions])
