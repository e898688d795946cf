"""Gaussian mixtures: EM, merging by IPRA, and regression (Wu and Li 2009, sections 2.4 and 3.4).

A log density is linear in a sample's monomials 1, x_i and x_i x_j, and a component's moments are
their means. So each step of EM, and scoring against many components, is one matrix product.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from trajsig_ros.arrays import Floats, Ints, check_shape
from trajsig_ros.errors import TrajsigError

MERGE_THRESHOLD = 1e-3
MAX_ITERATIONS = 200
KMEANS_ITERATIONS = 10


class Regression(NamedTuple):
    """At each time, the `mean` (times, features) and `covariance` (times, features, features)."""

    mean: Floats
    covariance: Floats

    @property
    def deviation(self) -> Floats:
        """Each feature's standard deviation: the half width of the band."""
        return np.sqrt(np.einsum("tii->ti", self.covariance))


@dataclass(frozen=True, eq=False)
class Mixture:
    """`weights` is (components,), `means` (components, d) and `covariances` (components, d, d)."""

    weights: Floats
    means: Floats
    covariances: Floats

    def __post_init__(self) -> None:
        check_shape("weights", self.weights, None)
        check_shape("means", self.means, len(self), None)
        check_shape("covariances", self.covariances, len(self), self.dimension, self.dimension)
        if not (len(self) and self.weights.min() > 0):
            raise TrajsigError("a mixture needs components of positive weight")
        try:
            np.linalg.cholesky(self.covariances)
        except np.linalg.LinAlgError as error:
            raise TrajsigError("a mixture's covariances must be positive definite") from error

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def dimension(self) -> int:
        return self.means.shape[1]

    def log_density(self, samples: Floats) -> Floats:
        """The logarithm of eq. 13 at each row of `samples`."""
        check_shape("samples", samples, None, self.dimension)
        centre = self.weights @ self.means
        centred = Mixture(self.weights, self.means - centre, self.covariances)
        return _normalise(centred.coefficients @ monomials(samples - centre).T)

    @cached_property
    def coefficients(self) -> Floats:
        """Rows that turn `monomials(x)` into each component's log(w N(x))."""
        rows, columns = _pairs(self.dimension)
        precisions = np.linalg.inv(self.covariances)
        linear = np.einsum("kij,kj->ki", precisions, self.means)
        constant = np.log(self.weights) - 0.5 * (
            np.linalg.slogdet(2 * np.pi * self.covariances)[1] + (linear * self.means).sum(axis=1)
        )
        quadratic = -precisions[:, rows, columns] * np.where(rows == columns, 0.5, 1.0)
        return np.column_stack([constant, linear, quadratic])

    def regress(self, times: ArrayLike) -> Regression:
        """Gaussian mixture regression of the other dimensions on the first (eqs. 33-37).

        The covariance follows the law of total variance, where eq. 38 leaves out the spread
        between components.
        """
        lag = np.asarray(times, np.float64).reshape(1, -1) - self.means[:, :1]
        variance, cross = self.covariances[:, 0, :1], self.covariances[:, 0, 1:]
        shares = np.log(self.weights[:, None]) - 0.5 * (np.log(variance) + lag**2 / variance)
        _normalise(shares)
        slope = cross / variance
        means = self.means[:, None, 1:] + lag[:, :, None] * slope[:, None]
        within = self.covariances[:, 1:, 1:] - slope[:, :, None] * cross[:, None]
        mean = np.einsum("kt,kti->ti", shares, means)
        between = np.einsum("kt,kti,ktj->tij", shares, means - mean, means - mean)
        return Regression(mean, np.einsum("kt,kij->tij", shares, within) + between)


def monomials(samples: Floats) -> Floats:
    """Each row x as 1, the x_i, and the x_i x_j for i <= j."""
    rows, columns = _pairs(samples.shape[1] + 1)
    padded = np.ones((samples.shape[1] + 1, len(samples)), samples.dtype)
    padded[1:] = samples.T
    return (padded[rows] * padded[columns]).T


def with_time(sequence: Floats) -> Floats:
    """(frames, features) with a first column of time, normalised to run from 0 to 1."""
    return np.column_stack([np.linspace(0.0, 1.0, len(sequence)), sequence])


def fit_cluster(
    sequences: Sequence[Floats],
    components: int = 30,
    threshold: float = MERGE_THRESHOLD,
    floor: ArrayLike | None = None,
) -> Mixture:
    """The cluster signature: EM and then IPRA over time and the features of these sequences.

    They may differ in length. `regress(np.linspace(0, 1, n))` generalises them to n frames.
    """
    if len(sequences) == 0:
        raise TrajsigError("a cluster needs at least one sequence")
    samples = np.vstack([with_time(sequence) for sequence in sequences])
    return merge_similar(fit_mixture(samples, components, floor), threshold)


def fit_mixture(
    samples: Floats,
    components: int,
    floor: ArrayLike | None = None,
    tolerance: float = 1e-3,
    seed: int = 0,
) -> Mixture:
    """EM from k-means (eqs. 15-18). Components that the samples cannot fill are left out.

    `floor` is a variance, or one for each column, that is added to every component so that none
    collapses; by default 1e-4 of the column's own. EM stops when the mean log likelihood changes
    by less than `tolerance`.
    """
    samples = np.asarray(samples, np.float64)
    check_shape("samples", samples, None, None)
    if samples.size == 0 or components < 1 or not np.isfinite(samples).all():
        raise TrajsigError("a mixture needs finite samples and at least one component")
    centre, scale = samples.mean(axis=0), samples.std(axis=0)
    least = np.maximum(1e-4 * scale**2 if floor is None else np.asarray(floor), 1e-12)
    scale = np.sqrt(scale**2 + least)
    standard = (samples - centre) / scale
    ridge = np.diag(np.maximum(least / scale**2, 1e-10))
    nearest = _kmeans(standard, components, np.random.default_rng(seed))
    shares = (nearest == np.unique(nearest)[:, None]).astype(np.float64)
    mixture = expectation_maximisation(standard, shares, ridge, MAX_ITERATIONS, tolerance)
    covariances = mixture.covariances * np.outer(scale, scale)
    return Mixture(mixture.weights, centre + mixture.means * scale, covariances)


def expectation_maximisation(
    samples: Floats,
    shares: Floats,
    ridge: Floats,
    steps: int,
    tolerance: float = 0.0,
    diagonal: bool = False,
) -> Mixture:
    """EM from the (components, samples) `shares`, with `ridge` added to every covariance."""
    terms, likelihood = monomials(samples), -np.inf
    kept = np.eye(len(ridge)) if diagonal else np.ones(ridge.shape)
    # The products are many and small. Threads would spin, and stall each other on a busy machine.
    with _thread_pools().limit(limits=1, user_api="blas"):
        for _ in range(steps):
            mixture = _from_moments(shares @ terms, ridge, kept)
            shares = mixture.coefficients.astype(terms.dtype) @ terms.T
            before, likelihood = likelihood, _normalise(shares).mean()
            if abs(likelihood - before) < tolerance:
                break
    return mixture


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def merge_similar(mixture: Mixture, threshold: float = MERGE_THRESHOLD) -> Mixture:
    """IPRA: contract the shortest edge of the components' minimum spanning tree (eqs. 21-23).

    It stops when no edge has a `dissimilarity` under `threshold`.
    """
    weights, means, covariances = (
        np.array(part) for part in (mixture.weights, mixture.means, mixture.covariances)
    )
    edges = _spanning_tree(mixture)
    alive = np.ones(len(mixture), bool)
    while len(edges):
        lengths = dissimilarity(Mixture(weights, means, covariances), *edges.T)
        if lengths.min() >= threshold:
            break
        kept, gone = edges[lengths.argmin()]
        share, apart = weights[gone] / (weights[kept] + weights[gone]), means[gone] - means[kept]
        weights[kept] += weights[gone]
        means[kept] += share * apart
        covariances[kept] += share * (covariances[gone] - covariances[kept])
        covariances[kept] += share * (1 - share) * np.outer(apart, apart)
        alive[gone] = False
        edges[edges == gone] = kept
        edges = edges[edges[:, 0] != edges[:, 1]]
    return Mixture(weights[alive], means[alive], covariances[alive])


def dissimilarity(mixture: Mixture, first: Ints, second: Ints) -> Floats:
    """sqrt(w1 w2) (1 - integral of sqrt(N1 N2)) for these pairs of components (eqs. 19, 20)."""
    apart = mixture.means[first] - mixture.means[second]
    pooled = (mixture.covariances[first] + mixture.covariances[second]) / 2
    volume = np.linalg.slogdet(mixture.covariances)[1]
    log_overlap = (
        (volume[first] + volume[second]) / 4
        - np.linalg.slogdet(pooled)[1] / 2
        - (apart * np.linalg.solve(pooled, apart[..., None])[..., 0]).sum(axis=-1) / 8
    )
    return -np.sqrt(mixture.weights[first] * mixture.weights[second]) * np.expm1(log_overlap)


def _spanning_tree(mixture: Mixture) -> Ints:
    """(components - 1, 2) edges, by Kruskal's algorithm."""
    pairs = np.column_stack(np.triu_indices(len(mixture), 1))
    tree, edges = np.arange(len(mixture)), []
    for first, second in pairs[dissimilarity(mixture, *pairs.T).argsort()].tolist():
        if tree[first] != tree[second]:
            tree[tree == tree[second]] = tree[first]
            edges.append((first, second))
    return np.array(edges, np.int64).reshape(-1, 2)


@cache
def _pairs(dimension: int) -> tuple[Ints, ...]:
    return np.triu_indices(dimension)


def _normalise(logs: Floats) -> Floats:
    """Turn (components, samples) logarithms into shares, in place; return each sample's log sum."""
    peak = logs.max(axis=0)
    logs -= peak
    # Smaller shares would be subnormal in the products that follow, which is very slow.
    np.exp(np.maximum(logs, -60.0, out=logs), out=logs)
    total = logs.sum(axis=0)
    logs /= total
    return peak + np.log(total)


def _from_moments(sums: Floats, ridge: Floats, kept: Floats) -> Mixture:
    """The M step, from each component's weighted sums of the monomials. `kept` is 1 for the entries
    of a covariance that are learnt."""
    sums = sums[sums[:, 0] > 1e-6].astype(np.float64)
    counts, dimension = sums[:, 0], len(ridge)
    rows, columns = _pairs(dimension)
    means, products = np.split(sums[:, 1:] / counts[:, None], [dimension], axis=1)
    second = np.empty((len(sums), dimension, dimension))
    second[:, rows, columns] = second[:, columns, rows] = products
    scatter = second - means[:, :, None] * means[:, None]
    return Mixture(counts / counts.sum(), means, kept * scatter + ridge)


def _kmeans(samples: Floats, count: int, random: np.random.Generator) -> Ints:
    """Each sample's cluster, from k-means++ seeds."""
    seeds: list[Floats] = []
    gaps = np.full(len(samples), 1e30)
    while len(seeds) < count and gaps.sum() > 0:
        seeds.append(samples[random.choice(len(samples), p=gaps / gaps.sum())])
        gaps = np.minimum(gaps, ((samples - seeds[-1]) ** 2).sum(axis=1))
    centres = np.array(seeds)
    for _ in range(KMEANS_ITERATIONS):
        nearest = ((centres**2).sum(axis=1) / 2 - samples @ centres.T).argmin(axis=1)
        members = (nearest == np.unique(nearest)[:, None]).astype(np.float64)
        centres = members @ samples / members.sum(axis=1, keepdims=True)
    return nearest
