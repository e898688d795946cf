"""The reference that trials are compared with, and its file."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np

from trajsig_ros.arrays import Floats, check_shape
from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.feedback.model.alignment import Invariances
from trajsig_ros.feedback.model.generalisation import generalise, group
from trajsig_ros.feedback.model.motion import MAX_POSITIONS, Motion
from trajsig_ros.feedback.model.variant import Variant
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.types import Trajectory

logger = logging.getLogger(__name__)

MAX_DEMONSTRATIONS = 200
IGNORABLE = ("nothing", "position", "pose", "size")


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


@dataclass(frozen=True, eq=False)
class Reference:
    """`variants` are the ways of doing the motion, the most common first. `distances` has each
    demonstration's distance from the others of its variant."""

    settings: ReferenceSettings
    preprocessing: Preprocessing
    frame: str
    topics: tuple[str, ...]
    demonstrations: tuple[Recording, ...]
    variants: tuple[Variant, ...]
    distances: Floats

    def __post_init__(self) -> None:
        check_shape("distances", self.distances, len(self.demonstrations))
        if not self.variants or not self.points:
            raise TrajsigError("it has no motion")
        if any(each.names != self.preprocessing.used_points for each in self.trajectories()):
            raise TrajsigError("its demonstrations have other points than it uses")
        for variant in self.variants:
            check_shape("the band", variant.band, None, len(self.points), 3, 3)
            if variant.members.dtype.kind != "i" or not set(variant.members) <= set(
                range(len(self.distances))
            ):
                raise TrajsigError("it names demonstrations that it does not hold")
            if np.linalg.eigvalsh(variant.band).min() < 1e-20:
                raise TrajsigError("its band has no width")

    @property
    def points(self) -> tuple[str, ...]:
        return self.preprocessing.points

    @property
    def ignore(self) -> str:
        return _ignored(self.settings, self.preprocessing)

    @property
    def invariances(self) -> Invariances:
        return _invariances(self.ignore)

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
        return Motion.of(raw, self.preprocessing)

    def extended(self, raw: Trajectory, name: str = "") -> "Reference":
        """This reference with one more demonstration."""
        names = [*self.names, name or f"demonstration {len(self.names) + 1}"]
        return self._rebuilt([*self.trajectories(), raw], names)

    def without_last(self) -> "Reference":
        if len(self.names) == 1:
            raise TrajsigError("its only demonstration cannot be forgotten; delete the file")
        return self._rebuilt(self.trajectories()[:-1], self.names[:-1])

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

        return cast(Reference, REFERENCE_FILE.read(path))


def build_reference(
    demonstrations: Sequence[Trajectory],
    settings: ReferenceSettings = ReferenceSettings(),
    preprocessing: Preprocessing = Preprocessing(),
    names: Sequence[str] = (),
    topics: Sequence[str] = (),
) -> Reference:
    """Generalise one or many raw recordings of a motion done well."""
    if not 1 <= len(demonstrations) <= MAX_DEMONSTRATIONS:
        raise TrajsigError(
            f"a reference takes 1 to {MAX_DEMONSTRATIONS} demonstrations, not {len(demonstrations)}"
        )
    names = names or [f"demonstration {number + 1}" for number in range(len(demonstrations))]
    frame = next((raw.frame for raw in demonstrations if raw.frame), "")
    motions, kept = [], list[Recording]()
    for name, raw in zip(names, demonstrations, strict=True):
        with error_context(name):
            preprocessing = preprocessing.for_input(raw) if len(raw) and not kept else preprocessing
            if sum(map(len, demonstrations)) * len(preprocessing.points) > MAX_POSITIONS:
                raise TrajsigError(f"together they are over the limit of {MAX_POSITIONS} positions")
            check_frame(raw.frame, frame)
            motions.append(Motion.of(raw, preprocessing))
        if lost := np.diff(motions[-1].lost).sum():
            logger.warning("%s: tracking is lost for %.1f s of this demonstration", name, lost)
        kept.append(Recording(name, replace(preprocessing.used(raw), frame=frame)))
    invariances = _invariances(_ignored(settings, preprocessing))
    groups = group(motions, invariances)
    variants, distances = [], np.zeros(len(motions))
    for members in groups:
        if len(members) == 1 and len(groups[0]) > 2:
            logger.warning(
                "%s is unlike all other demonstrations and is left out", names[members[0]]
            )
            continue
        variant, distances[members] = generalise(
            members, [motions[i] for i in members], invariances, settings.tolerance
        )
        variants.append(variant)
    return Reference(
        settings, preprocessing, frame, tuple(topics), tuple(kept), tuple(variants), distances
    )


def check_frame(frame: str, wanted: str) -> None:
    """An input that names no frame is taken to be in the right one."""
    if frame and wanted and frame.lstrip("/") != wanted.lstrip("/"):
        raise TrajsigError(
            f"it is in frame {frame!r} but the reference is in {wanted!r}; "
            f"set fixed_frame to {wanted!r}"
        )


def _ignored(settings: ReferenceSettings, preprocessing: Preprocessing) -> str:
    if settings.ignore != "auto":
        return settings.ignore
    return "nothing" if preprocessing.origin else "position"


def _invariances(ignore: str) -> Invariances:
    level = IGNORABLE.index(ignore)
    return Invariances(position=level >= 1, rotation=level >= 2, size=level >= 3)
