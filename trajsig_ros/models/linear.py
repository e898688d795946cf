"""Linear classifiers on long vectors of unit length."""

from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Floats, Ints, check_shape
from trajsig_ros.compiled import vectorised

RIDGE = 0.15
# How far the covariance of held-out scores is pulled towards a sphere before it is whitened.
SHRINKAGE = 2.0
# How far the classes' mean scores are pulled towards the ideal ones.
PULL = 0.2


@dataclass(frozen=True, eq=False)
class Linear:
    """`weights` is (outputs, size)."""

    weights: Floats
    bias: Floats

    def __post_init__(self) -> None:
        check_shape("bias", self.bias, None)
        check_shape("weights", self.weights, len(self.bias), None)
        for name in ("weights", "bias"):
            object.__setattr__(self, name, np.ascontiguousarray(getattr(self, name), np.float32))

    def __call__(self, vectors: Floats) -> Floats:
        """(count, outputs) for (count, size) vectors."""
        check_shape("vectors", vectors, None, self.weights.shape[1])
        return _apply(self.weights, self.bias, vectors)


@vectorised
def _apply(weights: Floats, bias: Floats, vectors: Floats) -> Floats:
    # Not BLAS, which would wake a thread pool for every sample of a stream.
    result = np.empty((len(vectors), len(bias)))
    for n in range(len(vectors)):
        for k in range(len(bias)):
            total = bias[k]
            for i in range(vectors.shape[1]):
                total += weights[k, i] * vectors[n, i]
            result[n, k] = total
    return result


def fit_least_squares(vectors: Floats, classes: Ints, groups: Ints) -> tuple[Linear, Floats]:
    """A one-against-rest least-squares SVM, and each row's scores with its group left out.

    Scores are near 1 for a row's class and 0 otherwise; rows of class -1 belong to no class.
    """
    from scipy.linalg import blas, lapack

    targets = (classes[:, None] == np.arange(classes.max() + 1)).astype(np.float32)
    # In double precision, because copies of one example make the kernel nearly singular.
    kernel = blas.ssyrk(1.0, vectors.T, trans=1).astype(np.float64, order="F")
    kernel += 1
    kernel[np.diag_indices_from(kernel)] += RIDGE
    factor, _ = lapack.dpotrf(kernel, overwrite_a=True)
    duals, _ = lapack.dpotrs(factor, targets)
    upper, _ = lapack.dpotri(factor, overwrite_c=True)
    held_out = targets.astype(np.float64)
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        held_out[rows] -= lapack.dposv(upper[np.ix_(rows, rows)], duals[rows])[1]
    known = all(len(set(groups[classes == index])) > 2 for index in range(targets.shape[1]))
    mixing = _discriminants(held_out, classes) if known else np.eye(targets.shape[1])
    duals = (duals @ mixing).astype(np.float32)
    return Linear(duals.T @ vectors, duals.sum(axis=0)), held_out @ mixing


def _discriminants(scores: Floats, classes: Ints) -> Floats:
    """Linear discriminants on held-out scores, which undo the blurring of similar classes."""
    count = scores.shape[1]
    means = np.array([scores[classes == index].mean(axis=0) for index in range(count)])
    errors = (scores - means[classes])[classes >= 0]
    scatter = errors.T @ errors
    scatter += np.eye(count) * (SHRINKAGE * scatter.trace() / count + 1e-9)
    means = (1 - PULL) * means + PULL * max(means.diagonal().mean(), 0.1) * np.eye(count)
    directions = np.linalg.solve(scatter, means.T)
    directions /= np.sqrt((means.T * directions).sum(axis=0))
    return directions * means.trace() / (means @ directions).trace()


def fit_hinge(vectors: Floats, classes: Ints) -> Linear:
    """LIBSVM's linear SVM with its default settings, one class against the rest."""
    from sklearn.svm import SVC

    kernel = vectors @ vectors.T
    duals, bias = (
        np.zeros((classes.max() + 1, len(vectors)), np.float32),
        np.ones(classes.max() + 1),
    )
    for index in range(len(bias)):
        if (classes != index).any():
            machine = SVC(kernel="precomputed").fit(kernel, classes == index)
            duals[index, machine.support_], bias[index] = (
                machine.dual_coef_[0],
                machine.intercept_[0],
            )
    return Linear(duals @ vectors, bias)


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
