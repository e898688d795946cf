"""More training data from a few examples: the same gestures a little changed, and non-gestures."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from trajsig_ros.arrays import Floats
from trajsig_ros.trajectory.types import Trajectory

# Standard deviations of a copy's rotation (rad), its stretch and shear, the logarithm of its
# speed along the way, and its bending as a share of its size.
TILT = 0.12
STRETCH = 0.06
RHYTHM = 0.15
BEND = 0.15
# Bent by this much, a gesture is another one.
BENT_AWAY = (0.8, 1.6)


def linear_changes(count: int, random: np.random.Generator) -> Floats:
    """(count, 3, 3) maps near the identity: another stance, another build."""
    if count == 0:  # SciPy 1.11 has no empty rotations.
        return np.empty((0, 3, 3))
    turns = Rotation.from_rotvec(random.normal(0, TILT, (count, 3))).as_matrix()
    return turns @ (np.eye(3) + random.normal(0, STRETCH, (count, 3, 3)))


def varied(
    gesture: Trajectory,
    change: Floats,
    random: np.random.Generator,
    bend: float = BEND,
    spatial: int | None = None,
) -> Trajectory:
    """The parts smoothly bent and in a slightly different rhythm, and the first `spatial` of them
    under a linear `change`."""
    phase = np.pi * (gesture.times[1:] - gesture.times[0]) / max(gesture.duration, 1e-9)
    first, second = random.normal(0, RHYTHM, 2)
    steps = np.diff(gesture.times) * np.exp(first * np.cos(phase) + second * np.cos(2 * phase))
    times = gesture.times[0] + np.concatenate([[0], np.cumsum(steps)])
    positions = gesture.positions.copy()
    positions[:, :spatial] = positions[:, :spatial] @ change
    spread = np.sqrt(positions.var(axis=0).mean(axis=1, keepdims=True))
    positions += bend * spread * wander(len(gesture), 4, len(gesture.names), random)
    return replace(gesture, times=times, positions=positions)


def garbled(gesture: Trajectory, other: Trajectory, random: np.random.Generator) -> Trajectory:
    """Motion as lively as a gesture that is unlikely to be one."""
    kind = random.choice(["bent", "bent", "turned", "spliced", "scribbled", "scribbled"])
    if kind == "bent":
        return varied(gesture, np.eye(3), random, random.uniform(*BENT_AWAY))
    mean = gesture.positions.mean(axis=0)
    offsets = gesture.positions - mean
    if kind == "turned":
        positions = mean + offsets[::-1] @ Rotation.from_quat(random.normal(size=4)).as_matrix()
    elif kind == "spliced":
        head = gesture.positions[: len(gesture) // 2 + 1]
        tail = other.positions[::-1][len(other) // 3 :]
        positions = np.concatenate([head, tail - tail[0] + head[-1]])
    else:
        # In the gesture's own plane, or it would be too easy to tell apart.
        variances, axes = np.linalg.eigh(np.einsum("tpi,tpj->pij", offsets, offsets) / len(gesture))
        spread = np.sqrt(np.maximum(variances, 0.05 * variances[:, -1:]).clip(0))
        path = wander(len(gesture), int(random.integers(3, 8)), len(gesture.names), random)
        positions = mean + np.einsum("pij,tpj->tpi", axes, path * spread)
    duration = gesture.duration * min(len(positions) / len(gesture), 2)
    rows = np.linspace(0, len(gesture) - 1, len(positions)).astype(int)
    times = np.linspace(0, duration, len(positions))
    return replace(gesture.take(rows), times=times, positions=positions)


def wander(frames: int, turns: int, points: int, random: np.random.Generator) -> Floats:
    """A smooth random path of about unit size, (frames, points, 3), that starts and ends slowly."""
    waves = np.cos(
        np.outer(np.arange(frames) * np.pi / max(frames - 1, 1), np.arange(1, turns + 1))
    )
    heights = random.normal(0, (2 / turns) ** 0.5, (turns, points * 3))
    return (waves @ heights).reshape(frames, points, 3)


def stretch_of(motion: Trajectory, seconds: float, random: np.random.Generator) -> Trajectory:
    """A random part that lasts `seconds`, or all of a shorter motion."""
    start = motion.times[0] + random.random() * max(motion.duration - seconds, 0)
    first, last = motion.times.searchsorted((start, start + seconds))
    return motion.take(slice(max(first - 1, 0), last + 1))
