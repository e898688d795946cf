"""The descriptors by name, behind one interface."""

from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.descriptors import motion
from trajsig_ros.descriptors.lrfb import describe_lrfb
from trajsig_ros.descriptors.signature import SIGNATURE_WIDTH, describe_signature
from trajsig_ros.errors import TrajsigError
from trajsig_ros.trajectory.types import Trajectory

DESCRIPTORS = ("motion", "signature", "lrfb")


@dataclass(frozen=True)
class Descriptor:
    """`anchored` says that positions mean something, because they are relative to an origin."""

    name: str = "motion"
    view_invariant: bool = False
    anchored: bool = False

    def __post_init__(self) -> None:
        if self.name not in DESCRIPTORS:
            raise TrajsigError(f"no descriptor {self.name!r}; there are {', '.join(DESCRIPTORS)}")

    def describe(self, trajectory: Trajectory) -> Floats:
        """(frames, features) for a clean trajectory."""
        if self.name == "signature":
            return describe_signature(trajectory)
        if self.name == "lrfb":
            return describe_lrfb(trajectory, view_invariant=self.view_invariant)
        whole = np.array([[trajectory.times[0], trajectory.times[-1]]])
        return motion.describe_windows(
            trajectory.times, trajectory.positions, whole, self.anchored, self.view_invariant
        )[0]

    def blocks(self, points: int) -> tuple[int, ...]:
        """The widths of the groups of features that a method may model apart."""
        if self.name == "motion":
            return motion.blocks(points)
        return (SIGNATURE_WIDTH if self.name == "signature" else 7,) * points
