"""The reference that trials are compared with, and its file."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from trajsig_ros.arrays import Floats, check_shape
from trajsig_ros.errors import TrajsigError, about
from trajsig_ros.feedback.alignment import Freedom
from trajsig_ros.feedback.generalisation import generalise, group
from trajsig_ros.feedback.motion import MAX_POSITIONS, Motion
from trajsig_ros.feedback.variant import Variant
from trajsig_ros.feedback.watcher import used_points
from trajsig_ros.io.arrayfile import read_array_file, write_array_file
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.types import Trajectory

logger = logging.getLogger(__name__)

FILE_KIND = "reference"
FORMAT_VERSION = 1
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
class Demonstration:
    """A recording as it was given, but for points that are not used. Files hold only finite
    numbers, so `values` (samples, points, 3 or 7) has `MISSING` in the place of NaN."""

    name: str
    times: Floats
    values: Floats

    MISSING = 1e300

    def __post_init__(self) -> None:
        check_shape("a demonstration's times", self.times, None)
        width = 7 if self.values.shape[-1:] == (7,) else 3
        check_shape("a demonstration", self.values, len(self.times), None, width)

    @classmethod
    def of(cls, name: str, raw: Trajectory) -> "Demonstration":
        raw = raw.take(np.isfinite(raw.times))
        values = raw.positions
        if raw.orientations is not None:
            values = np.concatenate([values, raw.orientations], axis=2)
        return cls(name, raw.times, np.where(np.isfinite(values), values, cls.MISSING))

    def trajectory(self, names: tuple[str, ...], frame: str) -> Trajectory:
        values = np.where(self.values == self.MISSING, np.nan, self.values)
        orientations = values[..., 3:] if values.shape[2] == 7 else None
        return Trajectory(self.times, values[..., :3], names, orientations, frame)


@dataclass(frozen=True, eq=False)
class Reference:
    """`variants` are the ways of doing the motion, the most common first. `distances` has each
    demonstration's distance from the others of its variant."""

    settings: ReferenceSettings
    preprocessing: Preprocessing
    frame: str
    topics: tuple[str, ...]
    demonstrations: tuple[Demonstration, ...]
    variants: tuple[Variant, ...]
    distances: Floats

    def __post_init__(self) -> None:
        check_shape("distances", self.distances, len(self.demonstrations))
        if not self.variants or not self.points:
            raise TrajsigError("it has no motion")
        for demonstration in self.demonstrations:
            check_shape(
                "a demonstration",
                demonstration.values,
                None,
                len(used_points(self.preprocessing)),
                None,
            )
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
    def freedom(self) -> Freedom:
        return _freedom(self.ignore)

    @property
    def names(self) -> list[str]:
        return [demonstration.name for demonstration in self.demonstrations]

    @cached_property
    def origin_position(self) -> Floats:
        """Where the origin point usually was; zero if there is none."""
        origin = self.preprocessing.origin_point
        if not origin:
            return np.zeros(3)
        places = np.vstack([each.select([origin]).positions[:, 0] for each in self.trajectories()])
        return np.asarray(np.nanmedian(places, axis=0))

    def trajectories(self) -> list[Trajectory]:
        names = used_points(self.preprocessing)
        return [each.trajectory(names, self.frame) for each in self.demonstrations]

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
        write_array_file(path, FILE_KIND, FORMAT_VERSION, self)

    @classmethod
    def load(cls, path: str | Path) -> "Reference":
        return read_array_file(path, FILE_KIND, FORMAT_VERSION, cls)


def build_reference(
    demonstrations: Sequence[Trajectory],
    settings: ReferenceSettings = ReferenceSettings(),
    preprocessing: Preprocessing = Preprocessing(),  # noqa: B008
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
    motions, kept = [], []
    for name, raw in zip(names, demonstrations, strict=True):
        with about(name):
            preprocessing = preprocessing.for_input(raw.names) if len(raw) else preprocessing
            if sum(map(len, demonstrations)) * len(preprocessing.points) > MAX_POSITIONS:
                raise TrajsigError(f"together they are over the limit of {MAX_POSITIONS} positions")
            check_frame(raw.frame, frame)
            motions.append(Motion.of(raw, preprocessing))
        if lost := np.diff(motions[-1].lost).sum():
            logger.warning("%s: tracking is lost for %.1f s of this demonstration", name, lost)
        kept.append(Demonstration.of(name, raw.select(used_points(preprocessing))))
    freedom = _freedom(_ignored(settings, preprocessing))
    groups = group(motions, freedom)
    variants, distances = [], np.zeros(len(motions))
    for members in groups:
        if len(members) == 1 and len(groups[0]) > 2:
            logger.warning(
                "%s is unlike all other demonstrations and is left out", names[members[0]]
            )
            continue
        variant, distances[members] = generalise(
            members, [motions[i] for i in members], freedom, settings.tolerance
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


def _freedom(ignore: str) -> Freedom:
    level = IGNORABLE.index(ignore)
    return Freedom(position=level >= 1, rotation=level >= 2, size=level >= 3)
