"""The frame-wise features: where each part is, and the way that it has just come."""

from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.compiled import compiled
from trajsig_ros.errors import TrajsigError
from trajsig_ros.trajectory.resampling import interpolate
from trajsig_ros.trajectory.types import Trajectory

STEP = 0.1  # Seconds between frames.
LAGS = np.array([2, 5, 10])  # Frames.
LAG_GAINS = 1.2 * np.sqrt(5 / LAGS)


@dataclass(frozen=True)
class FrameFeatures:
    """`unit`, `places` and `spatial` are the layout's. Unless `anchored`, places count only
    relative to each other."""

    unit: float
    places: int
    spatial: int
    anchored: bool
    view_invariant: bool

    def __post_init__(self) -> None:
        if not (self.unit > 0 and 0 <= self.places <= self.spatial):
            raise TrajsigError("the frames' unit and counts of parts are impossible")

    def moving(self, parts: Floats) -> Floats:
        """(frames, features) for parts at every STEP, which stood still before the first."""
        return self._flat(_with_lags(parts / self.unit, LAGS, LAG_GAINS))

    def still(self, parts: Floats) -> Floats:
        """The features of poses alone."""
        return self._flat(parts[:, None] / self.unit)

    def gains(self, emphasis: Floats, lags: int = len(LAGS)) -> Floats:
        """For each feature, from one for each part."""
        gains = np.tile(emphasis[:, None], (1 + lags, 1, 3))
        if not self.anchored:
            gains[0, : self.places] = emphasis[: self.places].min(initial=np.inf)
        if not self.view_invariant:
            return gains.ravel()
        vectors = gains[:, : self.spatial, 0].ravel()
        pairs = np.minimum.outer(vectors, vectors)[np.triu_indices(len(vectors))]
        return np.concatenate([pairs, gains[:, self.spatial :].ravel()])

    def _flat(self, blocks: Floats) -> Floats:
        if self.places and not self.anchored:
            places = blocks[:, 0, : self.places]
            places -= places.sum(axis=1, keepdims=True) / self.places
        if not self.view_invariant:
            return blocks.reshape(len(blocks), -1).astype(np.float32)
        # Lengths and angles are all that turning leaves.
        vectors = blocks[:, :, : self.spatial].reshape(len(blocks), -1, 3)
        rows, columns = np.triu_indices(vectors.shape[1])
        lengths = np.linalg.norm(vectors, axis=2)
        products = (vectors[:, rows] * vectors[:, columns]).sum(axis=2)
        products /= np.sqrt(lengths[:, rows] * lengths[:, columns]) + 1e-6
        scalars = blocks[:, :, self.spatial :].reshape(len(blocks), -1)
        return np.hstack([products, scalars]).astype(np.float32)


def frames_of(motion: Trajectory) -> Floats:
    count = max(round(motion.duration / STEP), 2) + 1
    return interpolate(motion.times, motion.positions, motion.times[0] + STEP * np.arange(count))


def vigour(frames: Floats) -> Floats:
    """Of all parts together: the top speed over two steps (m/s), and the reach from the start."""
    speed = np.sqrt(((frames[2:] - frames[:-2]) ** 2).sum(axis=(1, 2)).max()) / (2 * STEP)
    return np.array([speed, np.sqrt(((frames - frames[0]) ** 2).sum(axis=(1, 2)).max())])


@compiled
def _with_lags(parts: Floats, lags: Floats, gains: Floats) -> Floats:
    """Each way is shortened to the root of its length, so that size and pace matter less."""
    blocks = np.empty((len(parts), 1 + len(lags), parts.shape[1], 3))
    for t in range(len(parts)):
        for p in range(parts.shape[1]):
            for k in range(len(lags)):
                before, squared = max(t - lags[k], 0), 0.0
                for i in range(3):
                    squared += (parts[t, p, i] - parts[before, p, i]) ** 2
                gain = gains[k] / np.sqrt(2 * np.sqrt(squared) + 0.05)
                for i in range(3):
                    blocks[t, 0, p, i] = parts[t, p, i]
                    blocks[t, 1 + k, p, i] = gain * (parts[t, p, i] - parts[before, p, i])
    return blocks
