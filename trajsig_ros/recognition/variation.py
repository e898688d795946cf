"""More training data from a few examples: the same gestures a little changed, and non-gestures."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from trajsig_ros.arrays import Floats
from trajsig_ros.trajectory.types import Trajectory

TILT = 0.12  # Standard deviation of a copy's rotation about each axis (rad).
STRETCH = 0.06  # The same for its stretch and shear.


def linear_changes(count: int, random: np.random.Generator) -> Floats:
    """(count, 3, 3) maps near the identity: another stance, another build."""
    turns = Rotation.from_rotvec(random.normal(0, TILT, (count, 3))).as_matrix()
    return turns @ (np.eye(3) + random.normal(0, STRETCH, (count, 3, 3)))


def varied(gesture: Trajectory, change: Floats, random: np.random.Generator) -> Trajectory:
    """The gesture under a linear `change`, in a slightly different rhythm."""
    phase = np.pi * (gesture.times[1:] - gesture.times[0]) / max(gesture.duration, 1e-9)
    first, second = random.normal(0, 0.15, 2)
    steps = np.diff(gesture.times) * np.exp(first * np.cos(phase) + second * np.cos(2 * phase))
    times = gesture.times[0] + np.concatenate([[0], np.cumsum(steps)])
    return Trajectory(times, gesture.positions @ change, gesture.names)


def garbled(gesture: Trajectory, other: Trajectory, random: np.random.Generator) -> Trajectory:
    """Motion as lively as a gesture that is unlikely to be one."""
    positions, kind = gesture.positions, random.integers(5)
    mean = positions.mean(axis=0)
    if kind == 0:
        turn = Rotation.from_rotvec(random.normal(0, 2, 3)).as_matrix()
        positions = mean + (positions[::-1] - mean) @ turn
    elif kind == 1:
        keep = max(2, int(len(gesture) * random.uniform(0.3, 0.6)))
        first = random.integers(max(len(gesture) - keep, 0) + 1)
        return gesture.take(slice(first, first + keep))
    elif kind == 2:
        head = positions[: len(gesture) // 2 + 1]
        tail = other.positions[::-1][len(other) // 3 :]
        positions = np.concatenate([head, tail - tail[0] + head[-1]])
    else:
        spread = np.einsum("tpi,tpj->pij", positions - mean, positions - mean) / len(gesture)
        values, axes = np.linalg.eigh(spread)
        path = wander(len(gesture), int(random.integers(3, 8)), positions.shape[1], random)
        reach = np.sqrt(np.maximum(values, 0.05 * values[:, -1:]).clip(0))
        positions = mean + np.einsum("pij,tpj->tpi", axes, path * reach)
    times = np.linspace(0, gesture.duration * len(positions) / len(gesture), len(positions))
    return replace(gesture, times=times, positions=positions, orientations=None)


def wander(frames: int, turns: int, points: int, random: np.random.Generator) -> Floats:
    """A smooth random path of about unit size, (frames, points, 3), that starts and ends slowly."""
    waves = np.cos(np.outer(np.linspace(0, np.pi, frames), np.arange(1, turns + 1)))
    heights = random.normal(0, (2 / turns) ** 0.5, (turns, points * 3))
    return (waves @ heights).reshape(frames, points, 3)
