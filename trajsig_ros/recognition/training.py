"""From labelled recordings to a gesture model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trajsig_ros.arrays import Floats, Ints
from trajsig_ros.descriptors.catalog import Descriptor
from trajsig_ros.recognition.calibration import Calibration
from trajsig_ros.recognition.material import Material, gather
from trajsig_ros.recognition.methods.fv_svm import FisherSvm
from trajsig_ros.recognition.model import METHODS, Classifier, GestureModel, TrainingSettings
from trajsig_ros.recognition.spotter_training import fit_spotter
from trajsig_ros.recognition.variation import garbled, linear_changes, varied
from trajsig_ros.trajectory.preprocessing import FIXED_FRAME, Preprocessing
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.types import Trajectory

__all__ = ["TrainingSettings", "train"]

JUNK = 0.3
COPIES = 3000
HELD_OUT = 150


def train(
    recordings: Sequence[Recording],
    settings: TrainingSettings = TrainingSettings(),  # noqa: B008
    preprocessing: Preprocessing = Preprocessing(),  # noqa: B008
    topics: Sequence[str] = (),
) -> GestureModel:
    """Learn from cut gestures, labelled streams or both. The same input gives the same model.

    Examples labelled "none", and the unlabelled parts of streams, teach what is not a gesture.
    """
    material = gather(recordings, preprocessing)
    origin = preprocessing.origin
    # A frame does not stay fixed to anything when the camera moves.
    anchored = bool(origin) and not (settings.view_invariant and origin == FIXED_FRAME)
    descriptor = Descriptor(settings.descriptor, settings.view_invariant, anchored)
    classifier, held_out, classes, junk = _fit_classifier(material, descriptor, settings.method)
    # The signature ignores place and view by itself, so its spotter must too.
    turnable = settings.view_invariant or settings.descriptor == "signature"
    spotter = fit_spotter(
        material.examples, material.streams, material.background, material.labels,
        anchored and not (turnable and origin == FIXED_FRAME), turnable,
    )
    return GestureModel(
        labels=material.labels,
        example_counts=tuple(np.bincount(material.classes).tolist()),
        settings=settings,
        preprocessing=material.preprocessing,
        frame=material.examples[0].trajectory.frame,
        topics=tuple(topics),
        descriptor=descriptor,
        classifier=classifier,
        calibration=Calibration.fit(held_out, classes, junk),
        spotter=spotter,
        acts_early=any(example.segments[0].action is not None for example in material.examples),
        warnings=tuple(material.warnings),
    )


def _fit_classifier(material: Material, descriptor: Descriptor, method: str):
    random = np.random.default_rng(0)
    gestures = [example.trajectory for example in material.examples]
    count, classes = len(gestures), material.classes
    blocks = descriptor.blocks(len(gestures[0].names))
    groups = material.groups
    def copies(rows):
        return [varied(gestures[row], change, random) for row, change in zip(rows, linear_changes(len(rows), random), strict=True)]
    def junk(n):
        rows = random.integers(count, size=(n, 2))
        return [garbled(gestures[a], gestures[b], random) for a, b in rows], rows[:, 0]
    describe = lambda motions: [descriptor.describe(m) for m in motions]
    descriptions = describe(gestures)
    if method == "fv-svm":
        rows = np.tile(np.arange(count), int(np.clip(round((COPIES / count) ** 0.5), 1, 12)) - 1)
        bad, sources = junk(int(np.clip(JUNK * (count + len(rows)), 50, 600)))
        classifier, scores = FisherSvm.fit_held_out(
            descriptions + describe(copies(rows) + bad),
            np.concatenate([classes, classes[rows], np.full(len(bad), -1)]), blocks,
            np.concatenate([groups, groups[rows], groups[sources]]))
        return classifier, scores[:count], classes, scores[-len(bad):]
    classifier = METHODS[method].fit(descriptions, classes, blocks)
    rows = random.integers(count, size=HELD_OUT)
    return classifier, np.array([classifier.scores(d) for d in describe(copies(rows))]), classes[rows], np.array([classifier.scores(d) for d in describe(junk(50)[0])])
