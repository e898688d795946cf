"""How far good trials stray in each measure, and so what is too far.

Each demonstration is measured against a course made of the others. Their variance, with a prior
for when they are few, makes a further trial's measure a Student's t variable. All measures, and
all the places at which each is taken, share the reference's one level of false alarms.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import fdtri, stdtrit

from trajsig_ros.arrays import Floats
from trajsig_ros.models.mixture import fit_cluster


class Prior(NamedTuple):
    """The `least` value that is worth a remark, and the standard deviation of a person with a
    slack of 1. A `geometric` measure is in tolerances, and grows on with the slack."""

    least: float
    loose: float
    geometric: bool = False


PRIORS = {
    "place": Prior(1.0, 0.9, True),
    "bend": Prior(1.0, 0.28, True),
    "loop": Prior(1.5, 0.7, True),
    "leap": Prior(2.0, 1.6),
    "size": Prior(0.12, 0.02),
    "pace": Prior(0.26, 0.105),
    "tempo": Prior(0.33, 0.19),
    "halt": Prior(0.33, 0.21),
    "stops": Prior(2.4, 1.2),
    "ends": Prior(0.36, 0.19),
    "tremor": Prior(0.06, 0.06, True),
    "lag": Prior(0.03, 0.018),
}
# A prior is worth so many demonstrations.
WORTH = 3.0
# However many agree, the next person or day differs: with a slack of 1, the least value that is
# worth a remark is this much greater.
LOOSE_LEAST = 0.55
# A start or goal that is a whole size beyond the demonstrated ones adds this many priors.
NOVEL = 9.0
# The degrees of freedom grow with the demonstrations, but people's errors keep heavy tails.
FREEDOM = 6, 12
# A measure is independent after so many stations, and of at most so many parts.
LOOK, MOST_PARTS = 25, 3
# The logarithm of a good trial's distance has about this standard deviation. That, like the limits
# before they are calibrated, is worth so many demonstrations.
LOG_SPREAD, LOG_WORTH = 0.3, 5
# A demonstration counts as at most this many times as far out as four in five are.
MOST_STRAY = 2.5
# The share of a station's variance that is that of the whole motion.
POOLED = 0.2
STATIONS_PER_COMPONENT, MAX_COMPONENTS = 16, 24
# More demonstrations than this would only slow the mixture down.
MAX_MIXED = 24


@dataclass(frozen=True, eq=False)
class Spread:
    """The `variances` of the measures over `count` demonstrations. That of `place` is a
    covariance for each station and part, and the others are plain. `levels` scale their limits."""

    count: int
    variances: Mapping[str, Floats]
    false_alarms: float
    levels: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(
        cls, members: Sequence[Mapping[str, Floats]], points: int, false_alarms: float
    ) -> "Spread":
        variances = {}
        for name, prior in PRIORS.items():
            values = np.array([member[name] for member in members])
            if values.size and len(members) > 2:
                sizes = np.sqrt((values**2).reshape(len(values), -1).mean(axis=1))
                most = max(MOST_STRAY * np.quantile(sizes, 0.8, method="lower"), prior.least)
                values = (values.T * most / np.maximum(sizes, most)).T
            if name == "place":
                variances[name] = _band(values, points)
            else:
                local = uniform_filter1d((values**2).mean(axis=0), 9, axis=1)
                variances[name] = (local + local.mean(axis=1, keepdims=True)) / 2
        return cls(len(members), variances, false_alarms)

    @cached_property
    def limits(self) -> dict[str, float]:
        """In standard deviations (Bonferroni)."""
        limits, freedom = {}, np.clip(self.count + WORTH, *FREEDOM)
        for name, variances in self.variances.items():
            size = 3 if name == "place" else 1
            stations, parts = variances.shape[:2] if name == "place" else variances.shape[1:]
            looks = len(PRIORS) * max(stations / LOOK, 1) * np.clip(parts, 1, MOST_PARTS)
            share = self.false_alarms / looks
            quantile = float(np.sqrt(size * fdtri(size, freedom, 1 - share)))
            limits[name] = self.levels.get(name, 1.0) * quantile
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
        deviations = self._deviation(name, self.variances[name], slack)
        deviations = np.hypot(deviations, NOVEL * novelty * _loose(name, slack))
        least = max(least, 1 + LOOSE_LEAST * min(slack, 1.0))
        return np.asarray(np.maximum(self.limits[name] * deviations, PRIORS[name].least * least))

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
        deviations = np.hypot(deviations, NOVEL * novelty * _loose("place", slack) * beyond)
        return np.asarray(np.hypot(self.limits["place"] * deviations, np.maximum(floors, least)))

    def _deviation(self, name: str, variance: Floats, slack: float) -> Floats:
        weight = WORTH / (WORTH + self.count - 1)
        return np.sqrt((1 - weight) * variance.clip(0) + weight * _loose(name, slack) ** 2)


def predictive_limit(values: Sequence[float], share: float) -> float:
    """What a further one of these log-normal values exceeds this share of the time. Quantiles stand
    for their mean and deviation, so that a bad demonstration does not set it."""
    count, (typical, upper) = len(values), np.quantile(np.log(np.add(values, 0.01)), [0.5, 0.84])
    variance = (count * (upper - typical) ** 2 + LOG_WORTH * LOG_SPREAD**2) / (count + LOG_WORTH)
    return float(np.exp(typical + np.sqrt(variance) * stdtrit(count + LOG_WORTH, 1 - share)))


def _loose(name: str, slack: float) -> float:
    return PRIORS[name].loose * (slack if PRIORS[name].geometric else min(slack, 1.0))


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
