"""A simulated robot's pour: it grips a cup, carries it to a bowl, and tilts it there."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from trajsig_ros.arrays import Floats
from trajsig_ros.trajectory.types import Trajectory

CUP, BOWL = (0.40, 0.30, 0.10), (0.45, -0.20, 0.25)
TILT_DEGREES, LIFT, OPENING = 100.0, 0.15, 0.08
RATE, SECONDS = 50.0, 7.0
# The cup and the bowl stand about this far (m) from their usual places.
SCATTER = 0.03


def pour(
    seed: int, tilt_degrees: float = TILT_DEGREES, bowl: ArrayLike | None = None
) -> Trajectory:
    """The pose of `tool` in `base_link`, and its `gripper`'s opening."""
    random = np.random.default_rng(seed)
    start, goal = np.array([CUP, BOWL]) + SCATTER * random.normal(size=(2, 3)) * [1, 1, 0]
    goal = goal if bowl is None else np.asarray(bowl, float)
    times = np.arange(0, SECONDS * random.uniform(0.92, 1.08), 1 / RATE)
    shares = times / times[-1]
    way = _eased(shares, 0.18, 0.62)[:, None]
    arch = np.sin(np.pi * way) * random.normal([0, 0, LIFT], 0.008)
    positions = start + way * (goal - start) + arch + random.normal(0, 1e-4, (len(times), 3))
    tilt = np.radians(tilt_degrees + random.normal(0, 2)) * _eased(shares, 0.62, 0.92)
    turns = Rotation.from_rotvec(np.outer(tilt, [1, 0, 0]) + random.normal(0, 0.01, 3))
    gripper = OPENING * (1 - 0.5 * _eased(shares, 0.07, 0.15))
    return Trajectory(
        *(times, positions[:, None], ("tool",), turns.as_quat()[:, None], "base_link"),
        channels=gripper[:, None],
        channel_names=("gripper",),
    )


def _eased(shares: Floats, first: float, last: float) -> Floats:
    """From 0 to 1 with the least jerk."""
    phase = ((shares - first) / (last - first)).clip(0, 1)
    return phase**3 * (10 - 15 * phase + 6 * phase**2)
