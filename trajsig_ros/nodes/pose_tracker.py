import importlib
import math
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from trajsig_ros import msg
from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.merging import SampleMerger
from trajsig_ros.io.messages import POINT_TYPES, point_name, sample_from_message
from trajsig_ros.nodes.base import TICK_SECONDS, TrajsigNode
from trajsig_ros.nodes.conversions import sample_message
from trajsig_ros.nodes.transforms import FixedFrame, FrameSettings, TfListener
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.stamps import RESTART_SECONDS
from trajsig_ros.trajectory.types import Sample


@dataclass(frozen=True)
class PoseTrackerSettings(Settings):
    topics: tuple[str, ...] = setting(
        ("hand",), "One topic a point, or a TF pair written /tf:parent.child."
    )
    names: tuple[str, ...] = setting(
        (), "The points' names. If empty, /hands/left gives hands_left, as in bag replay."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.topics or len(set(self.point_names)) != len(self.topics):
            raise TrajsigError("give at least one topic, and no names or a different one for each")
        if any(":" in topic and "." not in topic for topic in self.topics):
            raise TrajsigError("write a TF pair as /tf:parent.child")

    @property
    def point_names(self) -> tuple[str, ...]:
        return self.names or tuple(map(point_name, self.topics))


class PoseTrackerNode(TrajsigNode):
    """Joins point, pose and odometry topics and TF frames into samples of named points.

    - Subscribes to each of `topics`, once it has a publisher, in that publisher's type:
      PointStamped, PoseStamped, PoseWithCovarianceStamped, Odometry, TransformStamped and others.
    - Publishes `points` (Sample). A topic with nothing at a moment has its point missing.
    """

    SETTINGS = (PoseTrackerSettings, FrameSettings)

    def __init__(self, name: str = "pose_tracker", **options: Any) -> None:
        super().__init__(name, **options)
        settings = self.settings(PoseTrackerSettings)
        self._names = settings.point_names
        self._merger = SampleMerger(len(self._names), self._names)
        self._fixed_frame = FixedFrame(self)
        self._points = self.advertise(msg.Sample, "points")
        sources = dict(enumerate(settings.topics))
        self._unknown = {index: topic for index, topic in sources.items() if ":" not in topic}
        self._pairs = {
            index: topic.partition(":")[2].split(".", 1)
            for index, topic in sources.items()
            if ":" in topic
        }
        self._sampled_until = dict.fromkeys(self._pairs, -math.inf)
        if self._pairs:
            self._tf = TfListener(self, self._sample_pairs).buffer
        for topic in self._unknown.values():
            self.expect(topic)
        self._search = self.every(TICK_SECONDS, self._subscribe_to_found)

    def advance(self, now: float) -> None:
        self._publish(self._merger.advance(now))

    def status(self) -> Mapping[str, object]:
        unlinked = [".".join(pair) for pair in self._pairs.values() if not self._tf.chain(*pair)]
        if unlinked and self.settled:
            self.health.warn("pairs", f"TF does not link {', '.join(unlinked)}")
        return {}

    def _subscribe_to_found(self) -> None:
        for index, topic in list(self._unknown.items()):
            offers = self.get_publishers_info_by_topic(self.resolve_topic_name(topic))
            kind = next((o.topic_type for o in offers if o.topic_type in POINT_TYPES), None)
            if kind:
                module, _, name = kind.replace("/", ".").rpartition(".")
                message_type = getattr(importlib.import_module(module), name)
                self.subscribe(message_type, topic, partial(self._on_message, index, topic, kind))
                del self._unknown[index]
        if not self._unknown:
            self._search.cancel()

    def _on_message(self, index: int, topic: str, kind: str, message: Any) -> None:
        stamp = self.stamp_of(message.header, topic) if hasattr(message, "header") else self.now()
        self._put(index, sample_from_message(message, kind, stamp, self._names[index]))

    def _sample_pairs(self) -> None:
        """At the stamps of each pair's busiest link, as far as all its links are known."""
        for index, (parent, child) in self._pairs.items():
            sides = self._tf.chain(parent, child) or ()
            moving = [link.stamps for side in sides for link in side if not link.static]
            if not moving or not all(moving):
                continue
            known = min(stamps[-1] for stamps in moving)
            if known < self._sampled_until[index] - RESTART_SECONDS:
                self._sampled_until[index] = -math.inf
            busiest = max(moving, key=lambda stamps: len(stamps) / (stamps[-1] - stamps[0] + 1.0))
            first = bisect_right(busiest, self._sampled_until[index])
            for stamp in busiest[first : bisect_right(busiest, known)]:
                self._sampled_until[index] = stamp
                self._put(index, self._tf.sample(parent, child, stamp, self._names[index]))

    def _put(self, index: int, sample: Sample) -> None:
        self._fixed_frame.put(
            sample, lambda moved: self._publish(self._merger.step((index, moved)))
        )

    def _publish(self, samples: list[Sample]) -> None:
        for sample in samples:
            self._points.publish(sample_message(sample))
