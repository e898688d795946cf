"""What a good trial is expected to do, given where it starts and what its goal is."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from trajsig_ros.arrays import Bools, Floats, Ints
from trajsig_ros.feedback.model.geometry import length, norms, turning
from trajsig_ros.feedback.model.motion import size_of
from trajsig_ros.feedback.model.space import Space
from trajsig_ros.trajectory.resampling import arc_length

# Starts and goals that differ by less than this share of the motion's size teach little.
RIDGE_SHARE = 0.08
# Conditions within this share of the size are near.
LOCAL_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Course:
    """A `path` of stations, which are rows of the `space`, and the `times` at which they are due.

    Good trials `drift` slowly about it, by so many metres. `halts` is how long they usually
    stop near each station, and `habits` the usual values of what `habits_of` lists. `novelty`
    is 1 for a start and goal like the demonstrations', and grows beyond those. `unforeseen` is
    how much (m) of the start's change, and of the goal's, no demonstration has shown.
    """

    space: Space
    path: Floats
    times: Floats
    drift: float
    halts: Floats
    habits: Floats
    novelty: float = 1.0
    unforeseen: tuple[float, ...] = (0.0, 0.0)

    def __len__(self) -> int:
        return len(self.path)

    @property
    def duration(self) -> float:
        return float(self.times[-1])

    @cached_property
    def size(self) -> float:
        return size_of(self.path, self.space)

    @cached_property
    def travel(self) -> Floats:
        """The distance along the path (m) up to each station."""
        return arc_length(self.path[:, self.space.lead].copy())

    @cached_property
    def turns(self) -> Floats:
        """The radians by which the path has turned up to each station."""
        return turning(self.path[:, self.space.lead], self.step)

    @cached_property
    def closed(self) -> bool:
        """Whether it ends about where it began."""
        return bool(norms((self.path[-1] - self.path[0])[self.space.lead]) < self.size / 4)

    @cached_property
    def single_loop(self) -> bool:
        """Whether it is closed, and goes out once: it never heads back before its farthest place,
        as an eight does, nor passes its start on the way."""
        ways = (self.path - self.path[0])[:, self.space.lead]
        away = norms(ways)
        far, reach = np.flatnonzero(away >= away.max() / 2), np.maximum.accumulate(away)
        farthest = ways[reach.searchsorted(reach)]
        back = reach - (ways * farthest).sum(axis=1) / (reach + 1e-12)
        once = back[: away.argmax() + 1].max() < 0.05 * self.size
        return self.closed and bool(once and away[far[0] : far[-1] + 1].min() > 0.4 * away.max())

    @cached_property
    def speeds(self) -> Floats:
        """Along the path, in m/s."""
        return np.asarray(np.gradient(self.travel) / (np.gradient(self.times) + 1e-9))

    @cached_property
    def step(self) -> float:
        return length(self.path[:, self.space.pose]) / len(self) + 1e-3 * self.size

    def progress(self, stations: Floats | Ints) -> Floats:
        """The share of the duration that lies before these stations."""
        return np.asarray(np.interp(stations, np.arange(len(self)), self.times) / self.duration)


@dataclass(frozen=True, eq=False)
class Members:
    """Demonstrations station by station; every array has a row for each.

    `conditions` is (members, 2, lead columns): the start and the goal, or zeros without a goal.
    With `anywhere`, only the way from one to the other matters. With `local`, a course goes by
    the members whose conditions are nearest, if that foresees them better than a regression.
    """

    space: Space
    paths: Floats
    times: Floats
    halts: Floats
    habits: Floats
    conditions: Floats
    anywhere: bool
    local: bool = False

    def __len__(self) -> int:
        return len(self.paths)

    def take(self, rows: Bools | Ints) -> "Members":
        arrays = self.paths, self.times, self.halts, self.habits, self.conditions
        paths, times, halts, habits, conditions = (each[rows] for each in arrays)
        return Members(self.space, paths, times, halts, habits, conditions, self.anywhere)

    @cached_property
    def mean(self) -> Course:
        path = self.paths.mean(axis=0)
        residuals = (self.paths - path - self._explained(self._changes))[..., self.space.lead]
        # A member's residual is smaller, by its leverage, than it would be if it were left out.
        features = self._features(self._changes)
        leverage = (features @ self._regression[1] * features).sum(axis=1) + 1 / len(self)
        drift = np.median(np.sqrt((residuals**2).mean(axis=(1, 2))) / (1 - leverage).clip(0.2))
        halts, habits = np.median(self.halts, axis=0), np.median(self.habits, axis=0)
        return Course(self.space, path, self.times.mean(axis=0), float(drift), halts, habits)

    def expected(self, conditions: Floats) -> Course:
        """The mean, conditioned on a (2, lead columns) start and goal."""
        mean, change = self.mean, conditions - self.conditions.mean(axis=0)
        if not change.any():
            return mean
        path = mean.path + self._explained(change[None], self.local)[0]
        # A longer way takes longer, but not in proportion.
        further = length(path[:, self.space.pose]) + mean.step
        tempo = np.sqrt(further / (length(mean.path[:, self.space.pose]) + mean.step))
        features = self._features(change[None])[0]
        novelty = np.sqrt(1 + features @ self._regression[1] @ features)
        beyond = (self._ridge * self._regression[1] @ features).reshape(2 - self.anywhere, -1)
        unforeseen = (0.0, *norms(beyond).tolist())[-2:]
        times = mean.times * tempo
        return replace(mean, path=path, times=times, novelty=float(novelty), unforeseen=unforeseen)

    @cached_property
    def _changes(self) -> Floats:
        return np.asarray(self.conditions - self.conditions.mean(axis=0))

    @cached_property
    def _ridge(self) -> float:
        return (RIDGE_SHARE * size_of(self.paths.mean(axis=0), self.space)) ** 2 + 1e-12

    def _features(self, changes: Floats) -> Floats:
        return changes[:, 1] - changes[:, 0] if self.anywhere else changes.reshape(len(changes), -1)

    def _carried(self, changes: Floats, hold: Floats) -> Floats:
        """Each station moves with the start by its `hold`, and with the goal by the rest."""
        carried = np.zeros((len(changes), *self.paths.shape[1:]))
        start, goal = changes[:, None, 0], changes[:, None, 1]
        carried[..., self.space.lead] = goal + hold[:, None] * (start - goal)
        return carried

    def _explained(self, changes: Floats, local: bool = False) -> Floats:
        if not changes.any():
            return np.zeros((len(changes), 1, 1))
        (hold, _, slopes), features = self._regression, self._features(changes)
        if local and self._local_slopes is not None:
            slopes, features = self._local_slopes, self._kernel(features, 1.0)
        left = features @ slopes.reshape(len(slopes), -1)
        return self._carried(changes, hold) + left.reshape(-1, *slopes.shape[1:])

    def _kernel(self, features: Floats, local: float) -> Floats:
        """A constant, a linear and a Gaussian kernel, between these features and the members'."""
        own, scale = self._features(self._changes), self._ridge / RIDGE_SHARE**2
        apart = cdist(features, own, "sqeuclidean") / (2 * LOCAL_SHARE**2 * scale)
        return np.asarray(10 + features @ own.T / scale + local * np.exp(-apart))

    @cached_property
    def _local_slopes(self) -> Floats | None:
        """Kernel ridge regression, if its leave-one-out error is less than the linear one's."""
        left = self.paths - self.mean.path - self._carried(self._changes, self._regression[0])
        errors = []
        for local in 0.0, 1.0:
            kernel = self._kernel(self._features(self._changes), local)
            inverse = np.linalg.inv(kernel + RIDGE_SHARE**2 * np.eye(len(self)))
            slopes = np.tensordot(inverse, left, 1)
            lead = slopes[..., self.space.lead].reshape(len(self), -1)
            errors.append((norms(lead) / inverse.diagonal()).sum())
        return slopes if errors[1] < errors[0] else None

    @cached_property
    def _regression(self) -> tuple[Floats, Floats, Floats]:
        """The start's hold on each station, and a ridge regression of what that leaves."""
        mean, lead, ridge = self.paths.mean(axis=0), self.space.lead, self._ridge
        travel = arc_length(mean[:, lead].copy())
        hold = 1 - travel / (travel[-1] + 1e-12)
        left = self.paths - mean - self._carried(self._changes, hold)
        apart = self._changes[:, 0] - self._changes[:, 1]
        hold = hold + np.einsum("nsc,nc->s", left[..., lead], apart) / ((apart**2).sum() + ridge)
        left = self.paths - mean - self._carried(self._changes, hold)
        features = self._features(self._changes)
        inverse = np.linalg.inv(features.T @ features + ridge * np.eye(features.shape[1]))
        return hold, inverse, np.tensordot(inverse @ features.T, left, 1)
