"""The points of one hand or body in space: from one view, from depth, or from several views.

A landmark model sees a subject's shape, but neither its size nor its distance. These come from an
average person's size, from the depth image, or from where the views' rays meet.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Floats

# A model's error along the line of sight is this many times that across it.
RELIEF_NOISE = 3.0
# Views err alike in their relief, and its errors have long tails; so it counts for less than that.
RELIEF_WEIGHT = 0.01
# A view's point counts half when it is this far from the fit, in units of noise.
OUTLIER = 2.0
ROUNDS = 3
# How far the depth at one point corrects its neighbours, in units of noise.
BEND_LENGTH = 20.0
# How much subjects differ from the average size, and seem to, as a share.
SIZE_SPREAD = 0.3
# With depth at fewer points than this, the subject's distance is not known.
MIN_DEPTHS = 4


@dataclass(frozen=True, eq=False)
class View:
    """A subject from a camera at `centre`.

    Point i lies along the unit vector `rays[i]`, at `ranges[i]` if the subject is of average size.
    """

    centre: Floats
    rays: Floats
    ranges: Floats
    confidences: Floats

    def points(self, size: float = 1.0) -> Floats:
        return self.centre + self.rays * (size * self.ranges)[:, None]


@dataclass(frozen=True, eq=False)
class Fit:
    """`size` is 1 for an average subject. `misfit` is that of the worst view, in units of noise."""

    points: Floats
    size: float
    misfit: float = 0.0


def fit_views(views: Sequence[View], noise: float) -> Fit:
    """Reweighted least squares of each point's distance from its rays, and from each view's relief.

    `noise` is the error across a ray, for an average subject. No unit of length is assumed.
    """
    centres = np.array([view.centre for view in views])[:, None]
    rays, ranges = np.array([v.rays for v in views]), np.array([v.ranges for v in views])
    confidences = np.array([view.confidences for view in views]) + 1e-3
    along = rays[..., None] * rays[..., None, :]
    # A nearer camera has more pixels on the subject.
    trust = confidences / ranges.mean(axis=1, keepdims=True)
    weights, relief_weight, targets = trust, 1e-6, centres + 0 * rays
    for _ in range(ROUNDS + 1):
        precisions = weights[..., None, None] * (np.eye(3) - (1 - relief_weight) * along)
        pulls = (precisions @ targets[..., None]).sum(axis=0)
        points = np.linalg.solve(precisions.sum(axis=0), pulls)[..., 0]
        reached = ((points - centres) * rays).sum(axis=-1)
        sizes = np.median(reached / ranges, axis=1)
        if not sizes.min() > 0:
            return Fit(points, 1.0, np.inf)
        targets = centres + rays * (sizes[:, None] * ranges)[..., None]
        behind = reached - sizes[:, None] * ranges
        aside = ((points - targets) ** 2).sum(axis=-1) - behind**2
        squared = (abs(aside) + RELIEF_WEIGHT * behind**2) / (noise * sizes.mean()) ** 2
        weights, relief_weight = trust / (1 + squared / OUTLIER**2), RELIEF_WEIGHT
    misfits = (confidences * np.sqrt(squared)).sum(axis=1) / confidences.sum(axis=1)
    # Views of one subject agree on its size, to within a half or so.
    return Fit(
        points, float(sizes.mean()), float(misfits.max() * max(np.ptp(np.log(sizes)) / 0.4, 1) ** 2)
    )


def fit_depth(view: View, measured: Floats, noise: float) -> Fit | None:
    """The view's shape, moved and bent to the `measured` ranges, which are NaN in holes.

    The bend is a Gaussian process over the shape, so that a point whose pixel falls in a hole, on
    the background or on something in front follows its neighbours.
    """
    known = np.isfinite(measured) & (view.confidences > 0.5)
    if known.sum() < MIN_DEPTHS:
        return None
    sizes = measured[known] / view.ranges[known]
    # The size that most points agree on. The background, or something in front, gives odd sizes.
    spread = RELIEF_NOISE * noise
    apart = (sizes[:, None] / sizes - 1) * view.ranges.mean() / (2 * spread)
    votes = np.exp(-(apart**2) / 2).sum(axis=0)
    size = float(sizes[(np.log(votes) - (np.log(sizes) / SIZE_SPREAD) ** 2 / 2).argmax()])
    shape = view.points()
    distances = np.linalg.norm(shape[:, None] - shape[known], axis=-1)
    covariance = spread**2 * (1 + np.exp(-distances / (BEND_LENGTH * noise)))
    residuals = measured[known] - size * view.ranges[known]
    bend = np.zeros(len(shape))
    for _ in range(ROUNDS):
        variances = noise**2 * (1 + ((residuals - bend[known]) / spread) ** 2) ** 3
        bend = covariance @ np.linalg.solve(covariance[known] + np.diag(variances), residuals)
    return Fit(view.points(size) + view.rays * bend[:, None], size)
