"""Kernel ridge regression on a few centres (the Nyström method), with a Gaussian kernel.

Unlike a linear score, its outputs fall to 0 far from all that it was taught.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Bools, Floats, check_shape
from trajsig_ros.compiled import vectorised

RIDGE = 0.1
# Of each kind, positive and negative: the rows that are used, and those that become centres.
MAX_ROWS = 3000
CENTRES = 60, 200
ROWS_A_CENTRE = 10


@dataclass(frozen=True, eq=False)
class KernelMachines:
    """Several machines on the same features, each with its own `gains` (machines, features).

    `centres` is (machines, centres, features), after the gains; `weights` is (machines, outputs,
    centres).
    """

    gains: Floats
    centres: Floats
    weights: Floats

    def __post_init__(self) -> None:
        check_shape("the kernels' gains", self.gains, None, None)
        check_shape("the kernels' centres", self.centres, len(self), None, self.gains.shape[1])
        check_shape("the kernels' weights", self.weights, len(self), None, self.centres.shape[1])
        for name in ("gains", "centres", "weights"):
            object.__setattr__(self, name, np.ascontiguousarray(getattr(self, name), np.float32))

    @classmethod
    def joined(cls, machines: Sequence["KernelMachines"]) -> "KernelMachines":
        """Those with fewer centres or outputs are filled up with zeros."""
        outputs, count = np.max([one.weights.shape[1:] for one in machines], axis=0)
        centres = np.zeros((len(machines), count, machines[0].gains.shape[1]))
        weights = np.zeros((len(machines), outputs, count))
        for row, one in enumerate(machines):
            _, outputs, count = one.weights.shape
            centres[row, :count], weights[row, :outputs, :count] = one.centres[0], one.weights[0]
        return cls(np.concatenate([one.gains for one in machines]), centres, weights)

    def __len__(self) -> int:
        return len(self.gains)

    def __call__(self, features: Floats) -> Floats:
        """(count, machines, outputs) for (count, features)."""
        check_shape("features", features, None, self.gains.shape[1])
        rows = np.ascontiguousarray(features, np.float32)
        return _apply(rows, self.gains, self.centres, self.weights)


@vectorised
def _apply(features: Floats, gains: Floats, centres: Floats, weights: Floats) -> Floats:
    result = np.empty((len(features), len(gains), weights.shape[1]))
    scaled, near = np.empty(gains.shape[1], np.float32), np.empty(centres.shape[1], np.float32)
    for n in range(len(features)):
        for m in range(len(gains)):
            for d in range(len(scaled)):
                scaled[d] = features[n, d] * gains[m, d]
            for c in range(len(near)):
                squared = np.float32(0)
                for d in range(len(scaled)):
                    squared += (scaled[d] - centres[m, c, d]) ** 2
                near[c] = np.exp(-min(squared, np.float32(40)))
            for k in range(weights.shape[1]):
                total = np.float32(0)
                for c in range(len(near)):
                    total += weights[m, k, c] * near[c]
                result[n, m, k] = total
    return result


def fit_machine(
    features: Floats, gains: Floats, positive: Bools, targets: Floats
) -> KernelMachines:
    """One machine that gives `targets` (positives, outputs) for the `positive` rows, and else 0.

    Negatives are drawn by how near they are, and weighted so that the fit stays unbiased.
    """
    random, gains = np.random.default_rng(0), gains.astype(np.float32)
    kept = random.permutation(len(targets))[:MAX_ROWS]
    own, others = np.flatnonzero(positive)[kept], np.flatnonzero(~positive)
    others = random.permutation(others)[: 15 * MAX_ROWS]
    chances = _kernel(features[others] * gains, features[own[:24]] * gains).mean(axis=1) + 1e-6
    chances = np.minimum(chances * MAX_ROWS / max(chances.sum(), 1e-6), 1)
    drawn = random.random(len(others)) < chances
    rows = np.concatenate([own, others[drawn]])
    rarity = (~positive).sum() / max(len(others), 1) * len(own) / len(targets)
    worth = np.concatenate([np.ones(len(own)), rarity / chances[drawn]]) ** 0.5
    count = int(np.clip(len(own) // ROWS_A_CENTRE, *CENTRES))
    chosen = np.concatenate([own[:count], others[drawn][:count]])
    centres = features[chosen] * gains
    design = _kernel(features[rows] * gains, centres) * worth[:, None]
    gram = design.T @ design + RIDGE * (_kernel(centres, centres) + 0.01 * np.eye(len(centres)))
    design, targets = design[: len(own)], targets[kept]
    weights = np.linalg.solve(gram, design.T @ targets)
    # Where each output should be at its highest, it becomes 1 on average.
    level = np.average(design @ weights, axis=0, weights=targets**4)
    return KernelMachines(gains[None], centres[None], (weights / level.clip(0.1)).T[None])


def _kernel(rows: Floats, centres: Floats) -> Floats:
    # About the centres' mean, or single precision would cancel far from the origin.
    mean = centres.mean(axis=0)
    rows, centres = rows - mean, centres - mean
    exponents = rows @ (2 * centres.T)
    exponents -= (rows**2).sum(axis=1)[:, None]
    exponents -= (centres**2).sum(axis=1)
    return np.asarray(np.exp(exponents.clip(-40, 0, out=exponents), out=exponents))
