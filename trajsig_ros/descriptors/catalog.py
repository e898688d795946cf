"""The descriptors by name, behind one interface."""

from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.descriptors import motion
from trajsig_ros.descriptors.layout import SHAPE, TIPS, fingertips
from trajsig_ros.descriptors.lrfb import describe_lrfb
from trajsig_ros.descriptors.signature import SIGNATURE_WIDTH, describe_signature
from trajsig_ros.errors import TrajsigError
from trajsig_ros.trajectory.resampling import resample, to_length
from trajsig_ros.trajectory.types import Trajectory

DESCRIPTORS = ("motion", "signature", "lrfb")


@dataclass(frozen=True)
class Descriptor:
    """`anchored` says that positions mean something, because they are relative to an origin.

    `groups` are a layout's: the trajectory's last points are then axes and scalars, not places.
    The fingertips of its `hands` are described too, from the parts at `first_shape`.
    """

    name: str = "motion"
    view_invariant: bool = False
    anchored: bool = False
    groups: tuple[int, ...] = ()
    hands: int = 0
    first_shape: int = 0

    def __post_init__(self) -> None:
        if self.name not in DESCRIPTORS:
            raise TrajsigError(f"no descriptor {self.name!r}; there are {', '.join(DESCRIPTORS)}")

    def describe(self, trajectory: Trajectory) -> Floats:
        """(frames, features) for a clean trajectory."""
        if not self.groups:
            return self._of_places(trajectory)
        places = len(trajectory.names) - sum(self.groups)
        values = resample(trajectory.times, trajectory.positions, motion.FRAMES)
        others = [motion.describe_values(values[:, places:])]
        for hand in range(self.hands):
            shape = values[:, self.first_shape + SHAPE * hand :]
            rays = fingertips(values[:, places + 2 * hand :], shape)
            tips = values[:, places - self.hands + hand, None] + rays
            others += [motion.describe_values(rays), motion.describe_values(tips, moves=True)]
        if not places:
            return others[0]
        first = self._of_places(trajectory.select(trajectory.names[:places]))
        return np.hstack([first, to_length(np.hstack(others), len(first))])

    def blocks(self, points: int) -> tuple[int, ...]:
        """The widths of the groups of features that a method may model apart."""
        places = points - sum(self.groups)
        others = [motion.VALUES * size for size in (*self.groups, *(1,) * 2 * TIPS * self.hands)]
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
