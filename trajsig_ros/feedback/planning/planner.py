"""The demonstrated motion, conditioned on a new start and goal."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError
from trajsig_ros.feedback.model.course import Members
from trajsig_ros.feedback.model.generalisation import averaged
from trajsig_ros.feedback.model.geometry import extent
from trajsig_ros.feedback.model.space import gripper_columns
from trajsig_ros.feedback.planning.ends import Reach, check_turn, numbers, rotation_of, turned_to
from trajsig_ros.feedback.reference import END, Reference, ReferenceSettings, check_frame
from trajsig_ros.feedback.reproduction import (
    PathSettings,
    check_duration,
    quaternions_of,
    riding,
    shown_channels,
    timed,
)
from trajsig_ros.trajectory.directions import axis_vector
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.rest import LEVER
from trajsig_ros.trajectory.types import Trajectory, point_columns

# The regression is trusted up to this novelty. The rest of the way is spread along the path.
MOST_NOVELTY = 4.0
# Unforced, an end may lie this share of the motion's size from the nearest demonstrated one.
START_REACH, GOAL_REACH = 1.0, 0.5

End = ArrayLike | Mapping[str, float] | None


class Planner:
    """Fitted to all demonstrations of a reference that has one point, or channels alone.

    It goes by where the motions were made, whatever the reference ignores.
    """

    def __init__(self, reference: Reference, settings: PathSettings = PathSettings()) -> None:
        self.reference, self.settings, self.space = reference, settings, reference.space
        space, motions = self.space, reference.motions
        paths, times = averaged([motion.frames() for motion in motions], space)
        # What a demonstration lacks is the others' mean.
        known = np.array([motion.known for motion in motions])[:, None].repeat(paths.shape[1], 1)
        paths = np.where(known, paths, np.average(paths, axis=0, weights=known + 1e-12))
        # The mean of grippers that close a moment apart would close slowly.
        self._channels = space.values(np.median(paths, axis=0))
        self._quaternions = quaternions_of(space, paths.mean(axis=0), settings)

        # The columns that an end gives: a point's, or those of the joints other than grippers.
        grips = gripper_columns(space.channels, len(space.gains))
        self._arm, self._gains = np.flatnonzero(~grips[space.lead]), space.gains[space.lead]
        self._origin = reference.origin_position if space.points else 0.0
        paths = paths * np.where(grips, 1e-9, 1.0)
        ends = paths[:, [0, -1], space.lead]
        self._members = Members(space, paths, times, 0 * times, 0 * times, ends, False, True)
        # What is left of the lead columns when the arm's are taken out.
        self._rest = 0.0 if space.points else self._channels * grips
        places = paths[..., space.lead] / self._gains + self._origin + self._rest
        self._usual = places[:, [0, -1]].mean(axis=0)
        self._size = max(extent(places.mean(axis=0)[:, self._arm]), 2 * LEVER)
        self._reaches = [
            Reach(name, places[:, row, self._arm], share * self._size, " m" * len(space.points))
            for name, row, share in (("start", 0, START_REACH), ("goal", -1, GOAL_REACH))
        ]

    @classmethod
    def of(
        cls,
        reference: Reference,
        point: str = "",
        joints: bool = False,
        settings: PathSettings = PathSettings(),
    ) -> "Planner":
        """For the main variant: one `point`, by default the first, or else the `joints`."""
        kept = [reference.demonstrations[each] for each in reference.variants[0].members]
        chosen = replace(reference.preprocessing, channels=shown_channels(reference))
        if joints or not reference.points:
            if point or not chosen.channels:
                raise TrajsigError(
                    "a plan for joints needs a reference with channels, and no point"
                )
            kept = [replace(each, trajectory=each.trajectory.select([])) for each in kept]
            chosen = replace(chosen, points=(), origin="")
        else:
            (column,) = point_columns(reference.points, [point or reference.points[0]])
            points, channels = (reference.points[column],), riding(chosen.channels)
            chosen = replace(chosen, points=points, channels=channels)
        return cls(replace(reference, preprocessing=chosen, demonstrations=tuple(kept)), settings)

    @classmethod
    def fit(
        cls, demonstrations: Sequence[Trajectory], settings: PathSettings = PathSettings()
    ) -> "Planner":
        """From raw recordings of their first point, without the cost of a band for feedback."""
        kept = tuple(Recording(f"demonstration {n}", d) for n, d in enumerate(demonstrations, 1))
        if not kept:
            raise TrajsigError("a plan needs a demonstration")
        first = demonstrations[0]
        for each in demonstrations:
            check_frame(each.frame, first.frame)
        chosen = Preprocessing(points=first.names[:1]).for_input(first)
        return cls(Reference(ReferenceSettings(), chosen, first.frame, (), kept), settings)

    @property
    def joints(self) -> tuple[str, ...]:
        """The channels that a start or a goal lists; none if the plan is for a point."""
        return () if self.space.points else tuple(self.space.channels[c] for c in self._arm)

    def plan(
        self,
        start: End = None,
        goal: End = None,
        duration: float = 0.0,
        force: bool = False,
        object_position: ArrayLike | None = None,
    ) -> Trajectory:
        """An even, smooth path from rest at `start` to rest at `goal`, with times from 0.

        An end is x, y, z, or that and a quaternion; or the values of the `joints`, in their order
        or by name. What is not given is as in the demonstrations. `object_position` is where the
        reference's goal point is now.
        """
        check_duration(duration)
        times, stations = self.stations(start, goal, force, object_position)
        return timed(self.reference, times, stations, duration or times[-1], self.settings)

    def stations(
        self, start: End, goal: End, force: bool, object_position: ArrayLike | None = None
    ) -> tuple[Floats, Floats]:
        """When each station is due, and its position, quaternion and channels side by side."""
        ends, turns = self._usual.copy(), list[Rotation | None]((None, None))
        for row, (given, reach) in enumerate(zip((start, goal), self._reaches, strict=True)):
            if given is not None:
                turns[row] = self._put(reach.name, given, ends[row])
                if not force:
                    reach.check(ends[row, self._arm])
        members, conditions = self._members, np.zeros(ends.shape)
        conditions[:, self._arm] = ((ends - self._origin) * self._gains)[:, self._arm]
        if object_position is not None:
            members, place = self._by_object, numbers("object", object_position, (3,), "x, y, z")
            conditions[1] = place - self._origin
            if not force:
                shown = members.conditions[:, 1] + self._origin
                Reach("object", shown, GOAL_REACH * self._size, " m").check(place)

        course, trusted = members.expected(conditions), conditions
        times = course.times
        if course.novelty > MOST_NOVELTY:
            usual = members.conditions.mean(axis=0)
            trusted = usual + (conditions - usual) * MOST_NOVELTY / course.novelty
            course = members.expected(trusted)
        path = course.path[:, self.space.lead] / self._gains + (self._origin + self._rest)
        if object_position is not None and goal is None:
            ends[1] = path[-1] + conditions[1] - trusted[1]
        first, last = ends[0] - path[0], ends[1] - path[-1]
        path += first + self._shares * (last - first)
        if self.space.points:
            path = np.concatenate(
                [path, self._turned(turns[0], turns[1], force), self._channels], axis=1
            )
        return times, path

    @cached_property
    def _shares(self) -> Floats:
        """How much of the way lies before each station; of the time, if it goes nowhere."""
        mean = self._members.mean
        way = mean.travel + 1e-3 * self._size * mean.times / mean.duration
        return np.asarray(way / way[-1])[:, None]

    @cached_property
    def _by_object(self) -> Members:
        reference = self.reference
        if reference.settings.goal in ("", END) or not self.space.points:
            raise TrajsigError(
                "an object needs a point's path, and a reference whose goal is a point"
            )
        conditions = self._members.conditions.copy()
        conditions[:, 1] = [reference.goal_in(each) for each in reference.trajectories()]
        return replace(self._members, conditions=conditions)

    def _put(self, name: str, given: End, end: Floats) -> Rotation | None:
        """Write what is `given` into `end`, and return its orientation if it has one."""
        channels = self.space.channels
        if self.space.points:
            values = numbers(name, given, (3, 7), "x, y, z, and perhaps qx, qy, qz, qw")
            end[:] = values[:3]
            return rotation_of(name, values[3:]) if len(values) == 7 else None
        if isinstance(given, Mapping):
            if unknown := ", ".join(each for each in given if each not in channels):
                raise TrajsigError(f"no joint named {unknown}; there are {', '.join(channels)}")
            values = numbers(name, list(given.values()), (len(given) or 1,), "one for each name")
            end[[channels.index(each) for each in given]] = values
        else:
            counts = len(self._arm), len(channels)
            values = numbers(name, given, counts, ", ".join(self.joints))
            end[self._arm if len(values) < len(channels) else slice(None)] = values
        return None

    def _turned(self, start: Rotation | None, goal: Rotation | None, force: bool) -> Floats:
        if start is None and goal is None:
            return self._quaternions
        up, path = (
            axis_vector(self.reference.preprocessing.up),
            Rotation.from_quat(self._quaternions),
        )
        if not self.space.turning:
            # Nothing was demonstrated, so one orientation that is given holds throughout.
            start, goal = goal if start is None else start, start if goal is None else goal
        for name, wanted, row in ("start", start, 0), ("goal", goal, -1):
            if wanted is not None and self.space.turning and not force:
                shown = self.space.rotations(self._members.paths[:, row])[:, 0]
                check_turn(name, wanted, Rotation.from_matrix(shown), up)
        return np.asarray(turned_to(path, self._shares[:, 0], start, goal, up).as_quat())
