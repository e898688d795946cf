"""How far good trials stray in each measure, and so what is too far.

Each demonstration is measured against a course made of the others. Their variance, with a prior
for when they are few, makes a further trial's measure a Student's t variable. Its limit is the
quantile that leaves the reference's share of false alarms.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import fdtri

from trajsig_ros.arrays import Floats
from trajsig_ros.models.mixture import fit_cluster


class Prior(NamedTuple):
    """The `least` value that is worth a remark; the standard deviation of a person with a slack
    of 1, and how many demonstrations that is `worth`; what a start or goal that is a whole size
    beyond the demonstrated ones adds to it; the `dimensions` of one value; and how many
    independent `looks` a motion gives."""

    least: float
    loose: float
    worth: float
    novel: float
    dimensions: int
    looks: float


PRIORS = {
    "place": Prior(1.0, 0.8, 1.0, 8.0, 3, 1.0),
    "bend": Prior(1.0, 0.55, 2.0, 5.0, 2, 1.2),
    "surplus": Prior(2.2, 0.45, 2.0, 7.0, 1, 4.0),
    "size": Prior(0.15, 0.04, 2.0, 0.32, 1, 0.5),
    "pace": Prior(0.33, 0.11, 4.0, 0.9, 1, 0.5),
    "tempo": Prior(0.33, 0.13, 4.0, 0.4, 1, 0.25),
    "halt": Prior(0.33, 0.1, 2.0, 0.7, 1, 0.5),
    "stops": Prior(2.5, 0.7, 2.0, 0.0, 1, 0.25),
    "ends": Prior(0.3, 0.07, 2.0, 0.4, 1, 0.25),
    "tremor": Prior(0.06, 0.02, 1.0, 0.0, 1, 0.25),
    "lag": Prior(0.03, 0.015, 1.0, 0.0, 1, 0.5),
}
# Of a person with a slack of 1, the least value that is worth a remark is this much greater.
LOOSE_LEAST = 0.5
# People's errors have heavy tails: those of Student's t with so many degrees of freedom.
FREEDOM = 9
# A demonstration counts as at most this many times as far out as the median one.
MOST_STRAY = 3.0
# The share of a station's variance that is that of the whole motion.
POOLED = 0.2
STATIONS_PER_COMPONENT, MAX_COMPONENTS = 16, 24
# More demonstrations than this would only slow the mixture down.
MAX_MIXED = 24


@dataclass(frozen=True, eq=False)
class Spread:
    """The `variances` of the measures over `count` demonstrations. That of `place` is a
    covariance for each station and part, and the others are for one dimension."""

    count: int
    variances: Mapping[str, Floats]
    false_alarms: float
    tails: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(
        cls, members: Sequence[Mapping[str, Floats]], points: int, false_alarms: float
    ) -> "Spread":
        variances = {}
        for name, prior in PRIORS.items():
            values = np.array([member[name] for member in members])
            if values.size and len(members) > 2:
                sizes = np.sqrt((values**2).reshape(len(values), -1).mean(axis=1))
                most = max(MOST_STRAY * np.median(sizes), prior.least / 2)
                values = (values.T * most / np.maximum(sizes, most)).T
            if name == "place":
                variances[name] = _band(values, points)
            else:
                local = uniform_filter1d((values**2).mean(axis=0) / prior.dimensions, 9, axis=1)
                variances[name] = local + POOLED * (local.mean(axis=1, keepdims=True) - local)
        return cls(len(members), variances, false_alarms)

    @cached_property
    def limits(self) -> dict[str, float]:
        """In standard deviations. The measures share the false alarms, as do each one's parts."""
        limits = {}
        for name, (*_, size, looks) in PRIORS.items():
            parts = self.variances[name].shape[1 if name == "place" else 2]
            share = self.false_alarms / (len(PRIORS) * looks * max(parts, 1))
            limits[name] = float(np.sqrt(size * fdtri(size, FREEDOM, 1 - min(share, 0.5))))
        return limits

    @cached_property
    def axes(self) -> tuple[Floats, Floats]:
        """The variances along the band's axes, and those axes as columns."""
        variances, axes = np.linalg.eigh(self.variances["place"])
        return variances.clip(0), axes

    def at_least(self, other: "Spread") -> "Spread":
        """With no variance below twice the mean of `other`'s: few members are as far from their
        own kind's mean as a trial is."""
        variances = {}
        for name, own in self.variances.items():
            theirs = 2 * other.variances[name]
            if name == "place":
                level = theirs.trace(0, 2, 3).mean(axis=0).max() - own.trace(0, 2, 3)
                variances[name] = own + level.clip(0)[..., None, None] / 3 * np.eye(3)
            else:
                variances[name] = np.maximum(own, theirs.mean(axis=(0, 1)).max(initial=0.0))
        return replace(other, count=self.count, variances=variances)

    def reach(self, name: str, slack: float, novelty: float, least: float = 1.0) -> Floats:
        """The value at which a measure is worth a remark. `least` scales the least such value."""
        prior = PRIORS[name]
        deviations = np.hypot(
            self._deviation(name, self.variances[name], slack), prior.novel * novelty
        )
        least = max(least, 1 + LOOSE_LEAST * min(slack, 1.0))
        reach = np.maximum(self.limits[name] * deviations, prior.least * least)
        return np.asarray(reach * self.tails.get(name, 1.0))

    def radii(self, slack: float, novelty: float, least: Floats, leading: int) -> Floats:
        """The band's, along its `axes`. Where demonstrations agree, they show that less matters
        than the prior says: down to the `least` of each part, and most of all at the
        goal of the `leading` parts."""
        count, variances = self.count, self.axes[0]
        deviations = self._deviation("place", variances, slack)
        floors, beyond = np.ones((2, *least.shape))
        goal, floors = (-1, slice(leading)), floors * np.sqrt(2 / (count + 1))
        tight = np.sqrt(variances[goal]) + deviations[goal] / count
        deviations[goal] = np.minimum(deviations[goal], tight)
        floors[goal], beyond[goal] = 2 / (count + 1), 0.5
        deviations = np.hypot(deviations, PRIORS["place"].novel * novelty * beyond)
        reach = np.hypot(self.limits["place"] * deviations, np.maximum(floors, least))
        return np.asarray(reach * self.tails.get("place", 1.0))

    def _deviation(self, name: str, variance: Floats, slack: float) -> Floats:
        prior = PRIORS[name]
        weight = prior.worth / (prior.worth + self.count - 1)
        loose = prior.loose * slack
        return np.asarray(np.sqrt((1 - weight) * variance.clip(0) + weight * loose**2))


def _band(offsets: Floats, points: int) -> Floats:
    """The second moments of (members, stations, parts, 3) offsets. Those of the points are
    smoothed along the motion by GMR (eq. 38), but the goal's are left as tight as they are.

    The mixture models offsets. Fitted to the positions themselves, it would cut the corners of
    the mean and count the bend of the path as tolerance.
    """
    count, stations = offsets.shape[:2]
    band = np.einsum("nspi,nspj->spij", offsets, offsets) / count
    components = min(max(stations // STATIONS_PER_COMPONENT, 2), MAX_COMPONENTS)
    for point in range(points if count > 1 else 0):
        # A high floor spends the components on stretches of the motion, not on demonstrations.
        floor = offsets[:, :, point].var() + 0.1
        some = list(offsets[:: count // MAX_MIXED + 1, :, point])
        mixture = fit_cluster(some, components, floor=np.array([1e-4, floor, floor, floor]))
        mean, covariance = mixture.regress(np.linspace(0, 1, stations)[:-1])
        smooth = covariance - floor * np.eye(3) + mean[:, :, None] * mean[:, None]
        band[:-1, point] = (band[:-1, point] + 3 * smooth) / 4
    band[:-1] += POOLED * np.median(band, axis=0)
    # Few demonstrations say how far good trials stray, but little about which way.
    round_ = band.trace(0, 2, 3)[..., None, None] / 3 * np.eye(3)
    return np.asarray(band + (round_ - band) * 3 / (count + 3))
