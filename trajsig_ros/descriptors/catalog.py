"""The descriptors by name, behind one interface."""

from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.descriptors import motion
from trajsig_ros.descriptors.lrfb import describe_lrfb
from trajsig_ros.descriptors.signature import SIGNATURE_WIDTH, describe_signature
from trajsig_ros.errors import TrajsigError
from trajsig_ros.trajectory.resampling import to_length
from trajsig_ros.trajectory.types import Trajectory

DESCRIPTORS = ("motion", "signature", "lrfb")


@dataclass(frozen=True)
class Descriptor:
    """`anchored` says that positions mean something, because they are relative to an origin.

    `groups` are a layout's: the trajectory's last points are then axes and scalars, not places.
    """

    name: str = "motion"
    view_invariant: bool = False
    anchored: bool = False
    groups: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        if self.name not in DESCRIPTORS:
            raise TrajsigError(f"no descriptor {self.name!r}; there are {', '.join(DESCRIPTORS)}")

    def describe(self, trajectory: Trajectory) -> Floats:
        """(frames, features) for a clean trajectory."""
        if not self.groups:
            return self._of_places(trajectory)
        places = len(trajectory.names) - sum(self.groups)
        others = motion.describe_values(trajectory.times, trajectory.positions[:, places:])
        if not places:
            return others
        first = self._of_places(trajectory.select(trajectory.names[:places]))
        return np.hstack([first, to_length(others, len(first))])

    def blocks(self, points: int) -> tuple[int, ...]:
        """The widths of the groups of features that a method may model apart."""
        places, others = points - sum(self.groups), [motion.VALUES * size for size in self.groups]
        if self.name == "motion":
            return (*motion.blocks(places), *others)
        return (*(SIGNATURE_WIDTH if self.name == "signature" else 7,) * places, *others)

    def _of_places(self, trajectory: Trajectory) -> Floats:
        if self.name == "signature":
            return describe_signature(trajectory)
        if self.name == "lrfb":
            return describe_lrfb(trajectory, view_invariant=self.view_invariant)
        whole = np.array([[trajectory.times[0], trajectory.times[-1]]])
        return motion.describe_windows(
            trajectory.times, trajectory.positions, whole, self.anchored, self.view_invariant
        )[0]
