"""From demonstrations to variants: group, align by DTW, and generalise by GMM and GMR."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trajsig_ros.arrays import Floats, Ints
from trajsig_ros.feedback.faults.excursions import length, straying_of
from trajsig_ros.feedback.faults.timing import stops_of
from trajsig_ros.feedback.model.alignment import (
    Alignment,
    Invariances,
    PathModel,
    align,
    fit_placement,
    refine,
)
from trajsig_ros.feedback.model.motion import MAX_FRAMES, Frames, Motion, extent
from trajsig_ros.feedback.model.score import distance_from
from trajsig_ros.feedback.model.variant import BAND, Spread, Variant
from trajsig_ros.models.mixture import fit_cluster
from trajsig_ros.trajectory.resampling import arc_length, interpolate, resample

# Without a set tolerance, this share of the motion's size is the least worth a remark.
TOLERANCE_SHARE = 0.035
# Groups are separate ways of doing the motion when they lie this share of its size apart (RMS),
# and this many times as far as neighbours usually do.
SEPARATION = 0.3
SEPARATION_RATIO = 2.5
STATIONS_PER_COMPONENT = 16
MAX_COMPONENTS = 24


def group(motions: Sequence[Motion], invariances: Invariances) -> list[Ints]:
    """Clearly separate ways of doing the motion, such as with either arm; the largest first."""
    if len(motions) == 1:
        return [np.zeros(1, int)]
    paths = np.array([_evenly(motion.frames(motion.step), 48) for motion in motions])
    apart = np.array([[_apart(one, other, invariances) for other in paths] for one in paths])
    np.fill_diagonal(apart, np.inf)
    usual = np.median(apart.min(axis=1)) if len(motions) > 2 else 0.0
    linked = (apart < max(SEPARATION, SEPARATION_RATIO * usual)) | np.eye(len(apart), dtype=bool)
    labels = np.arange(len(motions))
    for _ in motions:
        labels = np.where(linked | linked.T, labels, len(labels)).min(axis=1)
    return sorted(
        (np.flatnonzero(labels == label) for label in np.unique(labels)), key=len, reverse=True
    )


def generalise(
    members: Ints, motions: Sequence[Motion], invariances: Invariances, tolerance: float
) -> tuple[Variant, list[float]]:
    """The variant of these motions, and each one's distance from a variant of the others."""
    size, noise = np.median([(motion.size, motion.noise) for motion in motions], axis=0)
    step = float(np.median([motion.step for motion in motions]))
    step = min(step, tolerance / 2) if tolerance else step
    frames = [m.frames(step * (m.size / size if invariances.size else 1)) for m in motions]
    alignments = _align_together(frames, invariances)
    paths = _without_gaps(alignments)
    tolerance = tolerance or float(max(TOLERANCE_SHARE * extent(paths.mean(axis=0)), 5 * noise))
    # A very long path has coarse stations, and nothing finer than they are can be judged.
    tolerance = max(tolerance, 2 * length(paths.mean(axis=0)) / MAX_FRAMES)
    stops = [stops_of(*pair)[1] for pair in zip(motions, alignments, strict=True)]
    variant = Variant(
        members,
        paths,
        np.array([each.passed - each.passed[0] for each in alignments]),
        _band(paths, tolerance / BAND),
        np.concatenate(stops),
        _mean_orientations(motions, alignments),
        np.max([motion.end_speeds for motion in motions], axis=0),
        tolerance,
    )
    return _calibrated(variant, alignments, invariances) if len(members) > 1 else (variant, [0.0])


def _evenly(frames: Frames, count: int) -> Floats:
    return resample(np.arange(float(len(frames))), frames.path, count)


def _apart(path: Floats, other: Floats, invariances: Invariances) -> float:
    placement = fit_placement(path, other, np.ones(len(path)), replace(invariances, position=True))
    return float(np.sqrt(((placement(path) - other) ** 2).sum(axis=1).mean()) / extent(other))


def _align_together(frames: Sequence[Frames], invariances: Invariances) -> list[Alignment]:
    """Average, warp each onto the average, and repeat."""
    count = int(np.median([len(each) for each in frames]))
    paths = [_evenly(each, count) for each in frames]
    if invariances.rotation:
        paths = [fit_placement(path, paths[0], np.ones(count), invariances)(path) for path in paths]
    if len(frames) == 1:
        return [Alignment.of_itself(frames[0])]
    # The most central one comes first, because an average of unaligned paths blurs their turns.
    mean = paths[int(np.var(np.array(paths) - np.mean(paths, axis=0), axis=1).sum(axis=1).argmin())]
    for _ in range(2):
        # Demonstrations that start or end elsewhere should still be paired by their shape.
        spread = np.sqrt(np.var(paths, axis=0).mean()) + 0.01 * extent(mean)
        path_model = PathModel(
            mean, mean[None][:0], np.full(mean.shape, 2 * spread), extent(mean) / 60
        )
        alignments = []
        for each, path in zip(frames, paths, strict=True):
            start = fit_placement(_evenly(each, count), path, np.ones(count), invariances)
            found = align(replace(each, path=start(each.path)), path_model, Invariances())
            rows, stations = found.pairs.T
            placement = fit_placement(
                each.path[rows], mean[stations], found.tracked + 1e-6, invariances
            )
            expected = placement(start.undo(found.expected))
            alignments.append(replace(found, frames=each, placement=placement, expected=expected))
        paths = [each.at_stations() for each in alignments]
        mean = np.mean(paths, axis=0)
        mean = resample(arc_length(mean), mean, count)
    return alignments


def _without_gaps(alignments: Sequence[Alignment]) -> Floats:
    """The aligned paths. Where one was not tracked, it takes the form of those that were."""
    paths = np.array([each.at_stations() for each in alignments])
    seen = np.array([each.seen for each in alignments])
    mean = np.average(paths, axis=0, weights=np.broadcast_to(seen[..., None] + 1e-9, paths.shape))
    stations = np.arange(float(len(mean)))
    for path, known in zip(paths, seen, strict=True):
        if known.any() and not known.all():
            path[:] = mean + interpolate(stations[known], (path - mean)[known], stations)
    return paths


def _band(paths: Floats, least: float) -> Floats:
    """GMR's covariance along the motion (eq. 38), widened for the doubt about few demonstrations.

    The mixture models the offsets from the aligned average. Fitted to the positions themselves, it
    would cut the corners of the mean and count the bend of the path as tolerance.
    """
    count, stations = paths.shape[:2]
    offsets = (paths - paths.mean(axis=0)).reshape(count, stations, -1, 3)
    band = np.zeros((*offsets.shape[1:], 3))
    components = int(np.clip(stations // STATIONS_PER_COMPONENT, 2, MAX_COMPONENTS))
    for point in range(band.shape[1] if count > 1 else 0):
        # A high floor spends the components on stretches of the motion, not on demonstrations.
        floor = offsets[:, :, point].var() + least**2
        floors = np.array([1e-4, floor, floor, floor])
        mixture = fit_cluster(list(offsets[:, :, point]), components, floor=floors)
        mean, covariance = mixture.regress(np.linspace(0, 1, stations))
        moment = covariance - floor * np.eye(3) + mean[:, :, None] * mean[:, None]
        # Few demonstrations say how far good trials stray, but little about which way.
        round_ = np.trace(moment, axis1=1, axis2=2)[:, None, None] / 3 * np.eye(3)
        band[:, point] = (moment + (round_ - moment) / count) * (count + 1) / (count - 1)
    return band + least**2 * np.eye(3)


def _mean_orientations(motions: Sequence[Motion], alignments: Sequence[Alignment]) -> Floats:
    """The leading eigenvector of the quaternions' outer products, which is blind to their sign."""
    moments = np.zeros((len(alignments[0].expected), len(motions[0].samples.names), 4, 4))
    for motion, alignment in zip(motions, alignments, strict=True):
        if motion.samples.orientations is None:
            continue
        from scipy.spatial.transform import Rotation

        turn = Rotation.from_matrix(alignment.placement.rotation.T)
        for point, quaternions in enumerate(motion.samples.orientations.swapaxes(0, 1)):
            known = np.abs(np.linalg.norm(quaternions, axis=1) - 1) < 0.5
            if known.any():
                turned = (turn * Rotation.from_quat(quaternions[known])).as_quat()
                products = turned[:, :, None] * turned[:, None]
                moments[:, point] += interpolate(
                    motion.samples.times[known], products, alignment.passed
                )
    if not moments.any():
        return moments[..., 0]
    mean = np.linalg.eigh(moments)[1][..., -1] * (moments.trace(0, 2, 3) > 0)[..., None]
    flips = np.vstack([mean[:1, :, 3], (mean[1:] * mean[:-1]).sum(axis=2)]) < 0
    return np.asarray(mean * np.cumprod(1 - 2 * flips, axis=0)[..., None])


def _calibrated(
    variant: Variant, alignments: Sequence[Alignment], invariances: Invariances
) -> tuple[Variant, list[float]]:
    """Judge each demonstration by the others, to learn how far a new good trial will stray."""
    rows = []
    for index, aligned in enumerate(alignments):
        kept = np.arange(len(alignments)) != index
        others = replace(
            variant,
            members=variant.members[kept],
            paths=variant.paths[kept],
            times=variant.times[kept],
        )
        start = Alignment.fixed(aligned.frames, others.path_model, aligned.pairs, aligned.placement)
        found = refine(start, others.path_model, invariances, 3)
        errors = found.errors * found.tracked
        rows.append(
            (
                np.sqrt((errors**2).mean()),
                straying_of(others, found).max(),
                distance_from(others, found),
            )
        )
    # One odd demonstration must not widen what counts as good.
    sizes = np.minimum(rows, 2.5 * np.median(rows, axis=0))
    spread = Spread(*np.sqrt((sizes**2).mean(axis=0)).tolist())
    return replace(variant, spread=spread), [row[-1] for row in rows]
