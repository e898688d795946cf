"""The terms in which a stored file's schema is written.

A schema is a tree of codecs. It turns an object into a tree of JSON values and arrays, and back.
Only what it lists is stored or built, and each class checks its own shapes when it is built.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from trajsig_ros.trajectory.recording import Recording, Segment
from trajsig_ros.trajectory.types import Trajectory


class Codec(Protocol):
    def pack(self, value: Any, /) -> Any: ...

    def unpack(self, tree: Any, /) -> Any: ...


@dataclass(frozen=True)
class Scalar:
    kind: type

    def pack(self, value: Any) -> Any:
        return self.kind(value)

    def unpack(self, tree: Any) -> Any:
        if not isinstance(tree, (int, float) if self.kind is float else self.kind) or tree != tree:
            raise TypeError(f"{str(tree)[:40]} is not of type {self.kind.__name__}")
        return tree


@dataclass(frozen=True)
class Array:
    """Numbers, which must be finite unless it holds `raw` samples."""

    raw: bool = False

    def pack(self, value: Any) -> Any:
        return np.asarray(value)

    def unpack(self, tree: Any) -> Any:
        if tree.dtype.kind not in "biuf" or not (self.raw or np.isfinite(tree).all()):
            raise ValueError("an array does not hold finite numbers")
        return np.ascontiguousarray(tree)


@dataclass(frozen=True)
class ListOf:
    item: Codec

    def pack(self, value: Any) -> Any:
        return [self.item.pack(item) for item in value]

    def unpack(self, tree: Any) -> Any:
        return tuple(map(self.item.unpack, Scalar(list).unpack(tree)))


@dataclass(frozen=True)
class Nullable:
    item: Codec

    def pack(self, value: Any) -> Any:
        return None if value is None else self.item.pack(value)

    def unpack(self, tree: Any) -> Any:
        return None if tree is None else self.item.unpack(tree)


class Record:
    """These attributes of an object, and the class or function that builds it from them."""

    def __init__(self, build: Callable[..., Any], /, **fields: Codec) -> None:
        self.build, self._fields = build, fields

    def pack(self, value: Any) -> Any:
        return {key: codec.pack(getattr(value, key)) for key, codec in self._fields.items()}

    def unpack(self, tree: Any) -> Any:
        return self.build(**{key: codec.unpack(tree[key]) for key, codec in self._fields.items()})


@dataclass(frozen=True)
class OneOf:
    """One of several records, told apart by the name under `type`."""

    records: Mapping[str, Record]

    def pack(self, value: Any) -> Any:
        name = next(name for name, record in self.records.items() if record.build is type(value))
        return {"type": name, **self.records[name].pack(value)}

    def unpack(self, tree: Any) -> Any:
        return self.records[tree["type"]].unpack(tree)


BOOL, INT, FLOAT, TEXT = Scalar(bool), Scalar(int), Scalar(float), Scalar(str)
TEXTS, ARRAY = ListOf(TEXT), Array()

_RAW = Array(raw=True)
_SAMPLES = Record(
    Trajectory,
    times=_RAW,
    positions=_RAW,
    names=TEXTS,
    orientations=Nullable(_RAW),
    frame=TEXT,
    confidences=Nullable(_RAW),
    channels=Nullable(_RAW),
    channel_names=TEXTS,
)
_SEGMENT = Record(Segment, start=FLOAT, end=FLOAT, label=TEXT, action=Nullable(FLOAT))
_ABOUT = ListOf(Record(dict, name=TEXT, subject=TEXT, segments=ListOf(_SEGMENT)))


class Recordings:
    """Raw recordings end to end in one set of arrays, which thousands load quickly from."""

    def pack(self, value: Sequence[Recording]) -> Any:
        trajectories = [recording.trajectory for recording in value]
        return {
            "samples": _SAMPLES.pack(Trajectory.concatenate(trajectories)),
            "offsets": np.cumsum([0, *map(len, trajectories)]),
            "recordings": _ABOUT.pack(value),
        }

    def unpack(self, tree: Any) -> tuple[Recording, ...]:
        samples, edges = _SAMPLES.unpack(tree["samples"]), pairwise(tree["offsets"].tolist())
        return tuple(
            Recording(trajectory=_without_blanks(samples.take(slice(*rows))), **facts)
            for facts, rows in zip(_ABOUT.unpack(tree["recordings"]), edges, strict=True)
        )


def _without_blanks(trajectory: Trajectory) -> Trajectory:
    """A recording without orientations has none again, though others in the file have."""
    if trajectory.orientations is None or np.isfinite(trajectory.orientations).any():
        return trajectory
    return replace(trajectory, orientations=None)


RECORDINGS = Recordings()
