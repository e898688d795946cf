"""From labelled recordings to a gesture model."""

from collections.abc import Sequence

import numpy as np

from trajsig_ros.descriptors.catalog import Descriptor
from trajsig_ros.recognition.model import METHODS, GestureModel, TrainingSettings
from trajsig_ros.recognition.training.checks import training_warnings
from trajsig_ros.recognition.training.classifiers import fit_classifier
from trajsig_ros.recognition.training.spotter import fit_spotter
from trajsig_ros.recognition.training.training_set import gather
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import Recording

__all__ = ["TrainingSettings", "train"]


def train(
    recordings: Sequence[Recording],
    settings: TrainingSettings | None = None,
    preprocessing: Preprocessing | None = None,
    topics: Sequence[str] = (),
    for_streams: bool = True,
) -> GestureModel:
    """Learn from cut gestures, labelled streams or both. The same input gives the same model.

    Examples labelled "none", and the unlabelled parts of streams, teach what is not a gesture.
    Without `for_streams` it gets no spotter, which saves time, and only classifies.
    """
    settings = settings or TrainingSettings()
    training_set = gather(recordings, preprocessing or Preprocessing())
    preprocessing, method = training_set.preprocessing, METHODS[settings.method]
    # The signature ignores the view by itself, so its spotter must too.
    view_invariant = settings.view_invariant or settings.descriptor == "signature"
    # A frame does not stay fixed to anything when the camera moves.
    origin = preprocessing.origin_point if view_invariant else preprocessing.origin
    descriptor = Descriptor(settings.descriptor, view_invariant, anchored=bool(origin))
    classifier, held_out = fit_classifier(training_set, descriptor, method)
    return GestureModel(
        labels=training_set.labels,
        example_counts=tuple(np.bincount(training_set.classes).tolist()),
        settings=settings,
        preprocessing=preprocessing,
        frame=training_set.gestures[0].frame,
        topics=tuple(topics),
        descriptor=descriptor,
        classifier=classifier,
        min_reach=training_set.min_reach,
        rest_pose=training_set.rest_pose,
        spotter=fit_spotter(training_set, descriptor, method) if for_streams else None,
        examples=tuple(training_set.raw),
        warnings=tuple(training_warnings(training_set, held_out)),
    )
