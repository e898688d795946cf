"""Solution 3: Bayes' rule over each class's cluster signature (Wu and Li 2009, section 4.3)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trajsig_ros.arrays import Floats, Ints, check_shape
from trajsig_ros.errors import TrajsigError
from trajsig_ros.models.mixture import Mixture, fit_cluster, monomials, with_time
from trajsig_ros.recognition.methods.method import Method
from trajsig_ros.recognition.methods.standardising import Standardiser

# A full covariance over more features than this has too many entries to learn.
WIDEST_BLOCK = 12
LEAST_COMPONENTS, MOST_COMPONENTS = 8, 24
FRAMES_PER_COMPONENT = 60
# Added to each component's variance, in standard units: the first part always, and the second
# divided by the number of examples, since few examples understate how much a class varies.
VARIANCE_FLOOR, FEW_EXAMPLES_FLOOR = 0.03, 0.5
TIME_FLOOR = 0.03**2
# EM sees at most this many frames of a class, from examples taken evenly through it.
MOST_FRAMES = 16_000


@dataclass(frozen=True, eq=False)
class ClassMixtures:
    """One block's mixtures for all classes, joined; `sizes` counts each class's components."""

    joined: Mixture
    sizes: Ints

    def __post_init__(self) -> None:
        check_shape("the mixtures' sizes", self.sizes, None)
        if self.sizes.sum() != len(self.joined) or self.sizes.min() < 1:
            raise TrajsigError("the mixtures' sizes do not add up to their components")

    @classmethod
    def of(cls, mixtures: Sequence[Mixture]) -> "ClassMixtures":
        joined = Mixture(
            np.concatenate([mixture.weights for mixture in mixtures]),
            np.concatenate([mixture.means for mixture in mixtures]),
            np.concatenate([mixture.covariances for mixture in mixtures]),
        )
        return cls(joined, np.array([len(mixture) for mixture in mixtures]))

    def log_likelihoods(self, samples: Floats) -> Floats:
        """Each class's mean log density over the samples."""
        logs = self._padded @ monomials(samples.astype(np.float32)).T
        logs = logs.reshape(-1, len(self.sizes), len(samples))
        peak = logs.max(axis=0)
        logs -= peak
        np.exp(np.maximum(logs, -60, out=logs), out=logs)
        return (peak + np.log(logs.sum(axis=0))).mean(axis=1, dtype=np.float64)

    @cached_property
    def _padded(self) -> Floats:
        """Coefficients by component and then class, filled up with components of no weight."""
        coefficients = self.joined.coefficients
        padded = np.zeros((len(self.sizes), self.sizes.max(), coefficients.shape[1]), np.float32)
        padded[:, :, 0] = -1e30
        padded[np.arange(self.sizes.max()) < self.sizes[:, None]] = coefficients
        return padded.transpose(1, 0, 2).reshape(-1, coefficients.shape[1])


@dataclass(frozen=True, eq=False)
class GmmBayes(Method):
    """Blocks of features are taken as independent, given the class and the time."""

    standardiser: Standardiser
    blocks: tuple[ClassMixtures, ...]
    log_priors: Floats

    def __post_init__(self) -> None:
        check_shape("the priors", self.log_priors, None)
        for block in self.blocks:
            check_shape("the mixtures' sizes", block.sizes, len(self.log_priors))
        features = sum(block.joined.dimension - 1 for block in self.blocks)
        check_shape("the features' scale", self.standardiser.scale, features)

    @classmethod
    def fit(
        cls,
        descriptions: Sequence[Floats],
        classes: Ints,
        blocks: Sequence[int],
        priors: Sequence[float] | None = None,
    ) -> "GmmBayes":
        """`priors` are the classes' relative frequencies in use; by default they are equal."""
        standardiser = Standardiser.fit(descriptions, blocks)
        groups = standardiser.by_class(descriptions, classes)
        shares = np.ones(len(groups)) if priors is None else np.array(priors, np.float64)
        if shares.shape != (len(groups),) or not 0 < shares.min() <= shares.max() < np.inf:
            raise TrajsigError(f"the priors must be {len(groups)} positive numbers, one a class")
        by_block = zip(*(class_mixtures(group, blocks) for group in groups), strict=True)
        joined = tuple(ClassMixtures.of(mixtures) for mixtures in by_block)
        return cls(standardiser, joined, np.log(shares / shares.sum()))

    def scores(self, description: Floats) -> Floats:
        """log P(X | class) + log P(class), per value of the description.

        Eq. 40 less its last term, which would make some class certain even for junk.
        """
        standard, start = with_time(self.standardiser(description)), 1
        total = self.log_priors / len(description)
        for block in self.blocks:
            end = start + block.joined.dimension - 1
            total = total + block.log_likelihoods(standard[:, [0, *range(start, end)]])
            start = end
        return total / description.shape[1]

    def posteriors(self, description: Floats) -> Floats:
        """P(class | X), eq. 40."""
        logs = self.scores(description) * description.size
        odds = np.exp(logs - logs.max())
        return odds / odds.sum()


def class_mixtures(examples: Sequence[Floats], blocks: Sequence[int]) -> list[Mixture]:
    """The cluster signature of each block of one class's standardised examples."""
    frames = sum(len(example) for example in examples)
    components = int(np.clip(frames // FRAMES_PER_COMPONENT, LEAST_COMPONENTS, MOST_COMPONENTS))
    floor = VARIANCE_FLOOR + FEW_EXAMPLES_FLOOR / len(examples)
    examples = examples[:: -(-frames // MOST_FRAMES)]
    mixtures = []
    for block in np.split(np.arange(sum(blocks)), np.cumsum(blocks)[:-1]):
        for columns in np.array_split(block, -(-len(block) // WIDEST_BLOCK)):
            floors = [TIME_FLOOR] + [floor] * len(columns)
            parts = [example[:, columns] for example in examples]
            mixtures.append(fit_cluster(parts, components, floor=floors))
    return mixtures
