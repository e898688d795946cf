"""From labelled recordings to a gesture model."""

from collections.abc import Sequence

import numpy as np

from trajsig_ros.descriptors.catalog import Descriptor
from trajsig_ros.recognition.calibration import Calibration
from trajsig_ros.recognition.checks import training_warnings
from trajsig_ros.recognition.classifier_training import Trial, fit_classifier
from trajsig_ros.recognition.early import early_material
from trajsig_ros.recognition.material import Material, gather
from trajsig_ros.recognition.model import GestureModel, Judge, TrainingSettings
from trajsig_ros.recognition.spotter_training import fit_spotter
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import Recording

__all__ = ["TrainingSettings", "train"]


def train(
    recordings: Sequence[Recording],
    settings: TrainingSettings | None = None,
    preprocessing: Preprocessing | None = None,
    topics: Sequence[str] = (),
) -> GestureModel:
    """Learn from cut gestures, labelled streams or both. The same input gives the same model.

    Examples labelled "none", and the unlabelled parts of streams, teach what is not a gesture.
    """
    settings = settings or TrainingSettings()
    material = gather(recordings, preprocessing or Preprocessing())
    # The signature ignores the view by itself, so its spotter must too.
    view_invariant = settings.view_invariant or settings.descriptor == "signature"
    # A frame does not stay fixed to anything when the camera moves.
    origin = (
        material.preprocessing.origin_point if view_invariant else material.preprocessing.origin
    )
    descriptor = Descriptor(settings.descriptor, view_invariant, anchored=bool(origin))
    judge, trial = _fit_judge(material, descriptor, settings.method)
    spotter, early_judge = fit_spotter(material, descriptor), None
    if material.has_actions:
        early_judge, _ = _fit_judge(early_material(material, spotter), descriptor, settings.method)
    return GestureModel(
        labels=material.labels,
        example_counts=tuple(np.bincount(material.classes).tolist()),
        settings=settings,
        preprocessing=material.preprocessing,
        frame=material.examples[0].trajectory.frame,
        topics=tuple(topics),
        descriptor=descriptor,
        judge=judge,
        spotter=spotter,
        early_judge=early_judge,
        warnings=tuple(training_warnings(material, trial)),
    )


def _fit_judge(material: Material, descriptor: Descriptor, method: str) -> tuple[Judge, Trial]:
    classifier, trial = fit_classifier(material, descriptor, method)
    classes = material.classes[trial.rows]
    calibration = Calibration.fit(trial.scores, classes, trial.junk_score, _slack(material))
    return Judge(classifier, calibration), trial


def _slack(material: Material) -> float:
    """The more like the training set a held-out example is, the more its score flatters."""
    if material.has_people:
        return 0.5
    return 0.58 if len(material.examples) > len(material.labels) else 0.82
