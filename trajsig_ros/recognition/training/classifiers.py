"""Trains any method in the same way, and calibrates it on examples that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Floats, Ints
from trajsig_ros.descriptors.catalog import Descriptor
from trajsig_ros.recognition.calibration import CalibratedClassifier, ScoreCalibration
from trajsig_ros.recognition.methods.method import BACKGROUND, Descriptions, Method
from trajsig_ros.recognition.training.augmentation import (
    garbled,
    linear_changes,
    stretch_of,
    varied,
)
from trajsig_ros.recognition.training.training_set import TrainingSet
from trajsig_ros.trajectory.types import Trajectory

# Varied copies help most when examples are few, and their cost grows with the square.
COPY_BUDGET = 3000
MAX_COPIES = 12
JUNK_COUNT = 120
MAX_BACKGROUND = 1500
# With fewer classes than this, the other classes do not show enough of what a gesture is not.
FEW_CLASSES = 5


@dataclass(frozen=True)
class HeldOut:
    """The scores of the examples at `rows` while they were left out, and that of junk."""

    rows: Ints
    scores: Floats
    junk_score: float


def fit_classifier(
    training_set: TrainingSet,
    descriptor: Descriptor,
    method: type[Method],
    mistakes: Sequence[Trajectory] = (),
) -> tuple[CalibratedClassifier, HeldOut]:
    """`mistakes` are cut motions that are no gestures."""
    random, count = np.random.default_rng(0), len(training_set.labels)
    fitted, rows, scores = method.fit_held_out(
        _descriptions(training_set, descriptor, mistakes, random)
    )
    junk = [fitted.scores(descriptor.describe(one))[:count] for one in _junk(training_set, random)]
    junk_score = float(np.quantile(np.max(junk, axis=1), method.JUNK_QUANTILE))
    calibration = ScoreCalibration.fit(
        scores, training_set.classes[rows], junk_score, _slack(training_set)
    )
    return CalibratedClassifier(fitted, calibration), HeldOut(rows, scores, junk_score)


def varied_copies(
    gestures: Sequence[Trajectory], random: np.random.Generator, spatial: int | None = None
) -> tuple[list[Trajectory], Ints]:
    """The copies that fill up a small training set, and which gesture each is of."""
    rounds = min(max(round((COPY_BUDGET / len(gestures)) ** 0.5), 1), MAX_COPIES) - 1
    rows = np.tile(np.arange(len(gestures)), rounds)
    changes = zip(rows, linear_changes(len(rows), random), strict=True)
    return [varied(gestures[row], change, random, spatial=spatial) for row, change in changes], rows


def _descriptions(
    training_set: TrainingSet,
    descriptor: Descriptor,
    mistakes: Sequence[Trajectory],
    random: np.random.Generator,
) -> Descriptions:
    gestures, classes = training_set.gestures, training_set.classes
    others = [*_background(training_set, random), *mistakes]
    if len(training_set.labels) < FEW_CLASSES:
        others += _junk(training_set, random)
    copies, copied = varied_copies(gestures, random, training_set.layout.spatial)
    rows = np.concatenate([np.arange(len(gestures)), copied])
    groups = len(gestures) + np.arange(len(rows) + len(others))
    # A class's only example cannot be left out with its copies, so each of them goes alone.
    shared = np.flatnonzero(np.bincount(classes)[classes[rows]] > 1)
    groups[shared] = training_set.groups[rows[shared]]
    return Descriptions(
        [descriptor.describe(motion) for motion in (*gestures, *copies, *others)],
        np.concatenate([classes[rows], np.full(len(others), BACKGROUND)]),
        groups,
        descriptor.blocks(len(training_set.layout.limbs)),
        len(gestures),
    )


def _junk(training_set: TrainingSet, random: np.random.Generator) -> list[Trajectory]:
    gestures = training_set.gestures
    return [
        garbled(_any(gestures, random), _any(gestures, random), random) for _ in range(JUNK_COUNT)
    ]


def _background(training_set: TrainingSet, random: np.random.Generator) -> list[Trajectory]:
    """Stretches of the user's "none" examples and poses, each as long as some gesture at most."""
    motions = training_set.background + [pose.trajectory for pose in training_set.poses]
    seconds = sum(motion.duration for motion in motions)
    count = max(min(len(motions), MAX_BACKGROUND), min(round(seconds), 500))
    return [
        stretch_of(
            motions[index % len(motions)],
            1.5 * _any(training_set.gestures, random).duration,
            random,
        )
        for index in range(count)
    ]


def _any(motions: Sequence[Trajectory], random: np.random.Generator) -> Trajectory:
    return motions[int(random.integers(len(motions)))]


def _slack(training_set: TrainingSet) -> float:
    """The more like the training set a held-out example is, the more its score flatters."""
    if training_set.has_people:
        return 0.5
    return 0.58 if len(training_set.examples) > len(training_set.labels) else 0.82
