"""The points, poses, paths and TF chains of a bag as samples."""

import heapq
import logging
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.bags.reader import Bag, Topic
from trajsig_ros.io.merging import SampleMerger
from trajsig_ros.io.messages import POINT_TYPES, point_name, sample_from_message, seconds
from trajsig_ros.io.transforms import TF_TYPES, RecordedTransforms
from trajsig_ros.trajectory.stage import run_stage
from trajsig_ros.trajectory.types import Sample

logger = logging.getLogger(__name__)

PATH_TYPE = "nav_msgs/msg/Path"
UNTIMED_PATH_RATE = 30.0
# Mostly forces, rates and drawings: read when asked for, or when there is nothing else.
_UNLIKELY_TYPES = ("Vector3", "Vector3Stamped", "Marker", "PoseArray", "Path")


def point_topics(bag: Bag) -> list[Topic]:
    """The topics that could be meant when none is named."""
    usable = [t for t in bag.topics.values() if t.count and t.type in (*POINT_TYPES, PATH_TYPE)]
    return [t for t in usable if t.type.rpartition("/")[2] not in _UNLIKELY_TYPES] or usable


def tf_choices(bag: Bag) -> list[str]:
    return [f"/tf:{parent}.{child}" for parent, child in RecordedTransforms(bag).moving_pairs()]


def choose_topics(bag: Bag, topics: Sequence[str] = ()) -> list[str]:
    """`topics` as the bag spells them or, if there are none, the one that can be meant."""
    if topics:
        return list(dict.fromkeys(name if ":" in name else bag.topic(name).name for name in topics))
    candidates = [topic.name for topic in point_topics(bag)]
    if len(candidates) != 1:
        candidates += tf_choices(bag)
    if not candidates:
        raise TrajsigError(f"{bag.path}: no topic holds a trajectory; it has {bag.contents()}")
    if len(candidates) > 1:
        raise TrajsigError(f"{bag.path}: choose with --topic among {', '.join(candidates)}")
    return candidates


def bag_samples(
    bag: Bag, topics: Sequence[str] = (), prepare: Callable[[Sample], Sample] | None = None
) -> Iterator[Sample]:
    """The chosen topics as one stream. `prepare` changes each sample before topics are joined."""
    chosen = choose_topics(bag, topics)
    plain = {name: index for index, name in enumerate(chosen) if _is_plain(bag, name)}
    streams = [_point_samples(bag, plain)] + [
        _other_samples(bag, name, index) for index, name in enumerate(chosen) if name not in plain
    ]
    items: Iterator[tuple[int, Sample]] = heapq.merge(*streams, key=lambda item: item[1].stamp)
    if prepare:
        items = ((index, prepare(sample)) for index, sample in items)
    names = [point_name(name) for name in chosen]
    return run_stage(SampleMerger(len(chosen), names), items)


def _is_plain(bag: Bag, name: str) -> bool:
    return ":" not in name and bag.topics[name].type in POINT_TYPES


def _point_samples(bag: Bag, sources: dict[str, int]) -> Iterator[tuple[int, Sample]]:
    """In the order of recording, which is the order in which a node would get them."""
    names = {topic: point_name(topic) for topic in sources}
    refused, cause = 0, None
    for topic, _, stamp, message in bag.messages(sources):
        try:
            yield (
                sources[topic],
                sample_from_message(message, bag.topics[topic].type, stamp, names[topic]),
            )
        except (TrajsigError, AttributeError, TypeError) as error:
            refused, cause = refused + 1, error
    if refused:
        logger.warning("%s: skipped %d malformed messages (%s)", bag.path, refused, cause)


def _other_samples(bag: Bag, name: str, index: int) -> Iterator[tuple[int, Sample]]:
    if ":" in name:
        parent, dot, child = name.partition(":")[2].partition(".")
        if not dot:
            raise TrajsigError(f"{bag.path}: write a TF pair as /tf:parent.child, not {name}")
        samples = RecordedTransforms(bag).samples(parent, child, point_name(name))
    elif bag.topics[name].type == PATH_TYPE:
        samples = _path_samples(bag, name)
    elif bag.topics[name].type in TF_TYPES:
        raise TrajsigError(f"{bag.path}: name a TF pair, such as {', '.join(tf_choices(bag))}")
    else:
        usable = ", ".join([topic.name for topic in point_topics(bag)] + tf_choices(bag))
        raise TrajsigError(
            f"{bag.path}: {bag.topics[name]} holds no points; {usable or 'no other topic'} would do"
        )
    return ((index, sample) for sample in samples)


def _path_samples(bag: Bag, topic: str) -> Iterator[Sample]:
    """Each pose of a growing path once. Of paths whose poses have no times, the last."""
    name, newest = point_name(topic), -math.inf
    untimed, start = None, 0.0
    for _, _, stamp, path in bag.messages([topic]):
        stamps = [seconds(pose.header.stamp) for pose in path.poses]
        if stamps and stamps[0] == stamps[-1] and (len(stamps) > 1 or not stamps[0]):
            untimed, start = path, stamp
            continue
        for pose, time in zip(path.poses, stamps, strict=True):
            if time > newest:
                newest = time
                yield _path_sample(path, pose, time, name)
    if untimed and newest > -math.inf:
        logger.warning("%s: skipped the paths on %s whose poses have no times", bag.path, topic)
    elif untimed:
        logger.warning(
            "%s: the poses on %s have no times; using its last path at %g poses a second",
            *(bag.path, topic, UNTIMED_PATH_RATE),
        )
        for index, pose in enumerate(untimed.poses):
            yield _path_sample(untimed, pose, start + index / UNTIMED_PATH_RATE, name)


def _path_sample(path: Any, pose: Any, stamp: float, name: str) -> Sample:
    sample = sample_from_message(pose.pose, "geometry_msgs/msg/Pose", stamp, name)
    return replace(sample, frame=path.header.frame_id)
