"""From demonstrations to variants: group them, average them by DTW, and leave each one out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trajsig_ros.arrays import Bools, Floats, Ints
from trajsig_ros.feedback.model.alignment import Alignment, align, band_for, heading
from trajsig_ros.feedback.model.course import Members
from trajsig_ros.feedback.model.geometry import length, norms
from trajsig_ros.feedback.model.measures import habits_of, halts_of, slack_of
from trajsig_ros.feedback.model.motion import MAX_FRAMES, Frames, Motion
from trajsig_ros.feedback.model.placement import Invariances, fit_placement
from trajsig_ros.feedback.model.space import Space
from trajsig_ros.feedback.model.variant import FOLDS, Variant, folds_of
from trajsig_ros.models.dtw import barycentre_alignment
from trajsig_ros.trajectory.resampling import to_length

# Without a set tolerance, this share of the motion's size is the least worth a remark.
TOLERANCE_SHARE = 0.035
# Groups are separate ways of doing the motion when their outlines lie this share of its size
# apart (RMS), and this many times as far as neighbours usually do.
SEPARATION, SEPARATION_RATIO = 0.3, 2.5
OUTLINE_FRAMES = 48
# In the first alignment, a unit of difference in heading counts as so many steps.
AVERAGING_HEADING = 15.0
# A reversed outline may be this share of the size further off than the demonstrations are.
LIKE = 0.12


def is_backwards(path: Floats, members: Members, invariances: Invariances, known: Bools) -> bool:
    """Whether the `known` columns of a path are like the members' once it is reversed."""
    space, mean = members.space, to_length(members.mean.path, OUTLINE_FRAMES)
    free = replace(invariances, position=members.anywhere)

    def distance(each: Floats) -> float:
        each = to_length(each, OUTLINE_FRAMES)
        placement = fit_placement(
            each[:, space.lead], mean[:, space.lead], np.ones(len(each)), free
        )
        return float(
            np.sqrt((norms(((placement(each, space) - mean) * known)[:, space.pose]) ** 2).mean())
        )

    if (back := distance(path[::-1])) > 0.5 * distance(path):
        return False
    usual = np.median([distance(each) for each in members.paths[: 2 * FOLDS]])
    return bool(back < LIKE * members.mean.size + 2 * usual)


def group(motions: Sequence[Motion], conditions: Floats, invariances: Invariances) -> list[Ints]:
    """Clearly separate ways of doing the motion, such as with either arm; the largest first."""
    space, count = motions[0].space, len(motions)
    paths = np.array([to_length(each.frames().path, OUTLINE_FRAMES) for each in motions])
    size = np.median([each.size for each in motions])
    lead = np.array([each[:, space.lead] for each in _placed(paths, space, invariances)])
    shares = np.linspace(0, 1, OUTLINE_FRAMES)[:, None]
    lead -= conditions[:, :1] + shares * (conditions[:, 1:] - conditions[:, :1])
    if space.points:
        lead = lead.reshape(count, -1, 3) - lead.reshape(count, -1, 3).mean(axis=1, keepdims=True)
    rows = lead.reshape(count, -1) / (size * np.sqrt(OUTLINE_FRAMES))
    squares = (rows**2).sum(axis=1)
    apart = np.sqrt(np.abs(squares + squares[:, None] - 2 * rows @ rows.T))
    usual = np.median(np.sort(apart)[:, 1]) if count > 2 else 0.0
    linked, labels = apart < max(SEPARATION, SEPARATION_RATIO * usual), np.arange(count)
    while ((least := np.where(linked, labels, count).min(axis=1)) != labels).any():
        labels = least
    return sorted((np.flatnonzero(labels == k) for k in np.unique(labels)), key=len, reverse=True)


def generalise(
    members: Ints,
    motions: Sequence[Motion],
    conditions: Floats,
    invariances: Invariances,
    tolerance: float,
    false_alarms: float,
) -> Variant:
    """`conditions` are each motion's start and goal, or zeros. With those, nothing is fitted: to
    ignore the position is to go by the way from the start to the goal alone."""
    space, count, anywhere = motions[0].space, len(motions), invariances.position
    invariances = Invariances() if conditions.any() else invariances
    frames = [motion.frames(tolerance / 2 or np.inf) for motion in motions]
    paths, times = averaged(frames, space, invariances)
    habits = np.array([habits_of(motion) for motion in motions])
    aligned = Members(space, paths, times, 0 * times, habits, conditions, anywhere)

    def aligned_with(others: Members, row: int) -> Alignment:
        return align(motions[row], frames[row], others.expected(conditions[row]), invariances)

    found = [aligned_with(aligned, row) for row in range(count)]
    halts = [halts_of(each, np.diff(each.motion.halts)[:, 0]) for each in found]
    aligned = replace(aligned, halts=np.array(halts))
    if count > 1:
        times = np.array([each.passed - each.passed[0] for each in found])
        aligned = replace(aligned, paths=_without_gaps(found), times=times)
        folds = folds_of(count)
        others = [aligned.take(folds != fold) for fold in range(folds[-1] + 1)]
        found = [aligned_with(others[fold], row) for row, fold in enumerate(folds)]
    noise, mean = np.median([motion.noise for motion in motions]), aligned.mean
    least = tolerance or float(max(TOLERANCE_SHARE * mean.size, 5 * noise))
    # A very long path has coarse stations, and nothing finer than they are can be judged.
    least = max(least, 2 * length(mean.path) / MAX_FRAMES)
    slack = float(np.median([slack_of(each, least) for each in found])) if count > 1 else None
    fixed = bool(tolerance)
    return Variant(members, aligned, tuple(found), invariances, least, fixed, false_alarms, slack)


def _placed(paths: Floats, space: Space, invariances: Invariances) -> Floats:
    """Each turned and sized like the first, and moved to where they are on average."""
    lead, even = paths[..., space.lead], np.ones(paths.shape[1])
    goal = lead[0] if invariances.rotation else lead.mean(axis=0)
    placements = [fit_placement(each, goal, even, invariances) for each in lead]
    return np.array([put(path, space) for put, path in zip(placements, paths, strict=True)])


def averaged(
    frames: Sequence[Frames], space: Space, invariances: Invariances = Invariances()
) -> tuple[Floats, Floats]:
    """A first alignment of the paths and their times, by DTW barycentre averaging."""
    count = int(np.median([len(each) for each in frames]))
    paths = _placed(np.array([to_length(each.path, count) for each in frames]), space, invariances)
    times = np.array([to_length(each.times - each.times[0], count) for each in frames])
    if len(frames) == 1:
        return paths, times
    # Motions that start or end elsewhere should still be paired by their form.
    ways = (paths - paths.mean(axis=0))[..., space.pose]
    lines = ways[:, :1] + np.linspace(0, 1, count)[:, None] * (ways[:, -1:] - ways[:, :1])
    poses, step = paths[..., space.pose], length(paths.mean(axis=0)[:, space.pose]) / count
    forms = np.dstack([poses - lines, AVERAGING_HEADING * step * np.array([*map(heading, poses)])])
    rows, by = np.dstack([forms, paths, times]), slice(forms.shape[2])
    warped = barycentre_alignment(list(rows), min(band_for(count), 0.15), 2, by)[:, 1:-1, by.stop :]
    paths[:, 1:-1], times[:, 1:-1] = warped[..., :-1], warped[..., -1]
    return paths, times


def _without_gaps(alignments: Sequence[Alignment]) -> Floats:
    """The aligned paths. Where one was not tracked or lacks a part, it has the others' mean."""
    paths = np.array([each.path for each in alignments])
    known = np.array([each.seen[:, None] & each.motion.known for each in alignments])
    return np.asarray(np.where(known, paths, np.average(paths, axis=0, weights=known + 1e-9)))
