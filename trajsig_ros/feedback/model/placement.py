"""Moving, turning and sizing a trial onto a reference, as far as those do not matter."""

from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.feedback.model.geometry import norms
from trajsig_ros.feedback.model.kernels import place
from trajsig_ros.feedback.model.space import Space


@dataclass(frozen=True)
class Invariances:
    """What the fit may change. With `apart`, each point has a position of its own."""

    position: bool = False
    rotation: bool = False
    size: bool = False
    apart: bool = False


@dataclass(frozen=True, eq=False)
class Placement:
    """Carries a trial's points into the reference's frame: (x - shift) @ rotation / scale."""

    shift: Floats
    rotation: Floats
    scale: float = 1.0

    def __call__(self, path: Floats, space: Space | None = None) -> Floats:
        """Rows of points side by side; or rows of a `space`, whose orientations turn along."""
        if self is IN_PLACE:
            return path
        ends = (space.axes.start, space.axes.stop) if space else (path.shape[1], 0)
        return place(path.copy(), self.shift, self.rotation, self.scale, *ends)

    def inverse(self) -> "Placement":
        if self is IN_PLACE:
            return self
        return Placement(-self.shift @ self.rotation / self.scale, self.rotation.T, 1 / self.scale)


IN_PLACE = Placement(np.zeros((1, 3)), np.eye(3))


def fit_placement(
    path: Floats, goal: Floats, weights: Floats, invariances: Invariances
) -> Placement:
    """The weighted least-squares placement of rows of points on rows of `goal` (Kabsch)."""
    if not invariances.position:
        return IN_PLACE
    groups, shares = path.shape[1] // 3 if invariances.apart else 1, weights / weights.sum()
    centre, goal_centre = ((shares @ each).reshape(-1, groups, 3).mean(0) for each in (path, goal))
    rotation, scale = IN_PLACE.rotation, 1.0
    if invariances.rotation or invariances.size:
        points = (path.reshape(-1, groups, 3) - centre).reshape(-1, 3)
        goals = (goal.reshape(-1, groups, 3) - goal_centre).reshape(-1, 3)
        shares = np.repeat(shares, path.shape[1] // 3)
    if invariances.rotation:
        left, _, right = np.linalg.svd((points.T * shares) @ goals)
        left[:, 2] *= np.sign(np.linalg.det(left @ right))
        rotation = left @ right
    if invariances.size:
        spread, goal_spread = (shares @ norms(each) ** 2 + 1e-18 for each in (points, goals))
        scale = float(np.sqrt(spread / goal_spread))
    return Placement(centre - scale * goal_centre @ rotation.T, rotation, scale)
