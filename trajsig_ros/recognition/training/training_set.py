"""What training works on: examples, streams, poses and background."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from trajsig_ros.arrays import Floats, Ints
from trajsig_ros.descriptors.catalog import Descriptor
from trajsig_ros.descriptors.layout import Layout
from trajsig_ros.recognition.spotting.frames import FrameFeatures
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import Recording, Segment
from trajsig_ros.trajectory.rest import reach
from trajsig_ros.trajectory.types import Trajectory

MIRRORED = "the mirror image of "
# A gesture with an action time is learnt up to this long (s) after it.
AFTER_ACTION = 0.05


@dataclass
class TrainingSet:
    """All are the `layout`'s parts. `examples` are single moving gestures without rest: those that
    came `isolated`, and those cut from `streams`. `unposed` is motion in which none of the `poses`
    is held. Only `raw` is as it was given, less the points that are not used."""

    preprocessing: Preprocessing
    rest_pose: Floats
    layout: Layout
    raw: list[Recording] = field(default_factory=list)
    examples: list[Recording] = field(default_factory=list)
    streams: list[Recording] = field(default_factory=list)
    isolated: list[Recording] = field(default_factory=list)
    poses: list[Recording] = field(default_factory=list)
    unposed: list[Trajectory] = field(default_factory=list)
    background: list[Trajectory] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    @cached_property
    def gestures(self) -> list[Trajectory]:
        return [example.trajectory for example in self.examples]

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted({example.segments[0].label for example in self.examples}))

    @cached_property
    def classes(self) -> Ints:
        return np.array([self.labels.index(example.segments[0].label) for example in self.examples])

    @cached_property
    def durations(self) -> Floats:
        return np.array([example.trajectory.duration for example in self.examples])

    @cached_property
    def reaches(self) -> Floats:
        return np.array([reach(example.trajectory) for example in self.examples])

    @property
    def min_reach(self) -> float:
        """A motion that reaches no further (m) is rest."""
        if not self.examples:
            return 0.0
        small, size = np.quantile(self.reaches, (0.05, 0.5)).tolist()
        return float(max(0.25 * small, 0.05 * size))

    @property
    def has_actions(self) -> bool:
        return any(example.segments[0].action is not None for example in self.examples)

    @cached_property
    def has_people(self) -> bool:
        """Whether each gesture comes from enough named people to leave one out."""
        pairs = {(example.segments[0].label, example.subject) for example in self.examples}
        return min(Counter(label for label, _ in pairs).values()) > 2

    @cached_property
    def groups(self) -> Ints:
        """What to leave out together: a person, or else one example."""
        if self.has_people:
            return np.unique([example.subject for example in self.examples], return_inverse=True)[1]
        return np.arange(len(self.examples))

    @cached_property
    def resting(self) -> Floats:
        """The rest pose as (parts, 3)."""
        names, channels = self.preprocessing.points, self.preprocessing.channels
        unknown = np.full((1, len(channels)), np.nan)
        pose = Trajectory(
            np.zeros(1), self.rest_pose[None], names, None, "", None, unknown, channels
        )
        return np.asarray(self.layout.parts(pose).positions[0])

    def frame_features(self, descriptor: Descriptor) -> FrameFeatures:
        layout, invariances = self.layout, (descriptor.anchored, descriptor.view_invariant)
        return FrameFeatures(layout.unit, layout.places, layout.spatial, *invariances)

    @staticmethod
    def is_mirrored(recording: Recording) -> bool:
        return recording.name.startswith(MIRRORED)


def due_part(motion: Trajectory, segment: Segment) -> Trajectory:
    """The gesture as far as it is seen before its event is due."""
    end = segment.end if segment.action is None else segment.action + AFTER_ACTION
    first, last = motion.times.searchsorted((segment.start, end))
    return motion.take(slice(first, max(last + 1, first + 3)))
