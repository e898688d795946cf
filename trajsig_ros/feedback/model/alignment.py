"""Laying a trial over a reference: where each frame belongs, and what was expected there.

Warping and fitting take turns. The fit takes out what should not matter (position, rotation,
size) and the ways in which the demonstrations themselves vary. It is robust, so that a fault in one
part does not drag the rest off the path.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from trajsig_ros.arrays import Bools, Floats, Ints
from trajsig_ros.descriptors.signature import describe_signature
from trajsig_ros.feedback.model.motion import Frames
from trajsig_ros.models.dtw import warp
from trajsig_ros.trajectory.types import Trajectory

# A unit of difference in heading counts as this many steps of distance: in warping, and as strain.
HEADING_WEIGHT = 4.0
TURN_WEIGHT = 3.0
# Residuals along a path are far from independent: a motion counts as this many observations.
OBSERVATIONS = 20.0
# Slow drift is this many cosines, the slowest as large as this share of the demonstrations' spread.
DRIFT_WAVES = 4
DRIFT_SHARE = 0.7
# In choosing among fits, the most that a pair's error counts, and what an unseen pair's does,
# in multiples of the scatter.
STRAY_ERROR = 40.0
UNSEEN_ERROR = 1.2
# A trial that begins late or ends early is first tried as these shares of the motion.
PARTIAL_SHARES = (0.6, 0.8)
# One that winds this much further than the mean, for its size, is not just a part of it.
PARTIAL_LENGTH = 1.1
# Longer paths are warped within a band, which keeps time and memory in proportion.
FULL_WARP_FRAMES = 1500


@dataclass(frozen=True)
class Invariances:
    """What the fit may change. With `apart`, each point has a position of its own."""

    position: bool = False
    rotation: bool = False
    size: bool = False
    apart: bool = False


@dataclass(frozen=True, eq=False)
class Placement:
    """Carries a trial into the reference's frame: (x - shift) @ rotation / scale."""

    shift: Floats
    rotation: Floats
    scale: float = 1.0

    def __call__(self, path: Floats) -> Floats:
        points = (path.reshape(-1, *self.shift.shape) - self.shift).reshape(-1, 3)
        return (points @ (self.rotation / self.scale)).reshape(path.shape)

    def undo(self, path: Floats) -> Floats:
        points = path.reshape(-1, 3) @ (self.rotation.T * self.scale)
        return (points.reshape(-1, *self.shift.shape) + self.shift).reshape(path.shape)


IN_PLACE = Placement(np.zeros((1, 3)), np.eye(3))


@dataclass(frozen=True, eq=False)
class PathModel:
    """A `mean` path (stations, 3 x points) and how good trials depart from it.

    They follow the `modes`, each one standard deviation large; they drift slowly, by about `spread`
    in each station and coordinate; and they `scatter` (m) about what those two explain.
    """

    mean: Floats
    modes: Floats
    spread: Floats
    scatter: float

    @cached_property
    def drifts(self) -> Floats:
        """(coordinates, waves, stations): slow cosines, each one standard deviation large."""
        waves = np.arange(DRIFT_WAVES)[:, None]
        cosines = np.cos(waves * np.linspace(0, np.pi, len(self.mean))) / (1 + waves**2 / 2)
        return np.asarray(DRIFT_SHARE * self.spread.T[:, None] * cosines)

    @cached_property
    def step(self) -> float:
        return float(np.linalg.norm(np.diff(self.mean, axis=0), axis=1).mean())


@dataclass(frozen=True, eq=False)
class Alignment:
    """`pairs` is the warping path: rows of a frame of the trial and a station of the reference.

    `expected` is the good path that is most like the trial, and `squared_mahalanobis` how far
    that is from the mean. `step` is the distance between the mean's stations.
    """

    frames: Frames
    placement: Placement
    squared_mahalanobis: float
    expected: Floats
    pairs: Ints
    step: float

    @classmethod
    def fixed(
        cls, frames: Frames, path_model: PathModel, pairs: Ints, placement: Placement = IN_PLACE
    ) -> "Alignment":
        """These pairs with the target's mean, before any fitting."""
        return cls(frames, placement, 0.0, path_model.mean, pairs, path_model.step)

    @classmethod
    def of_itself(cls, frames: Frames) -> "Alignment":
        path_model = PathModel(frames.path, frames.path[None][:0], 0 * frames.path, 0.0)
        return cls.fixed(frames, path_model, _diagonal(len(frames), len(frames)))

    @cached_property
    def placed(self) -> Floats:
        return self.placement(self.frames.path)

    @cached_property
    def tracked(self) -> Bools:
        return self.frames.tracked[self.pairs[:, 0]]

    @property
    def seen(self) -> Bools:
        """The stations at which the trial was tracked."""
        return np.asarray(np.bincount(self.pairs[:, 1], ~self.tracked) == 0)

    @cached_property
    def _parts(self) -> tuple[Floats, Floats]:
        """Each pair's offset, split into what the stations' spacing explains and the rest."""
        frame, station = self.pairs.T
        offsets, along = self.placed[frame] - self.expected[station], _slope(self.expected)[station]
        lead = np.einsum("kc,kc->k", offsets, along) / (np.einsum("kc,kc->k", along, along) + 1e-30)
        lead = lead.clip(-0.6, 0.6)
        return lead, offsets - lead[:, None] * along

    @property
    def residuals(self) -> Floats:
        """For each pair, the way from the expected path to the trial."""
        return self._parts[1]

    @cached_property
    def errors(self) -> Floats:
        return np.sqrt(np.einsum("kc,kc->k", self.residuals, self.residuals))

    @cached_property
    def strain(self) -> Floats:
        """Each pair's error (m), with a term for heading another way."""
        frame, station = self.pairs.T
        turn = heading(self.placed)[frame] - heading(self.expected)[station]
        return np.sqrt(self.errors**2 + (TURN_WEIGHT * self.step) ** 2 * (turn**2).sum(axis=1))

    @cached_property
    def shares(self) -> Floats:
        """Weights under which a long detour counts little more than the stretch it replaces."""
        return np.bincount(self.pairs[:, 1])[self.pairs[:, 1]] ** -0.5

    def usual(self, values: Floats) -> float:
        """The level of a value of the pairs over the better part of the motion."""
        order = values.argsort()
        weights = ((self.tracked + 1e-9) / np.bincount(self.pairs[:, 1])[self.pairs[:, 1]])[
            order
        ].cumsum()
        return float(values[order[np.searchsorted(weights, 0.4 * weights[-1])]])

    @cached_property
    def stations(self) -> Floats:
        """Where along the reference each frame is, between stations too; never decreasing."""
        exact = _mean_by(self.pairs[:, 0], self.pairs[:, 1] + self._parts[0])
        return np.maximum.accumulate(exact).clip(0, len(self.expected) - 1)

    @cached_property
    def passed(self) -> Floats:
        """When the trial passed each station."""
        frame, station = self.pairs.T
        exact = np.maximum.accumulate(_mean_by(station, frame - self._parts[0]))
        exact[[0, -1]] = 0, len(self.frames) - 1
        return np.interp(exact, np.arange(len(self.frames)), self.frames.times)

    def offsets(self, mean: Floats) -> Floats:
        """For each pair, the way from the `mean` path to the trial."""
        return self.residuals + (self.expected - mean)[self.pairs[:, 1]]

    def at_stations(self) -> Floats:
        """Where the placed trial is at each station."""
        counts = np.bincount(self.pairs[:, 1])
        sums = np.add.reduceat(self.residuals, counts.cumsum() - counts)
        return self.expected + sums / counts[:, None]

    @cached_property
    def cut_off(self) -> Bools:
        """The pairs for stations before or after a recording that starts or ends in full motion."""
        frame, (start, end) = self.pairs[:, 0], self.frames.cut
        return np.asarray((start & (frame == 0)) | (end & (frame == frame[-1])))

    def misfit(self, scatter: float) -> float:
        """Falls as more of the trial fits closely; a stray part adds little however far off."""
        errors = np.minimum(self.errors / scatter, STRAY_ERROR)
        errors = np.where(self.tracked & ~self.cut_off, errors, UNSEEN_ERROR)
        return float(np.log1p(errors**2).mean() + self.squared_mahalanobis / OBSERVATIONS)


def align(
    frames: Frames, path_model: PathModel, invariances: Invariances, hint: Ints | None = None
) -> Alignment:
    """The best of several starts. `hint` is one more: a warping path found by other means."""
    rows, stations = len(frames), len(path_model.mean)
    even = refine(
        Alignment.fixed(frames, path_model, _diagonal(rows, stations)), path_model, invariances, 2
    )
    if even.errors.max() < 2 * path_model.scatter and even.squared_mahalanobis < OBSERVATIONS / 2:
        return even
    starts: list[Ints] = []
    if not invariances.size:
        half = np.arange(min(rows, stations) // 2)[:, None]
        starts += [half.repeat(2, axis=1), [rows - 1, stations - 1] - half[::-1]]
    elif not invariances.apart and rows < PARTIAL_LENGTH * stations:
        # At an unknown size, the trial's length does not tell how much of the motion it is.
        parts = [_diagonal(rows, round(share * stations)) for share in PARTIAL_SHARES]
        starts += [*parts, *([rows - 1, stations - 1] - part[::-1] for part in parts)]
    if not invariances.rotation:
        starts.append(_warp(heading(frames.path), heading(path_model.mean)))
    if hint is not None:
        starts.append(hint)
    tried = [
        refine(Alignment.fixed(frames, path_model, pairs), path_model, invariances, 2)
        for pairs in starts
    ]
    return refine(
        min([even, *tried], key=lambda one: one.misfit(path_model.scatter)),
        path_model,
        invariances,
        2,
    )


def signature_pairs(path: Floats, mean: Floats) -> Ints:
    """A warping path from the signatures, which do not depend on position, rotation or size."""
    signatures = []
    for each in (path, mean):
        positions = each.reshape(len(each), -1, 3)
        names = ("",) * positions.shape[1]
        signatures.append(
            describe_signature(Trajectory(np.arange(float(len(each))), positions, names))
        )
    pairs = warp(signatures[0], signatures[1], band=0.25).path
    return np.asarray((pairs / pairs[-1] * [len(path) - 1, len(mean) - 1]).round().astype(int))


def on_the_clock(alignment: Alignment, times: Floats) -> Alignment | None:
    """The trial paired with the reference by time alone, if it keeps the reference's `times`.

    A robot does. Warping would mistake an offset along the path for a change of pace.
    """
    passed, ends = alignment.passed, len(times) // 8 + 3
    due, taken = (np.median([each[:ends], each[-ends:]], axis=1) for each in (times, passed))
    clock = taken[0] + (times - due[0]) * np.diff(taken) / (np.diff(due) + 1e-12)
    lag = np.abs(passed - clock)[3:-3]
    steady = np.median(lag / (np.gradient(clock)[3:-3] + 1e-12)) < 0.35
    # Easing in and out may take twice as long, but anything more is no longer keeping time.
    beyond = np.abs(passed - clock)[[0, -1]] - np.diff(clock)[[0, -1]]
    if (
        not steady
        or max(*lag[[0, -1]], *beyond) > 0.03 * np.ptp(clock)
        or any(alignment.frames.cut)
    ):
        return None
    return replace(alignment, pairs=_warp(alignment.frames.times[:, None], clock[:, None]))


def refine(
    alignment: Alignment, path_model: PathModel, invariances: Invariances, rounds: int
) -> Alignment:
    for _ in range(rounds):
        alignment = _warped(_fitted(alignment, path_model, invariances))
    return alignment


def fit_placement(
    path: Floats, goal: Floats, weights: Floats, invariances: Invariances
) -> Placement:
    """The weighted least-squares placement of rows of `path` on rows of `goal` (Kabsch)."""
    if not invariances.position:
        return IN_PLACE
    groups = path.shape[1] // 3 if invariances.apart else 1
    points, goals = path.reshape(-1, 3 * groups), goal.reshape(-1, 3 * groups)
    shares = (
        np.repeat(weights / weights.sum(), len(points) // len(weights)) * len(weights) / len(points)
    )
    centre, goal_centre = (shares @ points).reshape(-1, 3), (shares @ goals).reshape(-1, 3)
    points, goals = (
        (points - centre.ravel()).reshape(-1, 3),
        (goals - goal_centre.ravel()).reshape(-1, 3),
    )
    shares = np.repeat(shares, groups)
    rotation, scale = IN_PLACE.rotation, 1.0
    if invariances.rotation:
        left, _, right = np.linalg.svd((points.T * shares) @ goals)
        left[:, 2] *= np.sign(np.linalg.det(left @ right))
        rotation = left @ right
    if invariances.size:
        spread, goal_spread = (shares @ (each**2).sum(axis=1) + 1e-18 for each in (points, goals))
        scale = float(np.sqrt(spread / goal_spread))
    return Placement(centre - scale * goal_centre @ rotation.T, rotation, scale)


def _warped(alignment: Alignment) -> Alignment:
    weight, paths = HEADING_WEIGHT * alignment.step, (alignment.placed, alignment.expected)
    return replace(alignment, pairs=_warp(*(np.hstack([p, weight * heading(p)]) for p in paths)))


def _warp(first: Floats, second: Floats) -> Ints:
    band = min(1.0, max(0.1, (FULL_WARP_FRAMES / max(len(first), len(second))) ** 2))
    return warp(first, second, band, squared=False).path


def _fitted(alignment: Alignment, path_model: PathModel, invariances: Invariances) -> Alignment:
    """Reweighted least squares for the placement and the expected path, with the pairs held."""
    frame, station = alignment.pairs.T
    path, mean = alignment.frames.path[frame], path_model.mean[station]
    count, points = len(path_model.modes), mean.shape[1] // 3
    # Shift and size are solved for together with the modes, or each would undo the other's work.
    axes = np.eye(3 * points) if invariances.apart else np.tile(np.eye(3), points)
    free = [np.broadcast_to(axis, mean.shape) for axis in axes]
    free = [*(free if invariances.position else []), *([mean] if invariances.size else [])]
    basis = np.concatenate([path_model.modes[:, station], np.reshape(free, (-1, *mean.shape))])
    placement, expected = alignment.placement, alignment.expected
    seen = (alignment.tracked & ~alignment.cut_off) * alignment.shares + 1e-6
    weights = (
        seen * _trust(alignment.errors, path_model.scatter)
        if alignment.squared_mahalanobis
        else seen
    )
    for _ in range(2):
        placement = fit_placement(path, expected[station], weights, invariances)
        shares = weights * OBSERVATIONS / (weights.sum() * path_model.scatter**2)
        amounts, drift = _solve(
            basis, count, path_model.drifts[..., station], placement(path) - mean, shares
        )
        expected = (
            path_model.mean
            + np.tensordot(amounts, path_model.modes, 1)
            + (drift[:, None] @ path_model.drifts)[:, 0].T
        )
        placement = fit_placement(path, expected[station], weights, invariances)
        errors = np.linalg.norm(placement(path) - expected[station], axis=1)
        weights = seen * _trust(errors, path_model.scatter)
    squared_mahalanobis = float(amounts @ amounts + (drift**2).sum()) + 1e-12
    return replace(
        alignment, placement=placement, squared_mahalanobis=squared_mahalanobis, expected=expected
    )


def _solve(
    basis: Floats, count: int, drifts: Floats, offsets: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """The most probable amounts of the first `count` of `basis`, and of each coordinate's `drifts`.

    Those have standard normal priors; the rest of `basis` is free. The drifts of different
    coordinates do not interact, so they are eliminated first (a Schur complement).
    """
    columns = np.concatenate([basis, offsets[None]]).transpose(2, 1, 0)
    weighted = drifts * weights
    cross = weighted @ columns
    explained = np.linalg.solve(weighted @ drifts.swapaxes(1, 2) + np.eye(drifts.shape[1]), cross)
    normal = ((columns.swapaxes(1, 2) * weights) @ columns - cross.swapaxes(1, 2) @ explained).sum(
        0
    )
    prior = np.diag(np.where(np.arange(len(basis)) < count, 1.0, 1e-6))
    amounts = np.linalg.solve(normal[:-1, :-1] + prior, normal[:-1, -1])
    return amounts[:count], explained @ np.append(-amounts, 1.0)


def _trust(errors: Floats, scatter: float) -> Floats:
    """Cauchy weights, on the scale of the better half of the errors."""
    return 1 / (1 + (errors / max(scatter, 1.5 * np.sort(errors)[len(errors) // 3])) ** 2)


def _diagonal(rows: int, stations: int) -> Ints:
    return np.linspace([0, 0], [rows - 1, stations - 1], max(rows, stations)).round().astype(int)


def _slope(path: Floats) -> Floats:
    slope = np.empty_like(path)
    slope[1:-1] = (path[2:] - path[:-2]) / 2
    slope[0], slope[-1] = path[1] - path[0], path[-1] - path[-2]
    return slope


def heading(path: Floats) -> Floats:
    """Unit tangents."""
    slope = _slope(path)
    return slope / (np.sqrt(np.einsum("kc,kc->k", slope, slope))[:, None] + 1e-12)


def _mean_by(groups: Ints, values: Floats) -> Floats:
    return np.bincount(groups, values) / np.bincount(groups)
