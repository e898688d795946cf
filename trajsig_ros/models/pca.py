"""The optimised signature: PCA of whole sequences (Wu and Li 2009, section 2.3)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Floats, check_shape
from trajsig_ros.errors import TrajsigError
from trajsig_ros.models.mixture import Regression, fit_cluster
from trajsig_ros.trajectory.resampling import to_length


@dataclass(frozen=True, eq=False)
class PrincipalComponents:
    """`mean` is (frames, features), and `axes` (components, frames * features) is Uᵀ of eq. 11."""

    mean: Floats
    axes: Floats

    def __post_init__(self) -> None:
        check_shape("the mean sequence", self.mean, None, None)
        check_shape("the principal axes", self.axes, None, self.mean.size)

    @classmethod
    def fit(
        cls, sequences: Sequence[Floats], share: float = 0.95, frames: int = 50
    ) -> "PrincipalComponents":
        """The fewest components that keep `share` of the variance (eq. 12), at this length."""
        if len(sequences) == 0 or not 0 < share <= 1:
            raise TrajsigError("principal components need sequences, and a share from 0 to 1")
        stack = np.array([to_length(sequence, frames) for sequence in sequences])
        mean = stack.mean(axis=0)
        variances, axes = principal_axes((stack - mean).reshape(len(stack), -1))
        count = int((np.cumsum(variances) - variances < share * variances.sum()).sum())
        return cls(mean, axes[:count].copy())

    def project(self, sequence: Floats) -> Floats:
        """The optimised form of a sequence of any length: one coordinate a component."""
        check_shape("the sequence", sequence, None, self.mean.shape[1])
        return self.axes @ (to_length(sequence, len(self.mean)) - self.mean).ravel()

    def restore(self, coordinates: Floats) -> Floats:
        """Back to (frames, features)."""
        return self.mean + (coordinates @ self.axes).reshape(self.mean.shape)

    def generalise(self, sequences: Sequence[Floats], components: int = 30) -> Regression:
        """GMR on the optimised forms of one class, projected back with its band (section 3.4)."""
        frames, features = self.mean.shape
        if len(self.axes) == 0:
            return Regression(self.mean, np.zeros((frames, features, features)))
        cluster = fit_cluster([self.project(one)[:, None] for one in sequences], components)
        mean, covariance = cluster.regress(np.linspace(0.0, 1.0, len(self.axes)))
        axes = self.axes.reshape(-1, frames, features)
        band = np.einsum("k,kti,ktj->tij", covariance[:, 0, 0], axes, axes)
        return Regression(self.restore(mean[:, 0]), band)


def principal_axes(centred: Floats) -> tuple[Floats, Floats]:
    """The rows' sum of squares along each axis that has any, greatest first; and those axes."""
    # The smaller of the two products has the same eigenvalues, and is faster than an SVD.
    few = len(centred) < centred.shape[1]
    scatter, vectors = np.linalg.eigh(centred @ centred.T if few else centred.T @ centred)
    kept = np.flatnonzero(scatter > 1e-12 * scatter[-1] + 1e-18)[::-1]
    scatter, axes = scatter[kept], vectors[:, kept].T
    return scatter, axes @ centred / np.sqrt(scatter[:, None]) if few else axes
