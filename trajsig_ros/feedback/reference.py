"""The reference that trials are compared with, and its file."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.feedback.model.generalisation import generalise, group, is_backwards
from trajsig_ros.feedback.model.motion import MAX_POSITIONS, Motion, prepared
from trajsig_ros.feedback.model.placement import Invariances
from trajsig_ros.feedback.model.space import Space
from trajsig_ros.feedback.model.variant import Variant
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.cleaning import is_tracked
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.types import Trajectory

logger = logging.getLogger(__name__)

MAX_DEMONSTRATIONS = 200
IGNORABLE = ("nothing", "position", "pose", "size")
END = "end"


@dataclass(frozen=True)
class ReferenceSettings(Settings):
    ignore: str = setting(
        "auto",
        "What does not matter: nothing, position, pose (position and rotation) or size (pose and "
        "size). 'auto' is nothing with an origin, and position without.",
        choices=("auto", *IGNORABLE),
    )
    tolerance: float = setting(
        0.0,
        "Least distance from the path that is worth a remark (m); 0 for 3.5% of the motion's size.",
        low=0.0,
        high=1000.0,
    )
    goal: str = setting(
        "",
        "The motion depends on its start and on this recorded point, or with 'end' on where it "
        "ends. Empty if it is the same every time.",
    )
    false_alarms: float = setting(
        0.05, "The share of good trials that may get advice.", low=0.0001, high=0.5
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.goal and self.ignore in ("pose", "size"):
            raise TrajsigError(
                f"a goal sets the direction and size, so ignore cannot be {self.ignore}"
            )


@dataclass(frozen=True, eq=False)
class Reference:
    """Demonstrations and settings. The model is made from them, and is not stored."""

    settings: ReferenceSettings
    preprocessing: Preprocessing
    frame: str
    topics: tuple[str, ...]
    demonstrations: tuple[Recording, ...]

    def __post_init__(self) -> None:
        _check_count(self.trajectories(), self.preprocessing)

    @cached_property
    def space(self) -> Space:
        smooth = []
        for each in self.demonstrations:
            with error_context(each.name):
                smooth.append(prepared(each.trajectory, self.preprocessing)[2])
        return Space.of(smooth)

    @cached_property
    def motions(self) -> list[Motion]:
        motions, space = [], self.space
        for each in self.demonstrations:
            with error_context(each.name):
                motions.append(Motion.of(each.trajectory, self.preprocessing, space))
        return motions

    @cached_property
    def variants(self) -> tuple[Variant, ...]:
        """The ways of doing the motion, the most common first. A demonstration that is unlike
        all others is in none, and nor are those that go backwards."""
        motions, settings, conditions = self.motions, self.settings, []
        for each, motion in zip(self.demonstrations, motions, strict=True):
            with error_context(each.name):
                conditions.append(self.conditions_of(each.trajectory, motion))
        variants: list[Variant] = []
        for members in group(motions, np.array(conditions), self.invariances):
            if variants and len(variants[0].members) > len(members):
                first, main = motions[members[0]], variants[0]
                lone = len(members) == 1 and len(main.members) > 2
                if lone or is_backwards(
                    first.frames().path, main.aligned, self.invariances, first.known
                ):
                    continue
            own = [motions[each] for each in members], np.array(conditions)[members]
            found = generalise(
                members, *own, self.invariances, settings.tolerance, settings.false_alarms
            )
            if variants and variants[0].slack is not None:
                slack = max(variants[0].slack, found.slack or 0.0)
                found = replace(found, slack=slack, common=variants[0].spread)
            variants.append(found)
        return tuple(variants)

    @property
    def points(self) -> tuple[str, ...]:
        return self.preprocessing.points

    @property
    def ignore(self) -> str:
        if not self.points:
            return "nothing"
        if self.settings.ignore != "auto":
            return self.settings.ignore
        return "nothing" if self.preprocessing.origin else "position"

    @property
    def invariances(self) -> Invariances:
        level = IGNORABLE.index(self.ignore)
        return Invariances(position=level >= 1, rotation=level >= 2, size=level >= 3)

    @property
    def names(self) -> list[str]:
        return [demonstration.name for demonstration in self.demonstrations]

    @cached_property
    def origin_position(self) -> Floats:
        """Where the origin point usually was; zero if there is none."""
        return self.origin_in(self.trajectories())

    def origin_in(self, recordings: Sequence[Trajectory]) -> Floats:
        """Where the origin point usually is in these; zero if it is never there."""
        origin = self.preprocessing.origin_point
        columns = [r.positions[:, r.names.index(origin)] for r in recordings if origin in r.names]
        places = np.vstack([np.empty((0, 3)), *columns])
        places = places[np.isfinite(places).all(axis=1)]
        return np.median(places, axis=0) if len(places) else np.zeros(3)

    def trajectories(self) -> list[Trajectory]:
        """The demonstrations as they were given, less the points that are not used."""
        return [each.trajectory for each in self.demonstrations]

    def motion_of(self, raw: Trajectory) -> Motion:
        """A trial, prepared as the demonstrations were."""
        check_frame(raw.frame, self.frame)
        return Motion.of(raw, self.preprocessing, self.space)

    def conditions_of(self, raw: Trajectory, motion: Motion) -> Floats:
        """(2, lead columns): a trial's start and goal, or zeros if the reference has no goal."""
        ends = motion.places[[0, -1], motion.space.lead]
        if self.settings.goal not in ("", END):
            ends[1] = self.goal_in(raw)
        return ends * bool(self.settings.goal)

    def goal_in(self, raw: Trajectory) -> Floats:
        """Where the goal point is at first, as it may be moved later; once for each point."""
        if self.settings.goal not in raw.names:
            raise TrajsigError(f"it has no point named {self.settings.goal}, which is the goal")
        places = replace(self.preprocessing, points=(self.settings.goal,)).choose(raw).positions
        places = places[is_tracked(places)]
        if len(places) == 0:
            raise TrajsigError(f"the goal {self.settings.goal} is never tracked")
        return np.tile(np.median(places[: len(places) // 10 + 1], axis=0), len(self.points))

    def extended(self, raw: Trajectory, name: str = "") -> "Reference":
        """This reference with one more demonstration."""
        names = [*self.names, name or f"demonstration {len(self.names) + 1}"]
        return self._rebuilt([*self.trajectories(), raw], names)

    def without(self, demonstration: Recording) -> "Reference":
        """Less the last demonstration that has this one's name and times."""
        rows = [
            row
            for row, each in enumerate(self.demonstrations)
            if each.name == demonstration.name
            and np.array_equal(
                each.trajectory.times, demonstration.trajectory.times, equal_nan=True
            )
        ]
        if not rows:
            raise TrajsigError(f"it no longer holds {demonstration.name}")
        if len(self.names) == 1:
            raise TrajsigError("its only demonstration cannot be forgotten; delete the file")
        trajectories, names = self.trajectories(), self.names
        del trajectories[rows[-1]], names[rows[-1]]
        return self._rebuilt(trajectories, names)

    def _rebuilt(self, demonstrations: list[Trajectory], names: list[str]) -> "Reference":
        return build_reference(
            demonstrations, self.settings, self.preprocessing, names, self.topics
        )

    def summary(self) -> dict[str, Any]:
        main = self.variants[0]
        return {
            "demonstrations": len(self.demonstrations),
            "variants": len(self.variants),
            "points": list(self.points),
            "channels": list(self.space.channels),
            "orientations": bool(self.space.turning),
            "goal": self.settings.goal,
            "origin": self.preprocessing.origin,
            "frame": self.frame,
            "up": self.preprocessing.up,
            "ignore": self.ignore,
            "duration": main.duration,
            "size": main.size,
            "tolerance": main.tolerance,
        }

    def save(self, path: str | Path) -> None:
        from trajsig_ros.feedback.reference_file import REFERENCE_FILE

        REFERENCE_FILE.write(path, self)

    @classmethod
    def load(cls, path: str | Path) -> "Reference":
        from trajsig_ros.feedback.reference_file import REFERENCE_FILE

        reference = cast(Reference, REFERENCE_FILE.read(path))
        with error_context(f"{path}: cannot be used as a reference"):
            assert reference.variants
        return reference


def build_reference(
    demonstrations: Sequence[Trajectory],
    settings: ReferenceSettings = ReferenceSettings(),
    preprocessing: Preprocessing = Preprocessing(),
    names: Sequence[str] = (),
    topics: Sequence[str] = (),
) -> Reference:
    """Generalise one or many raw recordings of a motion done well."""
    _check_count(demonstrations, preprocessing)
    names = names or [f"demonstration {number + 1}" for number in range(len(demonstrations))]
    frame = next((raw.frame for raw in demonstrations if raw.frame), "")
    goal, kept = () if settings.goal in ("", END) else (settings.goal,), list[Recording]()
    for name, raw in zip(names, demonstrations, strict=True):
        with error_context(name):
            if len(raw) == 0:
                raise TrajsigError("it is empty")
            if not kept:
                given, preprocessing = preprocessing.points, preprocessing.for_learning(raw)
                moving = tuple(each for each in preprocessing.points if each not in goal)
                moving = moving if given else _mostly_tracked(moving, demonstrations)
                if goal and not (moving and settings.goal in raw.names):
                    raise TrajsigError(
                        f"the goal must be 'end', or a point beside those that move, not "
                        f"{settings.goal!r}; the input has {', '.join(raw.names) or 'none'}"
                    )
                preprocessing = replace(preprocessing, points=moving)
            check_frame(raw.frame, frame)
            used = replace(preprocessing, points=(*preprocessing.points, *goal)).used(raw)
        kept.append(Recording(name, replace(used, frame=frame)))
    reference = Reference(settings, preprocessing, frame, tuple(topics), tuple(kept))
    members = np.concatenate([variant.members for variant in reference.variants])
    for number, (name, motion) in enumerate(zip(names, reference.motions, strict=True)):
        if lost := np.diff(motion.lost).sum():
            logger.warning("%s: tracking is lost for %.1f s of this demonstration", name, lost)
        if number not in members:
            main = reference.variants[0].aligned
            back = is_backwards(motion.frames().path, main, reference.invariances, motion.known)
            why = "goes backwards" if back else "is unlike all other demonstrations"
            logger.warning("%s %s and is left out", name, why)
    return reference


def _mostly_tracked(points: tuple[str, ...], recordings: Sequence[Trajectory]) -> tuple[str, ...]:
    """Less those, such as an idle hand's, that are tracked far less often than the best."""
    counts = Counter[str]()
    for each in recordings:
        counts.update(dict(zip(each.names, is_tracked(each.positions).sum(axis=0), strict=True)))
    best = max((counts[name] for name in points), default=0)
    return tuple(name for name in points if counts[name] >= best / 2)


def _check_count(demonstrations: Sequence[Trajectory], preprocessing: Preprocessing) -> None:
    if not 1 <= len(demonstrations) <= MAX_DEMONSTRATIONS:
        raise TrajsigError(
            f"a reference takes 1 to {MAX_DEMONSTRATIONS} demonstrations, not {len(demonstrations)}"
        )
    if sum(map(len, demonstrations)) * len(preprocessing.points) > MAX_POSITIONS:
        raise TrajsigError(f"together they are over the limit of {MAX_POSITIONS} positions")


def check_frame(frame: str, wanted: str) -> None:
    """An input that names no frame is taken to be in the right one."""
    if frame and wanted and frame.lstrip("/") != wanted.lstrip("/"):
        raise TrajsigError(
            f"it is in frame {frame!r} but the reference is in {wanted!r}; "
            f"set fixed_frame to {wanted!r}"
        )
