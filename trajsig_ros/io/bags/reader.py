"""ROS 1 and ROS 2 bags as topics and decoded messages, with no need for ROS."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import islice, takewhile, tee
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.bags.definitions import current_cdr, decoder
from trajsig_ros.io.bags.salvage import Channel
from trajsig_ros.io.bags.storage import StorageFile
from trajsig_ros.io.messages import seconds
from trajsig_ros.io.paths import in_natural_order, is_bag, storage_files
from trajsig_ros.io.progress import progress
from trajsig_ros.trajectory.stamps import FROZEN_SECONDS, stamps_run

__all__ = ["Bag", "Message", "Topic", "is_bag"]

logger = logging.getLogger(__name__)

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
        self._decoders: dict[Channel, Callable[[bytes], Any]] = {}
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
                    data = current_cdr(raw, channel.type, channel.definition, file.ros1)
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
                    data = self._decode(channel, raw, file)
                except Exception:
                    failures[channel.topic] += 1
                else:
                    yield channel.topic, time / 10**9, data

    def _decode(self, channel: Channel, raw: bytes, file: StorageFile) -> Any:
        if channel.type != self.topics[channel.topic].type:
            raise TypeError("the topic has changed its type")
        if channel not in self._decoders:
            self._decoders[channel] = decoder(*channel[1:], file.ros1, file.distribution)
        return self._decoders[channel](raw)

    def _has_header_time(self, topic: str) -> bool:
        """Decided once a topic, so that its stamps never mix two clocks."""
        if topic not in self._header_time:
            self._header_time[topic] = self._stamps_run(topic)
        return self._header_time[topic]

    def _stamps_run(self, topic: str) -> bool:
        stamped = takewhile(_has_stamp, self._decoded({topic}, Counter()))
        items, first = tee((seconds(data.header.stamp), time) for _, time, data in stamped)
        if stamps_run(items):
            return True
        if len(head := list(islice(first, 2))) > 1:
            logger.warning(
                "%s: the stamps on %s stay at %g; using record time", self.path, topic, head[0][0]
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


def _has_stamp(decoded: tuple[str, float, Any]) -> bool:
    return hasattr(getattr(decoded[2], "header", None), "stamp")
