"""From labelled recordings to a gesture model."""

from collections import Counter
from collections.abc import Sequence

from trajsig_ros.descriptors.catalog import Descriptor
from trajsig_ros.recognition.model import METHODS, GestureModel, TrainingSettings
from trajsig_ros.recognition.training.checks import training_warnings
from trajsig_ros.recognition.training.classifiers import fit_classifier
from trajsig_ros.recognition.training.gathering import gather
from trajsig_ros.recognition.training.poses import fit_poses
from trajsig_ros.recognition.training.spotter import fit_spotter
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
    training_set = gather(recordings, preprocessing or Preprocessing(), settings)
    preprocessing, layout = training_set.preprocessing, training_set.layout
    # A frame does not stay fixed to anything when the camera moves.
    origin = preprocessing.origin_point if settings.ignores_view else preprocessing.origin
    hands = () if settings.ignores_view else (len(layout.hands), layout.spatial)
    invariances = settings.ignores_view, bool(origin)
    descriptor = Descriptor(settings.descriptor, *invariances, layout.groups, *hands)
    method, classifier, held_out, spotter = METHODS[settings.method], None, None, None
    if training_set.examples:
        classifier, held_out = fit_classifier(training_set, descriptor, method)
        spotter = fit_spotter(training_set, descriptor, method) if for_streams else None
    learnt = training_set.examples + training_set.poses
    counts = Counter(one.segments[0].label for one in learnt if not training_set.is_mirrored(one))
    return GestureModel(
        labels=tuple(sorted(counts)),
        example_counts=tuple(counts[label] for label in sorted(counts)),
        settings=settings,
        preprocessing=preprocessing,
        frame=learnt[0].trajectory.frame,
        topics=tuple(topics),
        layout=layout,
        descriptor=descriptor,
        classifier=classifier,
        min_reach=training_set.min_reach,
        rest_pose=training_set.rest_pose,
        spotter=spotter,
        poses=fit_poses(training_set, descriptor) if settings.held else None,
        examples=tuple(training_set.raw),
        warnings=tuple(training_warnings(training_set, held_out, spotter)),
    )
