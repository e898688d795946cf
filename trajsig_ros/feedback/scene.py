"""What a picture of a trial shows, for RViz, the live page and the report alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.feedback.comparison import Comparison
from trajsig_ros.feedback.live.follower import Follower, Progress
from trajsig_ros.feedback.model.course import Course
from trajsig_ros.feedback.model.geometry import norms
from trajsig_ros.feedback.model.placement import IN_PLACE, Placement
from trajsig_ros.feedback.model.space import Space
from trajsig_ros.feedback.model.variant import Band, Variant

MEAN_COLOUR = (0.0, 0.45, 0.7)
BAND_COLOUR = (0.82, 0.9, 0.96)
# At a deviation of 0, 1 and 2.
DEVIATION_COLOURS = ((0.0, 0.62, 0.45), (0.94, 0.75, 0.1), (0.8, 0.15, 0.1))
MAX_SECTIONS = 200
LINKS = 40
# Orientations are drawn at so many stations, with axes of this share of the motion's size.
TRIADS, TRIAD_SHARE = 8, 0.08


def _no_lines() -> Floats:
    return np.empty((0, 2, 3))


@dataclass(frozen=True, eq=False)
class Scene:
    """The reference is drawn where the trial is. Paths are (rows, points, 3).

    The band is an ellipsoid at each of `centres`; the columns of `band` (rows, points, 3, 3) are
    its half axes. The rest are lines, (lines, 2, 3): `links` join places that the warping pairs,
    `corrections` lead back to the mean, and `mean_axes` and `trial_axes` are orientations, as
    their x, y and z axes in turn. `text` is the result, or how the trial `under_way` stands.
    """

    mean: Floats
    centres: Floats
    band: Floats
    mean_axes: Floats
    trial: Floats
    deviation: Floats
    links: Floats = field(default_factory=_no_lines)
    trial_axes: Floats = field(default_factory=_no_lines)
    corrections: Floats = field(default_factory=_no_lines)
    text: str = ""
    under_way: bool = False

    @classmethod
    def of(cls, variant: Variant, comparison: Comparison | None = None) -> "Scene":
        if comparison is None:
            return cls._of_course(variant.course, variant.band(variant.course), IN_PLACE)
        alignment, space = comparison.alignment, variant.space
        scene = cls._of_course(alignment.course, comparison.evidence.band, alignment.placement)
        trial = space.positions(alignment.frames.path)
        pairs = alignment.pairs[alignment.frames.tracked[alignment.pairs[:, 0]]]
        frames, stations = pairs[:: len(pairs) // LINKS + 1].T
        lines = [f"score {comparison.score:.2f}", *(each.text for each in comparison.advice)]
        axes = _triads(alignment.at_stations(alignment.frames.path), space, alignment.course.size)
        return replace(
            scene,
            trial=trial,
            deviation=comparison.deviation,
            links=np.stack([trial[frames], scene.mean[stations]], axis=2).reshape(-1, 2, 3),
            trial_axes=axes if alignment.motion.known[space.axes].all() else _no_lines(),
            text="\n".join(lines),
        )

    @classmethod
    def live(cls, follower: Follower, trail: Sequence[Progress]) -> "Scene":
        """The trial so far, and the way back to the path."""
        scene = cls._of_course(follower.course, follower.band, follower.placement)
        now, seen = trail[-1], [each for each in trail if not np.isnan(each.deviation)]
        if np.isnan(now.deviation):
            lines = ["tracking is lost"]
        else:
            lines = [
                f"speed {now.speed:.2f} m/s, due {now.due_speed:.2f}"
            ] * now.positions.any().item()
            turns = np.degrees(norms(now.turns))
            lines += [f"turn {turn:.0f} degrees" for turn in turns[np.isfinite(turns)]]
            changes = zip(follower.course.space.channels, now.changes, strict=True)
            lines += [f"{name} {change:+.3f}" for name, change in changes if np.isfinite(change)]
            ways = np.stack([now.positions, now.positions + now.corrections], axis=1)
            scene = replace(scene, corrections=ways)
        trial = np.reshape([each.positions for each in seen], (len(seen), *scene.mean.shape[1:]))
        deviation = np.array([each.deviation for each in seen])
        return replace(
            scene, trial=trial, deviation=deviation, text="\n".join(lines), under_way=True
        )

    @classmethod
    def _of_course(cls, course: Course, band: Band, placement: Placement) -> "Scene":
        path, count = placement.inverse()(course.path, course.space), len(course.space.points)
        mean = course.space.positions(path)
        # The goal's band is drawn too.
        rows = np.linspace(0, len(course) - 1, min(len(course), MAX_SECTIONS)).astype(int)
        axes = placement.rotation @ band.axes[rows, :count] * band.radii[rows, :count, None]
        triads = _triads(path, course.space, course.size)
        return cls(mean, mean[rows], axes * placement.scale, triads, mean[:0], np.empty(0))

    def moved(self, by: Floats) -> "Scene":
        places = "mean", "centres", "mean_axes", "trial", "links", "trial_axes", "corrections"
        return replace(self, **{name: getattr(self, name) + by for name in places})


def lines_of(path: Floats) -> Floats:
    """From (rows, points, coordinates) to (lines, 2, coordinates), row by row."""
    return np.stack([path[:-1], path[1:]], axis=2).reshape(-1, 2, path.shape[-1])


def deviation_colours(deviation: Floats) -> Floats:
    """(rows, 3) RGB; grey where tracking was lost."""
    channels = [
        np.interp(deviation, range(3), values) for values in np.transpose(DEVIATION_COLOURS)
    ]
    return np.nan_to_num(np.column_stack(channels), nan=0.6)


def _triads(stations: Floats, space: Space, size: float) -> Floats:
    places = stations[np.linspace(0, len(stations) - 1, TRIADS).astype(int)]
    centres = space.positions(places)[:, list(space.turning), None].repeat(3, axis=2)
    tips = centres + TRIAD_SHARE * size * space.rotations(places).swapaxes(2, 3)
    return np.stack([centres, tips], axis=3).reshape(-1, 2, 3)
