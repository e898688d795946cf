"""Fisher vectors over a temporal pyramid (Shao et al. 2018, section III-A)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from trajsig_ros.arrays import Floats, Ints, check_shape
from trajsig_ros.compiled import inlined, vectorised
from trajsig_ros.errors import TrajsigError
from trajsig_ros.models.linear import softmax
from trajsig_ros.models.mixture import expectation_maximisation

FIT_FRAMES_PER_COMPONENT = 150
EM_STEPS, PLAIN_EM_STEPS = 6, 100
VARIANCE_FLOOR = 0.03
# Posteriors are taken to the power 1 / SOFTNESS, so that a small change of a frame changes its
# components a little and does not switch them.
SOFTNESS = 3.0


@dataclass(frozen=True, eq=False)
class FisherEncoder:
    """One diagonal Gaussian mixture for each block of standardised features.

    `means` and `variances` are (features, components), `weights` is (blocks, components), and
    `pyramid` holds the number of time bins on each level. A `plain` encoder is the paper's: its
    posteriors are not softened, its bins do not overlap, and its EM runs to the end.
    """

    blocks: tuple[int, ...]
    pyramid: tuple[int, ...]
    centre: Floats
    spread: Floats
    means: Floats
    variances: Floats
    weights: Floats
    plain: bool = False

    def __post_init__(self) -> None:
        features = sum(self.blocks)
        check_shape("weights", self.weights, len(self.blocks), None)
        for name in ("centre", "spread"):
            check_shape(name, getattr(self, name), features)
        for name in ("means", "variances"):
            check_shape(name, getattr(self, name), features, self.weights.shape[1])
        positive = (self.blocks, self.pyramid, self.spread, self.variances, self.weights)
        if not all(np.size(values) and np.min(values) > 0 for values in positive):
            raise TrajsigError("a Fisher encoder's sizes, spreads and weights must be positive")

    @classmethod
    def fit(
        cls,
        descriptions: Sequence[Floats] | Floats,
        blocks: Sequence[int],
        components: int,
        pyramid: Sequence[int],
        plain: bool = False,
    ) -> "FisherEncoder":
        random = np.random.default_rng(0)
        chosen = random.integers(len(descriptions), size=FIT_FRAMES_PER_COMPONENT * components)
        rows = random.random(len(chosen))
        frames = np.array(
            [
                descriptions[i][int(row * len(descriptions[i]))]
                for i, row in zip(chosen, rows, strict=True)
            ],
            np.float32,
        )
        edges = np.cumsum(blocks)[:-1]
        centre, spread = frames.mean(axis=0), frames.std(axis=0)
        for block in np.split(spread, edges):
            # A feature that never varied, such as depth in flat examples, must not be blown up.
            np.maximum(block, 0.1 * block.max() + 1e-6, out=block)
        standard = np.split((frames - centre) / spread, edges, axis=1)
        mixtures = [
            _mixture(x, components, PLAIN_EM_STEPS if plain else EM_STEPS) for x in standard
        ]
        means, variances, weights = zip(*mixtures, strict=True)
        return cls(
            tuple(blocks),
            tuple(pyramid),
            centre,
            spread,
            np.vstack(means),
            np.vstack(variances),
            np.vstack(weights),
            plain,
        )

    @property
    def size(self) -> int:
        return 2 * self.means.size * sum(self.pyramid)

    def encode(self, descriptions: Floats) -> Floats:
        """Vectors of unit length, (count, size), for (count, frames, features) descriptions."""
        check_shape("descriptions", descriptions, None, None, len(self.centre))
        vectors = np.empty((len(descriptions), self.size), np.float32)
        pooling = _pooling(descriptions.shape[1], self.pyramid, self.plain)
        _encode(np.ascontiguousarray(descriptions, np.float32), pooling, vectors, *self._tables)
        return vectors

    @cached_property
    def _tables(self) -> tuple[Any, ...]:
        """The arguments of `_encode` that do not change from call to call."""
        edges = np.cumsum((0, *self.blocks))
        parts = zip(
            np.split(self.means, edges[1:-1]),
            np.split(self.variances, edges[1:-1]),
            self.weights,
            strict=True,
        )
        terms = np.vstack([_log_density_terms(*part) for part in parts])
        tiled = (self.means, self.variances**-0.5, self.weights**-0.5)
        floats = (
            self.centre,
            1 / self.spread,
            terms if self.plain else terms / SOFTNESS,
            *(np.tile(x, sum(self.pyramid)) for x in tiled),
        )
        return (edges, *(np.ascontiguousarray(x, np.float32) for x in floats))


def _mixture(frames: Floats, components: int, steps: int) -> tuple[Floats, Floats, Floats]:
    """EM from random frames; more than a few steps do not help recognition."""
    seeds = frames[:components]
    shares = softmax(2 * frames @ seeds.T - (seeds**2).sum(axis=1)).T
    ridge = VARIANCE_FLOOR * np.eye(frames.shape[1])
    mixture = expectation_maximisation(frames, shares, ridge, steps, diagonal=True)
    # Every block has as many components, so one that emptied is replaced by a twin of another.
    rows = np.arange(components) % len(mixture)
    parts = mixture.means.T, np.einsum("kii->ik", mixture.covariances), mixture.weights
    means, variances, weights = (
        np.ascontiguousarray(part[..., rows], np.float32) for part in parts
    )
    return means, variances, weights


def _log_density_terms(means: Floats, variances: Floats, weights: Floats) -> Floats:
    """Each component's weighted log density, as coefficients of (x, x², 1)."""
    constant = np.log(weights) - 0.5 * (means**2 / variances + np.log(variances)).sum(axis=0)
    return np.vstack([means / variances, -0.5 / variances, constant])


@lru_cache(maxsize=8)
def _pooling(frames: int, pyramid: tuple[int, ...], plain: bool) -> Floats:
    """(bins, frames) weights. Bins overlap as triangles, so a shift in time changes little."""
    phase = (np.arange(frames) + 0.5) / frames
    rows = [
        np.floor(phase * bins) == index
        if plain or bins == 1
        else np.maximum(1 - abs(phase * bins - index - 0.5), 0)
        for bins in pyramid
        for index in range(bins)
    ]
    return np.array(rows, np.float32)


@inlined
def _softmax_columns(values: Floats) -> None:
    rows, columns = values.shape
    top, total = values[0].copy(), np.zeros(columns, np.float32)
    for k in range(1, rows):
        for t in range(columns):
            top[t] = max(top[t], values[k, t])
    for k in range(rows):
        for t in range(columns):
            # exp(x) as exp(x / 256) squared eight times: unlike the library call, it vectorises.
            x = max(values[k, t] - top[t], np.float32(-30)) * np.float32(1 / 256)
            y = np.float32(1) + x + x * x * np.float32(0.5)
            for _ in range(8):
                y *= y
            values[k, t] = y
            total[t] += y
    for k in range(rows):
        for t in range(columns):
            values[k, t] /= total[t]


@vectorised
def _encode(
    descriptions: Floats,
    pooling: Floats,
    vectors: Floats,
    edges: Ints,
    centre: Floats,
    gain: Floats,
    terms: Floats,
    means: Floats,
    precisions: Floats,
    rarity: Floats,
) -> None:
    (bins, frames), components, blocks = pooling.shape, terms.shape[1], len(edges) - 1
    cells = bins * components
    posteriors = np.empty((components, frames), np.float32)
    pooled = np.empty((cells, frames), np.float32)
    norms = np.empty(cells, np.float32)
    for block in range(blocks):
        first, width = edges[block], edges[block + 1] - edges[block]
        coefficients = terms[2 * first + block : 2 * (first + width) + block + 1].T
        powers = np.ones((2 * width + 1, frames), np.float32)
        sums = np.empty((2 * width + 1, cells), np.float32)
        for n in range(len(descriptions)):
            for d in range(width):
                for t in range(frames):
                    x = (descriptions[n, t, first + d] - centre[first + d]) * gain[first + d]
                    powers[d, t], powers[width + d, t] = x, x * x
            np.dot(coefficients, powers, posteriors)
            _softmax_columns(posteriors)
            for b in range(bins):
                for k in range(components):
                    for t in range(frames):
                        pooled[b * components + k, t] = pooling[b, t] * posteriors[k, t]
            np.dot(powers, pooled.T, sums)
            out = vectors[n, 2 * first * cells : 2 * (first + width) * cells]
            _gradients(sums, means[first:], precisions[first:], rarity[block], norms)
            for b in range(bins):
                total = np.float32(1e-12)
                for k in range(components):
                    total += norms[b * components + k]
                for k in range(components):
                    norms[b * components + k] = np.float32(1) / np.sqrt(total * bins * blocks)
            for d in range(2 * width):
                for c in range(cells):
                    out[d * cells + c] = sums[d, c] * norms[c]


@inlined
def _gradients(
    sums: Floats, means: Floats, precisions: Floats, rarity: Floats, norms: Floats
) -> None:
    """Turn sums of (x, x², 1) into signed roots of the gradients by mean and by deviation."""
    width = len(sums) // 2
    counts = sums[2 * width]
    norms[:] = 0
    for d in range(width):
        linear, square, mean, precision = sums[d], sums[width + d], means[d], precisions[d]
        for c in range(len(norms)):
            offset = linear[c] - mean[c] * counts[c]
            scatter = square[c] - mean[c] * (linear[c] + offset)
            by_mean = offset * precision[c] * rarity[c]
            by_deviation = (
                (scatter * precision[c] ** 2 - counts[c]) * rarity[c] * np.float32(0.5**0.5)
            )
            linear[c] = np.copysign(np.sqrt(abs(by_mean)), by_mean)
            square[c] = np.copysign(np.sqrt(abs(by_deviation)), by_deviation)
            norms[c] += abs(by_mean) + abs(by_deviation)
