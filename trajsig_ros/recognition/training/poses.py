"""Trains the model of held poses, on single frames."""

import numpy as np
from scipy.spatial.distance import pdist

from trajsig_ros.arrays import Floats
from trajsig_ros.descriptors.catalog import Descriptor
from trajsig_ros.models.kernel import KernelMachines, fit_machine
from trajsig_ros.recognition.spotting.frames import FrameFeatures
from trajsig_ros.recognition.spotting.poses import PoseModel
from trajsig_ros.recognition.training.augmentation import linear_changes
from trajsig_ros.recognition.training.training_set import TrainingSet

# The kernel's width: in metres for places, and in units for the other parts.
PLACE_WIDTH, WIDTH = 0.25, 0.6
# In widths: how far a copy lies from its frame, and how far a pose may surely drift.
JITTER, STEADY = 0.25, 1.2
VARIETY = 2.0
IDLE_EMPHASIS = 0.2
FRAMES_A_POSE = 2000


def fit_poses(training_set: TrainingSet, descriptor: Descriptor) -> PoseModel:
    random, layout = np.random.default_rng(0), training_set.layout
    features = training_set.frame_features(descriptor)
    keys = [(one.segments[0].label, training_set.is_mirrored(one)) for one in training_set.poses]
    variants = sorted(set(keys))
    widths = np.full(len(layout.limbs), WIDTH * layout.unit)
    widths[: layout.places] = PLACE_WIDTH

    def copies(frames: list[Floats]) -> Floats:
        """As many from each example, turned and jittered."""
        count = -(-FRAMES_A_POSE // len(frames))
        drawn = np.concatenate([one[random.integers(len(one), size=count)] for one in frames])
        changes = linear_changes(len(drawn), random)
        drawn[:, : layout.spatial] = drawn[:, : layout.spatial] @ changes
        noise = random.standard_normal(drawn.shape) * widths[:, None] / np.sqrt(drawn[0].size)
        return np.asarray(drawn + JITTER * noise)

    shown = [
        [
            _steady(pose.trajectory.positions, widths, features)
            for pose, own in zip(training_set.poses, keys, strict=True)
            if own == key
        ]
        for key in variants
    ]
    # Poses that are shown in many ways, as by many people, get a wider kernel.
    widths *= np.hypot(1, VARIETY * _spread(shown, widths, features))
    own = [copies(frames) for frames in shown]
    others = [motion.positions for motion in (*training_set.background, *training_set.unposed)]
    rows = features.still(np.concatenate([*own, *([copies(others)] if others else [])]))
    numbers = np.full(len(rows), -1)
    numbers[: sum(map(len, own))] = np.repeat(np.arange(len(own)), [len(one) for one in own])
    labels = np.array([label for label, _ in variants] + [""])[numbers]
    machines = []
    for number, (label, _) in enumerate(variants):
        emphasis = _emphasis(own[number], widths, training_set)
        gains = features.gains(emphasis * layout.unit / widths, lags=0)
        # A pose's mirror image does not count against it.
        kept = (numbers == number) | (labels != label)
        positive = numbers[kept] == number
        machines.append(fit_machine(rows[kept], gains, positive, np.ones((positive.sum(), 1))))
    return PoseModel(
        tuple(label for label, _ in variants), features, KernelMachines.joined(machines)
    )


def _steady(parts: Floats, widths: Floats, features: FrameFeatures) -> Floats:
    """Without the way into the pose and out of it."""
    rows = features.still(parts) * features.gains(features.unit / widths, lags=0)
    middle = np.median(rows[len(rows) // 4 : len(rows) - len(rows) // 4], axis=0)
    distances = np.linalg.norm(rows - middle, axis=1)
    near = np.flatnonzero(distances <= max(1.5 * np.median(distances), STEADY))
    return parts[near[0] : near[-1] + 1]


def _spread(shown: list[list[Floats]], widths: Floats, features: FrameFeatures) -> float:
    """The usual distance between two examples of one pose, in widths."""
    gains = features.gains(features.unit / widths, lags=0)
    middles = ([np.median(features.still(one), axis=0) * gains for one in own] for own in shown)
    apart = np.concatenate([pdist(np.array(own[:50])) for own in middles])
    return float(np.median(apart)) if len(apart) else 0.0


def _emphasis(shown: Floats, widths: Floats, training_set: TrainingSet) -> Floats:
    """A limb is idle if it is near its resting pose while another is far from its own."""
    limbs, places = training_set.layout.limbs, training_set.layout.places
    offsets = (np.median(shown, axis=0) - training_set.resting) / widths[:, None]
    if not training_set.preprocessing.origin:
        offsets[:places] -= np.median(offsets[:places], axis=0) if places else 0
    away = np.bincount(limbs, (offsets**2).sum(axis=1))[limbs] ** 0.5
    return np.where((away < away.max() / 3) & (away.max() > 1), IDLE_EMPHASIS, 1.0)
