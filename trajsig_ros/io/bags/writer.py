"""Writing ROS 2 bags, with no need for ROS."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys.store import Typestore

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.bags.definitions import standard_types
from trajsig_ros.io.messages import SAMPLE_TYPE
from trajsig_ros.trajectory.types import Sample

_ZEROS = {"string": "", "bool": False}
_DTYPES = {"byte": "uint8", "char": "uint8"}


def time_fields(time: float) -> dict[str, int]:
    sec, nanosec = divmod(_nanoseconds(time), 10**9)
    return {"sec": sec, "nanosec": nanosec}


def header(stamp: float, frame: str = "") -> dict[str, Any]:
    return {"stamp": time_fields(stamp), "frame_id": frame}


class BagWriter(ExitStack):
    """An MCAP bag with its definitions. It appears once the `with` block ends without an error."""

    def __init__(self, path: str | Path, storage: str = "mcap") -> None:
        super().__init__()
        self.path = Path(path).resolve()
        if self.path.exists():
            raise TrajsigError(f"{path}: exists already; choose another name for the bag")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(prefix=".", suffix=".partial", dir=self.path.parent)
        self._draft = Path(self.enter_context(scratch), self.path.name)
        self.push(self._publish)
        writer = Writer(self._draft, version=8, storage_plugin=StoragePlugin[storage.upper()])
        self._writer = self.enter_context(writer)
        self._connections: dict[str, Any] = {}

    def write(self, topic: str, type_name: str, time: float, fields: Any) -> None:
        """Record a message, given as nested dicts in which whatever is left out is zero."""
        types = standard_types(type_name)
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, type_name, typestore=types
            )
        data = types.serialize_cdr(_message(types, type_name, fields), type_name)
        self._writer.write(self._connections[topic], max(_nanoseconds(time), 0), data)

    def write_sample(self, topic: str, sample: Sample) -> None:
        orientations = [] if sample.orientations is None else sample.orientations.tolist()
        fields = {
            "header": header(sample.stamp, sample.frame),
            "names": sample.names,
            "positions": [dict(zip("xyz", row, strict=True)) for row in sample.positions.tolist()],
            "orientations": [dict(zip("xyzw", row, strict=True)) for row in orientations],
            "confidences": sample.confidences,
            "channel_names": sample.channel_names,
            "channels": sample.channels,
        }
        self.write(topic, SAMPLE_TYPE, sample.stamp, fields)

    def _publish(self, error: type[BaseException] | None, *_: Any) -> None:
        if error:
            return
        for file in self._draft.iterdir():
            with file.open("rb") as written:
                os.fsync(written.fileno())
        self._draft.rename(self.path)


def _nanoseconds(time: float) -> int:
    whole = int(time)
    return whole * 10**9 + round((time - whole) * 1e9)


def _message(types: Typestore, type_name: str, fields: Any) -> Any:
    if not isinstance(fields, Mapping):
        return fields
    specs = dict(types.fielddefs[type_name][1])
    if unknown := fields.keys() - specs.keys():
        raise KeyError(f"{type_name} has no field {', '.join(unknown)}")
    values = {name: _value(types, spec, fields.get(name)) for name, spec in specs.items()}
    return types.types[type_name](**values)


def _value(types: Typestore, spec: Any, value: Any) -> Any:
    kind, details = spec
    if kind == Nodetype.BASE:
        return _ZEROS.get(details[0], 0) if value is None else value
    if kind == Nodetype.NAME:
        return _message(types, details, {} if value is None else value)
    item, length = details
    if value is None:
        value = [_value(types, item, None)] * (length if kind == Nodetype.ARRAY else 0)
    if item[0] == Nodetype.BASE and item[1][0] != "string":
        return np.asarray(value, _DTYPES.get(item[1][0], item[1][0])).reshape(-1)
    return [_value(types, item, entry) for entry in value]
