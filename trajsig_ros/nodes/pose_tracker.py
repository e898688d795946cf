import importlib
import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from std_msgs.msg import String

from trajsig_ros import msg
from trajsig_ros.errors import TrajsigError
from trajsig_ros.extras import require_extra
from trajsig_ros.io.joints import HOLDS, JOINTS_TYPE, MESSAGE_TYPES, JointReader, JointSettings
from trajsig_ros.io.merging import SampleMerger
from trajsig_ros.io.messages import point_name, sample_from_message
from trajsig_ros.io.urdf import Chain, Robot
from trajsig_ros.nodes.base import TICK_SECONDS, TrajsigNode
from trajsig_ros.nodes.conversions import sample_message
from trajsig_ros.nodes.qos import latching
from trajsig_ros.nodes.transforms import FixedFrame, FrameSettings, TfListener
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.stamps import RESTART_SECONDS
from trajsig_ros.trajectory.types import Sample, Trajectory


@dataclass(frozen=True)
class PoseTrackerSettings(Settings):
    topics: tuple[str, ...] = setting(
        ("hand",), "Topics of points, joints or scalars, or TF pairs written /tf:parent.child."
    )
    names: tuple[str, ...] = setting(
        (),
        "A name for each. If empty, /hands/left gives hands_left, as in bag replay.",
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
    """Joins points, poses, TF frames, joints and scalars into samples of points and channels.

    - Subscribes to each of `topics`, once it has a publisher, in that publisher's type:
      PointStamped, PoseStamped, PoseWithCovarianceStamped, Odometry, TransformStamped and others.
      JointState and scalars such as Float64 give channels, whose latest values go along.
    - With `tool`, the first JointState topic also gives that link's pose. Without `urdf`, it then
      subscribes to `robot_description` (String, latched).
    - Publishes `points` (Sample). A topic with nothing at a moment has its point missing.
    """

    SETTINGS = (PoseTrackerSettings, JointSettings, FrameSettings)

    def __init__(self, name: str = "pose_tracker", **options: Any) -> None:
        super().__init__(name, **options)
        settings = self.settings(PoseTrackerSettings)
        self._names, self._named = list(settings.point_names), bool(settings.names)
        self._joints: dict[int, JointReader] = defaultdict(JointReader)
        self._robot, self._arm = self.settings(JointSettings), -1
        self._chain: Chain | None = None
        if self._robot.urdf:
            self._chain = Robot.load(self._robot.urdf).chain(self._robot.tool, self._robot.base)
        elif self._robot.tool:
            require_extra("robots", "pytransform3d", "a tool's pose")
            describe = self.guarded(self._on_description)
            self.create_subscription(String, "robot_description", describe, latching())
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
        unlinked = [f"{a}.{b}" for a, b in self._pairs.values() if not self._tf.chain(a, b)]
        if unlinked and self.settled:
            self.health.warn("pairs", f"TF does not link {', '.join(unlinked)}")
        if self._robot.tool and self.settled and not self._chain:
            self.health.warn("urdf", "no usable URDF has come on robot_description; set urdf")
        if self._robot.tool and self._arm < 0 and not self._unknown:
            self.health.warn("tool", "tool needs a JointState among the topics")
        return {}

    def _on_description(self, message: String) -> None:
        self._chain = Robot(message.data).chain(self._robot.tool, self._robot.base)

    def _subscribe_to_found(self) -> None:
        for index, topic in list(self._unknown.items()):
            offers = self.get_publishers_info_by_topic(self.resolve_topic_name(topic))
            kind = next((o.topic_type for o in offers if o.topic_type in MESSAGE_TYPES), None)
            if kind == JOINTS_TYPE and self._robot.tool and self._arm < 0:
                # An earlier topic may yet prove to be the arm's.
                if min(self._unknown) < index and not self.settled:
                    continue
                self._arm = index
            elif kind in HOLDS:
                self._publish(self._merger.finish())
                self._merger.hold(index, HOLDS[kind])
            if kind:
                module, _, name = kind.replace("/", ".").rpartition(".")
                message_type = getattr(importlib.import_module(module), name)
                self.subscribe(message_type, topic, partial(self._on_message, index, topic, kind))
                del self._unknown[index]
        if not self._unknown:
            self._search.cancel()

    def _on_message(self, index: int, topic: str, kind: str, message: Any) -> None:
        stamp = self.stamp_of(message.header, topic) if hasattr(message, "header") else self.now()
        if kind != JOINTS_TYPE:
            self._put(index, sample_from_message(message, kind, stamp, self._names[index]))
        elif sample := self._joints[index].read(message, stamp):
            self._put(index, self._with_tool(sample) if index == self._arm else sample)

    def _with_tool(self, sample: Sample) -> Sample:
        name = self._names[self._arm] if self._named else self._robot.tool
        if not self._chain:
            return replace(sample, names=(name,), positions=np.full((1, 3), np.nan))
        if self.settled and (problem := self._chain.lacking(sample.channel_names)):
            self.health.warn("joints", problem)
        return self._chain.with_tool(Trajectory.from_samples([sample]), name).sample(0)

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
        def merge(moved: Sample) -> None:
            self._publish(self._merger.step((index, moved)))

        if sample.frame or np.isfinite(sample.positions).any():
            self._fixed_frame.put(sample, merge)
        else:
            merge(sample)

    def _publish(self, samples: list[Sample]) -> None:
        for sample in samples:
            self._points.publish(sample_message(sample))
