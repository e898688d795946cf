"""A gesture as a chain of phases, and its distance from the examples."""

from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Bools, Floats, check_shape
from trajsig_ros.errors import TrajsigError
from trajsig_ros.recognition.spotting.frames import STEP, FrameFeatures
from trajsig_ros.trajectory.resampling import to_length

# Examples are kept at this many frames, and motions compared with them at this many.
EXAMPLE_FRAMES, MOTION_FRAMES = 16, 32
# In a distance, the time from a gesture's start to its end counts as this many units.
ORDER = 0.7
_APART = np.subtract.outer(np.linspace(0, 1, MOTION_FRAMES), np.linspace(0, 1, EXAMPLE_FRAMES))
MAX_SECONDS = 60.0


@dataclass(frozen=True, eq=False)
class PhaseChain:
    """One way to make the gesture `label`, which usually takes `duration` (s).

    `examples` is (count, EXAMPLE_FRAMES, parts, 3), and `used` marks the parts that it moves.
    The last `unwanted` of the examples are look-alikes that were taught as none.
    `spread` is the distance that is expected between two attempts, and `least` the least
    `vigour` that passes without doubt.
    """

    label: str
    phases: int
    duration: float
    examples: Floats
    used: Bools
    least: Floats
    spread: float = 1.0
    unwanted: int = 0

    def __post_init__(self) -> None:
        check_shape("a chain's parts", self.used, None)
        check_shape("a chain's examples", self.examples, None, EXAMPLE_FRAMES, len(self.used), 3)
        check_shape("a chain's least vigour", self.least, 2)
        sizes = (
            self.phases - 1,
            self.duration,
            self.spread,
            self.least.min(),
            self.unwanted + 1,
            len(self.wanted),
        )
        if min(sizes) <= 0 or self.duration > MAX_SECONDS + 1 or not self.used.any():
            raise TrajsigError("a chain's sizes are impossible")
        object.__setattr__(self, "used", self.used.astype(bool))

    @property
    def wanted(self) -> Floats:
        return self.examples[: max(len(self.examples) - self.unwanted, 0)]

    @property
    def gap(self) -> float:
        """Frames between phases."""
        return max(self.duration / STEP / (self.phases - 1), 1.0)

    def is_path(self, features: FrameFeatures) -> bool:
        """Whether only places make the gesture, with no shapes, axes or channels."""
        return not self.used[features.places :].any()

    def calmed(self, parts: Floats, features: FrameFeatures) -> Floats:
        """(samples, parts, 3), with each idle limb standing where it stood in the examples."""
        if self.used.all():
            return parts
        still, places = self.wanted.mean(axis=(0, 1)), slice(features.places)
        if not features.anchored and self.used[places].any():
            still[places] += (parts.mean(axis=0) - still)[places][self.used[places]].mean(axis=0)
        return np.where(self.used[:, None], parts, still)

    def joining(self, parts: Floats, features: FrameFeatures) -> float:
        """How far idle limbs go along with the used ones, in any direction: 1 for a mirror image,
        and little for an arm that swings by itself."""
        used = self.used[: features.places]
        if used.all() or not used.any():
            return 0.0
        ways = (parts - parts.mean(axis=0))[:, : features.places]
        together = np.einsum("tpi,tqj->pqij", ways[:, ~used], ways[:, used])
        shared = np.linalg.svd(together, compute_uv=False).sum(axis=2).max()
        return float(shared / ((ways[:, used] ** 2).sum(axis=(0, 2)).max() + 1e-12))

    def nearest(self, parts: Floats, features: FrameFeatures) -> tuple[float, float]:
        """A motion's distances from the nearest example, and from the nearest look-alike."""
        own, unwanted = np.split(self.distances(parts, features), [len(self.wanted)])
        return float(own.min()), float(unwanted.min(initial=np.inf))

    def distances(self, parts: Floats, features: FrameFeatures) -> Floats:
        """From each example, as RMS in units: every frame of either to the nearest of the other
        (the chamfer distance). Unlike a warping path, it forgives another number of beats."""
        places = int(self.used[: features.places].sum())
        motion = _comparable(to_length(parts, MOTION_FRAMES)[None, :, self.used], places, features)
        examples = _comparable(self.examples[:, :, self.used], places, features)
        if features.view_invariant:
            spatial = slice(int(self.used[: features.spatial].sum()))
            evenly = motion[0, :: MOTION_FRAMES // EXAMPLE_FRAMES, spatial]
            left, _, right = np.linalg.svd(
                np.einsum("ntpi,tpj->nij", examples[:, :, spatial], evenly)
            )
            examples[:, :, spatial] = examples[:, :, spatial] @ (left @ right)[:, None]
        a, b = motion.reshape(MOTION_FRAMES, -1), examples.reshape(-1, motion[0, 0].size)
        squared = (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T
        squared = squared.reshape(MOTION_FRAMES, -1, EXAMPLE_FRAMES).clip(1e-12)
        squared += (ORDER * _APART[:, None]) ** 2
        both = squared.min(axis=0).mean(axis=1) + squared.min(axis=2).mean(axis=0)
        return np.asarray(np.sqrt(both / 2))


def _comparable(motions: Floats, places: int, features: FrameFeatures) -> Floats:
    """In units. Without an origin place goes, and size too unless the places hardly move."""
    motions = motions / features.unit
    if places and not features.anchored:
        motions[:, :, :places] -= motions[:, :, :places].mean(axis=(1, 2), keepdims=True)
    if places and (features.view_invariant or not features.anchored):
        size = (motions[:, :, :places] ** 2).sum(axis=(2, 3), keepdims=True).mean(1, keepdims=True)
        motions[:, :, :places] /= np.sqrt(size + (0.5 if motions.shape[2] > places else 0.02))
    return motions
