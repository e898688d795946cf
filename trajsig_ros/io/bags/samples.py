"""The points, poses, joints, paths and TF chains of a bag as samples."""

import heapq
import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.bags.reader import Bag, Topic
from trajsig_ros.io.joints import HOLDS, JOINTS_TYPE, MESSAGE_TYPES, JointReader, JointSettings
from trajsig_ros.io.merging import SampleMerger
from trajsig_ros.io.messages import (
    POINT_TYPES,
    SCALAR_TYPES,
    point_name,
    sample_from_message,
    seconds,
)
from trajsig_ros.io.review import Review
from trajsig_ros.io.tables.reader import TableSettings
from trajsig_ros.io.transforms import TF_TYPES, RecordedTransforms
from trajsig_ros.io.units import METRES
from trajsig_ros.io.urdf import Chain, Robot
from trajsig_ros.trajectory.stage import run_stage
from trajsig_ros.trajectory.types import Sample, Trajectory

logger = logging.getLogger(__name__)

# Samples, each with the number of its source.
Items = Iterator[tuple[int, Sample]]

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


def choose_topics(bag: Bag, topics: Sequence[str] = (), tool: str = "") -> list[str]:
    """`topics` as the bag spells them or, if there are none, the one that can be meant."""
    if topics:
        return list(dict.fromkeys(name if ":" in name else bag.topic(name).name for name in topics))
    joints = [t.name for t in bag.topics.values() if t.count and t.type == JOINTS_TYPE]
    candidates = joints if tool and joints else [topic.name for topic in point_topics(bag)]
    if len(candidates) != 1 and candidates is not joints:
        candidates += tf_choices(bag)
        candidates += joints * (len(candidates) != 1)
    if not candidates:
        raise TrajsigError(f"{bag.path}: no topic holds a trajectory; it has {bag.contents()}")
    if len(candidates) > 1:
        raise TrajsigError(f"{bag.path}: choose with --topic among {', '.join(candidates)}")
    return candidates


def bag_samples(
    bag: Bag,
    topics: Sequence[str] = (),
    prepare: Callable[[Sample], Sample] | None = None,
    settings: TableSettings = TableSettings(),
    names: Mapping[str, str] | None = None,
) -> Iterator[Sample]:
    """The chosen topics as one stream. `prepare` changes points before topics are joined.

    `names` has, by topic, the name for a point or a channel that is not to be named after it.
    """
    if settings.time_unit not in ("", "s"):
        raise TrajsigError(f"{bag.path}: a bag's stamps have their unit; leave out --time-unit")
    chosen, given = choose_topics(bag, topics, settings.tool), names or {}
    types = ["" if ":" in topic else bag.topics[topic].type for topic in chosen]
    labels = [given.get(topic) or point_name(topic) for topic in chosen]
    plain = {topic: index for index, topic in enumerate(chosen) if types[index] in MESSAGE_TYPES}
    others = [_other_samples(bag, t, i, labels[i]) for i, t in enumerate(chosen) if t not in plain]
    items: Items = heapq.merge(
        _message_samples(bag, plain, labels), *others, key=lambda item: item[1].stamp
    )
    if settings.length_unit:
        scale = METRES[settings.length_unit][0]
        items = ((index, replace(one, positions=one.positions / scale)) for index, one in items)
    arm = None
    if settings.tool:
        if JOINTS_TYPE not in types:
            raise TrajsigError(f"{bag.path}: a tool's pose needs a JointState topic; use --topic")
        arm = types.index(JOINTS_TYPE)
        labels[arm] = given.get(chosen[arm]) or settings.tool
        items = _with_tool(items, arm, _chain(bag, settings), labels[arm])
    if prepare:
        items = ((index, prepare(one) if one.names else one) for index, one in items)
    merger = SampleMerger(len(chosen), labels)
    for index, kind in enumerate(types):
        if kind in HOLDS and index != arm:
            merger.hold(index, HOLDS[kind])
    review = Review(bag.path, bool(settings.length_unit), True, settings.rate)
    return review.samples(run_stage(merger, items))


def _message_samples(bag: Bag, sources: dict[str, int], names: list[str]) -> Items:
    """In the order of recording, which is the order in which a node would get them."""
    types = {topic: bag.topics[topic].type for topic in sources}
    joints = {topic: JointReader() for topic in sources if types[topic] == JOINTS_TYPE}
    # A scalar has no stamp, so its record time is moved to the clock of the others' stamps.
    offset = bag.header_offset() if set(types.values()) & set(SCALAR_TYPES) else 0.0
    refused, cause = 0, None
    for topic, _, stamp, message in bag.messages(sources):
        index, kind = sources[topic], types[topic]
        try:
            if topic in joints:
                sample = joints[topic].read(message, stamp)
            else:
                stamp += offset if offset and kind in SCALAR_TYPES else 0.0
                sample = sample_from_message(message, kind, stamp, names[index])
        except (TrajsigError, AttributeError, TypeError) as error:
            refused, cause = refused + 1, error
            continue
        if sample:
            yield index, sample
    if refused:
        logger.warning("%s: skipped %d malformed messages (%s)", bag.path, refused, cause)


def _chain(bag: Bag, settings: JointSettings) -> Chain:
    if settings.urdf:
        return Robot.load(settings.urdf).chain(settings.tool, settings.base)
    found = [
        topic.name
        for topic in bag.topics.values()
        if topic.name.endswith("robot_description") and topic.type == "std_msgs/msg/String"
    ]
    for message in bag.messages(found if len(found) == 1 else ()):
        return Robot(message.data.data).chain(settings.tool, settings.base)
    raise TrajsigError(f"{bag.path}: it has no one /robot_description; give the URDF with --urdf")


def _with_tool(items: Items, arm: int, chain: Chain, name: str) -> Items:
    """Kinematics is far quicker on many samples at once."""
    for batch in iter(lambda: list(islice(items, 1024)), []):
        joints = Trajectory.from_samples(sample for index, sample in batch if index == arm)
        if len(joints) and (problem := chain.lacking(joints.channel_names)):
            raise TrajsigError(problem)
        poses = chain.with_tool(joints, name).samples()
        yield from ((index, next(poses) if index == arm else sample) for index, sample in batch)


def _other_samples(bag: Bag, name: str, index: int, point: str) -> Items:
    if ":" in name:
        parent, dot, child = name.partition(":")[2].partition(".")
        if not dot:
            raise TrajsigError(f"{bag.path}: write a TF pair as /tf:parent.child, not {name}")
        samples = RecordedTransforms(bag).samples(parent, child, point)
    elif bag.topics[name].type == PATH_TYPE:
        samples = _path_samples(bag, name, point)
    elif bag.topics[name].type in TF_TYPES:
        raise TrajsigError(f"{bag.path}: name a TF pair, such as {', '.join(tf_choices(bag))}")
    else:
        usable = ", ".join([topic.name for topic in point_topics(bag)] + tf_choices(bag))
        raise TrajsigError(
            f"{bag.path}: {bag.topics[name]} holds no points; {usable or 'no other topic'} would do"
        )
    return ((index, sample) for sample in samples)


def _path_samples(bag: Bag, topic: str, name: str) -> Iterator[Sample]:
    """Each pose of a growing path once. Of paths whose poses have no times, the last."""
    newest, untimed, start = -math.inf, None, 0.0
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
