"""Solution 2: Mahalanobis distance between optimised signatures (Wu and Li 2009, section 4.2)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Floats, Ints, check_shape
from trajsig_ros.models.pca import PrincipalComponents
from trajsig_ros.recognition.methods.method import Method
from trajsig_ros.recognition.methods.standardising import Standardiser
from trajsig_ros.trajectory.resampling import to_length

# The covariance pooled over the classes is shrunk towards a sphere, and each class's towards the
# pooled one, as if by this many more examples.
PRIOR_EXAMPLES = 30
# A class's covariance differs from the pooled one in at most this many directions.
MOST_DIRECTIONS = 16


@dataclass(frozen=True, eq=False)
class Mahalanobis(Method):
    """`whitening` makes the pooled covariance the identity, and the rest is in those coordinates.

    With D its `directions`, a class's inverse covariance is its `stiffness` times I - DᵀD.
    `volumes` are the covariances' log determinants, and `variance` the pooled one's mean.
    """

    standardiser: Standardiser
    components: PrincipalComponents
    whitening: Floats
    variance: float
    references: Floats
    directions: Floats
    stiffness: Floats
    volumes: Floats

    def __post_init__(self) -> None:
        count, classes = len(self.components.axes), len(self.references)
        check_shape("the whitening", self.whitening, count, count)
        check_shape("the references", self.references, classes, count)
        check_shape("the directions", self.directions, classes, None, count)
        check_shape("the stiffness", self.stiffness, classes)
        check_shape("the volumes", self.volumes, classes)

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
        whitening = axes / np.sqrt(variances)
        shapes = zip(*(_class_shape(group @ whitening) for group in projected), strict=True)
        variance = float(variances.mean()) if len(variances) else 1.0
        return cls(
            standardiser, components, whitening, variance, means @ whitening, *map(np.array, shapes)
        )

    def scores(self, description: Floats) -> Floats:
        """Minus the distance to each class (eq. 39), per value of the description.

        A wide class pays for its volume, or it would take the others' gestures. What the components
        leave out counts against all classes alike, so junk fits none.
        """
        standard = to_length(self.standardiser(description), len(self.components.mean))
        coordinates = self.components.project(standard)
        outside = ((standard - self.components.mean) ** 2).sum() - coordinates @ coordinates
        apart = coordinates @ self.whitening - self.references
        along = (self.directions @ apart[:, :, None])[:, :, 0]
        inside = self.stiffness * ((apart**2).sum(axis=1) - (along**2).sum(axis=1))
        squared = self.variance * (inside + self.volumes - self.volumes.min()) + outside
        return -np.sqrt(np.maximum(squared, 0) / standard.size)


def _class_shape(whitened: Floats) -> tuple[Floats, float, float]:
    """The directions, stiffness and volume of a class with these examples."""
    _, spreads, axes = np.linalg.svd(whitened - whitened.mean(axis=0), full_matrices=False)
    scatter, freedom = spreads**2, len(whitened) - 1 + PRIOR_EXAMPLES
    # What the leading directions leave is spread evenly over the others.
    rest = scatter[MOST_DIRECTIONS:].sum() / max(whitened.shape[1] - MOST_DIRECTIONS, 1)
    base, leading = PRIOR_EXAMPLES + rest, PRIOR_EXAMPLES + scatter[:MOST_DIRECTIONS]
    directions = np.zeros((MOST_DIRECTIONS, whitened.shape[1]))
    directions[: len(leading)] = (
        axes[: len(leading)] * np.sqrt((1 - base / leading).clip(0))[:, None]
    )
    volume = whitened.shape[1] * np.log(base / freedom) + np.log(leading / base).sum()
    return directions, freedom / base, volume
