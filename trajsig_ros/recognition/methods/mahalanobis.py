"""Solution 2: Mahalanobis distance between optimised signatures (Wu and Li 2009, section 4.2)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Floats, Ints, check_shape
from trajsig_ros.models.pca import PrincipalComponents
from trajsig_ros.recognition.methods.standardising import Standardiser
from trajsig_ros.trajectory.resampling import to_length

# The covariance within classes is shrunk towards a sphere as if by this many more examples.
PRIOR_EXAMPLES = 30


@dataclass(frozen=True, eq=False)
class Mahalanobis:
    """`references` are the classes' mean coordinates, multiplied by `whitening`."""

    standardiser: Standardiser
    components: PrincipalComponents
    whitening: Floats
    references: Floats

    def __post_init__(self) -> None:
        count = len(self.components.axes)
        check_shape("the whitening", self.whitening, count, count)
        check_shape("the references", self.references, None, count)

    @classmethod
    def fit(
        cls,
        descriptions: Sequence[Floats],
        classes: Ints,
        blocks: Sequence[int],
        share: float = 0.95,
    ) -> "Mahalanobis":
        """Keep this `share` of the variance."""
        standardiser = Standardiser.fit(descriptions, blocks)
        groups = standardiser.by_class(descriptions, classes)
        components = PrincipalComponents.fit([one for group in groups for one in group], share)
        projected = [np.array([components.project(one) for one in group]) for group in groups]
        means = np.array([group.mean(axis=0) for group in projected])
        apart = np.vstack([group - group.mean(axis=0) for group in projected])
        spread = (np.vstack(projected) ** 2).sum() / max(apart.size, 1)
        scatter = apart.T @ apart + PRIOR_EXAMPLES * spread * np.eye(apart.shape[1])
        variances, axes = np.linalg.eigh(scatter / (len(apart) - len(groups) + PRIOR_EXAMPLES))
        # Scaled to keep lengths on average, so that distances stay in standard units.
        whitening = axes * np.sqrt(variances.sum() / max(len(variances), 1) / variances)
        return cls(standardiser, components, whitening, means @ whitening)

    def scores(self, description: Floats) -> Floats:
        """Minus the distance to each class (eq. 39), per value of the description.

        What the components leave out counts against all classes alike, so junk fits none.
        """
        standard = to_length(self.standardiser(description), len(self.components.mean))
        coordinates = self.components.project(standard)
        outside = max(((standard - self.components.mean) ** 2).sum() - coordinates @ coordinates, 0)
        inside = ((coordinates @ self.whitening - self.references) ** 2).sum(axis=1)
        return -np.sqrt((inside + outside) / standard.size)
