"""Lost points that a recording does not mark, for commands that otherwise do without numba."""

from dataclasses import replace

import numpy as np

from trajsig_ros.trajectory.types import Trajectory


def with_losses(trajectory: Trajectory) -> Trajectory:
    """With jumps to zero and frozen stretches missing, as analysis sees them."""
    positions = trajectory.positions
    if positions.any(axis=2).all() and np.diff(positions, axis=0).any(axis=2).all():
        return trajectory
    from trajsig_ros.trajectory.losses import with_losses_marked

    return replace(trajectory, positions=with_losses_marked(trajectory.times, positions))
