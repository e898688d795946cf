import importlib
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.serialization import deserialize_message
from rosgraph_msgs.msg import Clock

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.bags.reader import Bag
from trajsig_ros.io.messages import POINT_TYPES
from trajsig_ros.io.transforms import TF_TYPES
from trajsig_ros.nodes.base import TrajsigNode
from trajsig_ros.nodes.conversions import time_message
from trajsig_ros.settings import Settings, setting
from trajsig_ros.tracking.recordings.sources import IMAGE_TYPES, INFO_TYPE, MARKERS_TYPE

PERIOD_SECONDS = 0.005
# After a stall the bag goes on from where it was, instead of flooding the subscribers.
MAX_STEP_SECONDS = 0.05
# The clock runs on after the last message, so that the last gesture is decided.
TAIL_SECONDS = 2.0
# Only what the nodes can take: recorded velocity or joint commands would move a robot.
INPUT_TYPES = (*POINT_TYPES, *TF_TYPES, *IMAGE_TYPES, INFO_TYPE, MARKERS_TYPE)


@dataclass(frozen=True)
class PlayerSettings(Settings):
    bag: str = setting("", "The bag to play: ROS 2 or ROS 1.")
    topics: tuple[str, ...] = setting(
        (), "Topics to play; empty for all points, poses, images, markers and TF."
    )
    rate: float = setting(1.0, "Speed, as a multiple of real time.", low=0.01, high=100.0)
    wait_for: tuple[str, ...] = setting((), "Nodes that must be on /diagnostics before it starts.")
    delay: float = setting(1.0, "Further wait for subscribers (s).", low=0.0, high=600.0)


class PlayerNode(TrajsigNode):
    """Plays a bag on simulated time, and exits at its end. It needs no rosbag2.

    - Publishes `/clock` (rosgraph_msgs/Clock) and the bag's topics, under their recorded names.

    It leaves out recorded `points` while a tracker publishes them.
    """

    SETTINGS = (PlayerSettings,)
    LIVE = ("rate",)
    SENDS_IMAGES = True

    def __init__(self, name: str = "player", **options: Any) -> None:
        super().__init__(name, **options)
        own = self.settings(PlayerSettings)
        if not own.bag:
            raise TrajsigError("set the parameter bag")
        self._bag = Bag(Path(own.bag).expanduser())
        self._outputs = self._advertise_topics(own.topics)
        self._time_output = self.advertise(Clock, "/clock", depth=10)
        prefix = self.get_namespace().rstrip("/")
        self._awaited = {n if n.startswith("/") else f"{prefix}/{n}" for n in own.wait_for}
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 100)
        self._position, self._played = self._bag.start, 0
        self._static: dict[str, dict[str, Any]] = defaultdict(dict)
        self._messages: Any = None
        self._next: tuple[str, float, bytes] | None = None
        self._last_call = self._waiting_since = time.monotonic()
        self.every(PERIOD_SECONDS, self._play)

    def status(self) -> Mapping[str, object]:
        return {
            "played": self._played,
            "seconds": round(self._position - self._bag.start, 1),
            "waiting_for": ", ".join(sorted(self._awaited)),
        }

    def destroy_node(self) -> None:
        self._bag.close()
        super().destroy_node()

    def _advertise_topics(self, names: tuple[str, ...]) -> dict[str, Any]:
        usual = [topic for topic in self._bag.topics.values() if topic.type in INPUT_TYPES]
        outputs = {}
        for topic in [self._bag.topic(name) for name in names] or usual:
            module, _, name = topic.type.replace("/", ".").rpartition(".")
            try:
                message_type = getattr(importlib.import_module(module), name)
            except (ImportError, AttributeError, ValueError):
                self.get_logger().warning(f"cannot play {topic}: its type is not installed")
                continue
            outputs[topic.name] = self.advertise(
                message_type, topic.name, depth=100, latched=self._is_static(topic.name)
            )
        if not outputs:
            raise TrajsigError(f"{self._bag.path}: nothing to play; it has {self._bag.contents()}")
        return outputs

    def _on_diagnostics(self, message: Any) -> None:
        self._awaited -= {status.name for status in message.status}

    def _play(self) -> None:
        own, now = self.settings(PlayerSettings), time.monotonic()
        elapsed, self._last_call = min(now - self._last_call, MAX_STEP_SECONDS), now
        if self._awaited:
            self._waiting_since = now
        if self._messages is None and not self._awaited and now >= self._waiting_since + own.delay:
            self._messages = self._bag.serialized(self._not_live())
            self._next = next(self._messages, None)
        elif self._messages is not None:
            self._position += elapsed * own.rate
        while self._next and self._next[1] <= self._position:
            topic, recorded, data = self._next
            self._time_output.publish(Clock(clock=time_message(recorded)))
            self._next = next(self._messages, None)
            message = self._all_static(topic, data) if self._is_static(topic) else data
            self._outputs[topic].publish(message)
            self._played += 1
        self._time_output.publish(Clock(clock=time_message(self._position)))
        if self._position > self._bag.end + TAIL_SECONDS:
            self.get_logger().info(f"played {self._played} messages")
            raise SystemExit

    def _is_static(self, topic: str) -> bool:
        return topic.endswith("tf_static") and self._bag.topics[topic].type in TF_TYPES

    def _all_static(self, topic: str, data: bytes) -> Any:
        """With all static transforms so far: a late subscriber gets only the last message."""
        message = deserialize_message(bytes(data), self._outputs[topic].msg_type)
        self._static[topic] |= {item.child_frame_id: item for item in message.transforms}
        message.transforms = list(self._static[topic].values())
        return message

    def _not_live(self) -> list[str]:
        return [
            name
            for name, output in self._outputs.items()
            if not self._bag.topics[name].type.startswith("trajsig_ros/")
            or self.count_publishers(output.topic_name) <= 1
        ]
