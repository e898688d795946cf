"""Which kind of tracker a bag calls for."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING

from trajsig_ros.errors import TrajsigError

if TYPE_CHECKING:
    from trajsig_ros.io.bags.reader import Bag

STEREO, RGBD, MONO = CAMERAS = ("stereo_tracker", "rgbd_tracker", "mono_tracker")
SKELETON, POSES = "skeleton_tracker", "pose_tracker"
IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFO_TYPE = "sensor_msgs/msg/CameraInfo"
MARKERS_TYPE = "visualization_msgs/msg/MarkerArray"


def trackers_for(
    bag: "Bag",
    topics: Sequence[str],
    configured: Sequence[str],
    points: bool = True,
    landmarks: bool = False,
) -> list[str]:
    """One kind, or several of camera tracker. `points` allows points that need no tracking.

    Named topics decide; then the configured trackers, or `landmarks`; then whatever is furthest
    processed.
    """
    from trajsig_ros.io.bags.samples import point_topics

    named = {bag.topic(name).type for name in topics if ":" not in name}
    cameras = [kind for kind in CAMERAS if kind in configured] or [
        kind for kind in CAMERAS if landmarks or kind != MONO
    ]
    if named & {*IMAGE_TYPES, INFO_TYPE}:
        return cameras
    if topics:
        return [SKELETON] if MARKERS_TYPE in named else [POSES] if points else cameras
    images = len(topics_of(bag, *IMAGE_TYPES))
    wanted = set(CAMERAS) & set(configured) or (landmarks and not configured)
    if wanted and images > (0 if MONO in cameras else 1):
        return cameras
    skeletons = _skeleton_topics(bag)
    if skeletons and SKELETON in configured:
        return [SKELETON]
    found = point_topics(bag) if points else []
    # A robot records its odometry beside whatever its cameras see.
    only_odometry = {topic.type for topic in found} == {"nav_msgs/msg/Odometry"}
    if only_odometry and POSES not in configured and (skeletons or images > 1):
        choices = [topic.name for topic in found] + (skeletons or topics_of(bag, *IMAGE_TYPES))
        raise TrajsigError(f"choose with --topic among {', '.join(choices)}")
    if found or (points and not skeletons and images < 2):
        return [POSES]
    return [SKELETON] if skeletons else cameras


def topics_of(bag: "Bag", *types: str) -> list[str]:
    return [topic.name for topic in bag.topics.values() if topic.count and topic.type in types]


def uncompressed(image_topic: str) -> str:
    """The topic without image_transport's ending."""
    return re.sub(r"/compressed(Depth)?$", "", image_topic)


def recorded_as(bag: "Bag", topic: str) -> str | None:
    """A node's topic in the bag, where it may have a namespace or a compression."""
    names = [entry.name for entry in bag.topics.values() if entry.count]
    wanted = topic.lstrip("/")
    for found in (
        [name for name in names if name.lstrip("/") == wanted],
        [name for name in names if name.endswith(f"/{wanted}")],
        [name for name in names if f"/{uncompressed(name)}".endswith(f"/{wanted}")],
    ):
        if len(found) == 1:
            return found[0]
    return None


def skeleton_topic(bag: "Bag", named: Sequence[str], usual: str) -> str:
    found = [bag.topic(name).name for name in named]
    if not found:
        recorded = recorded_as(bag, usual)
        found = [recorded] if recorded else _skeleton_topics(bag)
    if len(found) != 1:
        raise TrajsigError(f"choose one skeleton with --topic among {', '.join(found)}")
    return found[0]


def _skeleton_topics(bag: "Bag") -> list[str]:
    """Most MarkerArrays are drawings. The driver's has a name of its own, or 32 joints a body."""
    return [
        name
        for name in topics_of(bag, MARKERS_TYPE)
        if re.search("body_tracking|skeleton", name)
        or any(
            {marker.id % 100 for marker in message.data.markers} == set(range(32))
            for message in islice(bag.messages([name]), 100)
        )
    ]
