"""ROS 1 and ROS 2 bags as topics and decoded messages, with no need for ROS."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from rosbags.typesys import Stores

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.definitions import recorded_types, ros1_to_cdr, standard_types
from trajsig_ros.io.messages import seconds
from trajsig_ros.io.paths import in_natural_order, is_bag, storage_files
from trajsig_ros.io.progress import progress
from trajsig_ros.io.salvage import Channel
from trajsig_ros.io.storage import StorageFile

__all__ = ["Bag", "Message", "Topic", "is_bag"]

logger = logging.getLogger(__name__)

# Header stamps that stay the same for this much record time were never set.
FROZEN_SECONDS = 2.0
_SENSOR_PACKAGES = ("geometry_msgs/", "nav_msgs/", "sensor_msgs/", "trajsig_ros/")

# A bag whose open files further Bags of its path share; see `inputs.opened_once`.
kept_open: ContextVar["Bag | None"] = ContextVar("kept_open", default=None)


@dataclass(frozen=True)
class Topic:
    name: str
    type: str
    count: int

    def __str__(self) -> str:
        return f"{self.name} ({self.type}, {self.count} messages)"


class Message(NamedTuple):
    """`time` is when it was recorded. `stamp` is its header's time, if it has one that runs."""

    topic: str
    time: float
    stamp: float
    data: Any


class Bag(ExitStack):
    """A bag folder or a single bag file. Use it in a `with` block."""

    def __init__(self, path: str | Path) -> None:
        super().__init__()
        path = Path(path)
        self.path = path.parent if path.name == "metadata.yaml" else path
        self.topics: dict[str, Topic] = {}
        self._decoders: dict[tuple[str, str], Callable[[bytes], Any]] = {}
        self._header_time: dict[str, bool] = {}
        self._files: list[StorageFile]
        if (kept := kept_open.get()) and kept.path == self.path:
            self._files, self._header_time = kept._files, kept._header_time
        else:
            with ExitStack() as resources:
                self._files = self._open_files(resources)
                self.push(resources.pop_all())
        for file in self._files:
            for (name, type_name, _), count in file.counts.items():
                known = self.topics.get(name, Topic(name, type_name, 0))
                self.topics[name] = Topic(name, known.type, known.count + count)
        spans = [file.span for file in self._files if file.counts.total()] or [(0, 0)]
        self.start = min(start for start, _ in spans) / 10**9
        self.end = max(end for _, end in spans) / 10**9

    def topic(self, name: str) -> Topic:
        """The topic of this name, with or without its leading slash."""
        for spelling in (name, f"/{name}", name.lstrip("/")):
            if spelling in self.topics:
                return self.topics[spelling]
        raise TrajsigError(f"{self.path}: no topic {name}; it has {self.contents()}")

    def contents(self) -> str:
        return ", ".join(map(str, self.topics.values())) or "no topics"

    def messages(self, names: Iterable[str]) -> Iterator[Message]:
        """These topics in the order of recording. Damaged messages are skipped, with a warning."""
        topics = {self.topic(name).name for name in names}
        header_time = {topic: self._has_header_time(topic) for topic in sorted(topics)}
        failures: Counter[str] = Counter()
        total = sum(self.topics[topic].count for topic in topics)
        decoded = progress(self._decoded(topics, failures), total, self.path.name, "messages")
        for topic, time, data in decoded:
            stamp = seconds(data.header.stamp) if header_time[topic] else time
            yield Message(topic, time, stamp, data)
        for topic, count in failures.items():
            if count == self.topics[topic].count:
                raise TrajsigError(
                    f"{self.path}: cannot decode {self.topics[topic]}: the messages are damaged, "
                    "or the bag has no usable definition of their type"
                )
            logger.warning("%s: skipped %d damaged messages on %s", self.path, count, topic)

    def serialized(self, names: Iterable[str]) -> Iterator[tuple[str, float, bytes]]:
        """Topic, record time and CDR bytes, as ROS 2 publishes them."""
        topics = {self.topic(name).name for name in names}
        failures: Counter[str] = Counter()
        for file in self._files:
            for channel, time, raw in file.records(topics):
                try:
                    data = ros1_to_cdr(raw, channel.type, channel.definition) if file.ros1 else raw
                except Exception:
                    failures[channel.topic] += 1
                else:
                    yield channel.topic, time / 10**9, data
        for topic, count in failures.items():
            logger.warning("%s: %d messages on %s have no ROS 2 form", self.path, count, topic)

    def header_offset(self) -> float:
        """Header time less record time, where the sensors run on a clock of their own; else 0."""
        offsets = [
            message.stamp - message.time
            for name, topic in self.topics.items()
            if topic.count > 1 and topic.type.startswith(_SENSOR_PACKAGES)
            for message in islice(self.messages([name]), 1)
        ]
        offset = max(offsets, key=abs, default=0.0)
        return offset if abs(offset) > FROZEN_SECONDS else 0.0

    def _decoded(
        self, topics: set[str], failures: Counter[str]
    ) -> Iterator[tuple[str, float, Any]]:
        for file in self._files:
            for channel, time, raw in file.records(topics):
                try:
                    data = self._decode(channel, raw, file.ros1)
                except Exception:
                    failures[channel.topic] += 1
                else:
                    yield channel.topic, time / 10**9, data

    def _decode(self, channel: Channel, raw: bytes, ros1: bool) -> Any:
        if channel.type != self.topics[channel.topic].type:
            raise TypeError("the topic has changed its type")
        if decode := self._decoders.get(channel[:2]):
            return decode(raw)
        for decode in _possible_decoders(channel, ros1):
            with suppress(Exception):
                data = decode(raw)
                self._decoders[channel[:2]] = decode
                return data
        raise TypeError("no definition fits")

    def _has_header_time(self, topic: str) -> bool:
        """Decided once a topic, so that its stamps never mix two clocks."""
        if topic not in self._header_time:
            self._header_time[topic] = self._stamps_run(topic)
        return self._header_time[topic]

    def _stamps_run(self, topic: str) -> bool:
        first_time, stamps = 0.0, list[float]()
        for _, time, data in self._decoded({topic}, Counter()):
            if not hasattr(getattr(data, "header", None), "stamp"):
                return False
            stamps.append(seconds(data.header.stamp))
            if stamps[-1] != stamps[0]:
                return True
            if len(stamps) == 1:
                first_time = time
            elif time > first_time + FROZEN_SECONDS:
                break
        if len(stamps) == 1 and stamps[0]:
            return True
        if len(stamps) > 1:
            logger.warning(
                "%s: the stamps on %s stay at %g; using record time", self.path, topic, stamps[0]
            )
        return False

    def _open_files(self, resources: ExitStack) -> list[StorageFile]:
        if not self.path.exists():
            raise TrajsigError(f"{self.path}: no such file or folder")
        if not self.path.is_dir():
            return [StorageFile(self.path, resources)]
        files, problems = [], []
        for path in in_natural_order(storage_files(self.path)):
            try:
                files.append(StorageFile(path, resources))
            except TrajsigError as error:
                problems.append(error)
        if not files:
            raise problems[0] if problems else TrajsigError(f"{self.path}: has no .mcap or .db3")
        for problem in problems:
            logger.warning("%s", problem)
        self._check_count(sum(file.counts.total() for file in files))
        return files

    def _check_count(self, found: int) -> None:
        """The files speak for themselves; the metadata only tells whether any are missing."""
        try:
            metadata = yaml.safe_load((self.path / "metadata.yaml").read_bytes())
            declared = int(metadata["rosbag2_bagfile_information"]["message_count"])
        except (OSError, yaml.YAMLError, LookupError, TypeError, ValueError):
            logger.warning("%s: no readable metadata.yaml; the recording was cut short", self.path)
            return
        if found < declared:
            logger.warning(
                "%s: holds %d of the %d messages that it declares", self.path, found, declared
            )


def _possible_decoders(channel: Channel, ros1: bool) -> Iterator[Callable[[bytes], Any]]:
    name = channel.type
    if ros1:
        types = recorded_types(name, channel.definition)
        yield lambda raw: types.deserialize_ros1(raw, name)
        return
    if channel.definition.data:
        with suppress(Exception):
            recorded = recorded_types(name, channel.definition)
            yield lambda raw: recorded.deserialize_cdr(raw, name)
    current = standard_types(name)
    yield lambda raw: current.deserialize_cdr(raw, name)
    # Marker gained fields in Humble.
    older = standard_types(name, Stores.ROS2_FOXY)
    yield lambda raw: older.deserialize_cdr(raw, name)
