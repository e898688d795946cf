"""The page's feed from the `points` topic, with a tracker's picture and the nodes' warnings."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from sensor_msgs.msg import Image

from trajsig_ros import msg
from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.config import node_kind
from trajsig_ros.io.messages import seconds
from trajsig_ros.nodes.base import QUEUE_DEPTH, TICK_SECONDS
from trajsig_ros.nodes.client import Client
from trajsig_ros.nodes.conversions import sample_from
from trajsig_ros.nodes.qos import best_effort, latching
from trajsig_ros.tracking.images import colour_image
from trajsig_ros.trajectory.stamps import FrozenStamps
from trajsig_ros.trajectory.types import Sample
from trajsig_ros.view.board import Board
from trajsig_ros.view.feeds import PATIENCE, Silence

SEARCH_SECONDS = 1.0


class Topics:
    """Subscribes with best effort, so that no node ever waits for the page."""

    def __init__(self, board: Board, client: Client) -> None:
        self.board, self.client = board, client
        self._namespace = client.node.get_namespace().rstrip("/") + "/"
        self._samples: list[Sample | Silence] = []
        self._stamps = FrozenStamps()
        self._latest: tuple[float, float] | None = None
        self._image: Any = None
        self._searched = -math.inf
        board.source = f"{self._namespace}points"
        self.subscribe(msg.Sample, "points", self._on_sample)
        self.subscribe(DiagnosticArray, "/diagnostics", self._on_health)

    def subscribe(
        self,
        message_type: Any,
        topic: str,
        callback: Callable[[Any], None],
        depth: int = QUEUE_DEPTH,
        latched: bool = False,
    ) -> Any:
        def guarded(message: Any) -> None:
            try:
                callback(message)
            except (ValueError, KeyError) as error:
                self.board.notify(f"{topic}: {error}", good=False)

        qos = latching() if latched else best_effort(depth)
        return self.client.node.create_subscription(message_type, topic, guarded, qos)

    def call(self, service_type: Any, name: str, **request: Any) -> str:
        """The message of a service's answer. A refusal is raised."""
        response = self.client.call(service_type, name, **request)
        if not response.success:
            raise TrajsigError(response.message)
        return str(response.message)

    def read(self) -> Sequence[Sample | Silence]:
        self.client.executor.spin_once(timeout_sec=PATIENCE)
        if (now := time.monotonic()) - self._searched > SEARCH_SECONDS:
            self._searched = now
            self._follow_pictures()
        samples, self._samples = self._samples, []
        if self._latest and (silent := now - self._latest[1]) > TICK_SECONDS:
            samples.append(Silence(self._latest[0] + silent))
        return samples

    def close(self) -> None:
        """The client is its owner's to close."""

    def _follow_pictures(self) -> None:
        """A tracker draws only while it has a subscriber, so there is none without a page."""
        node = self.client.node
        if self._image and not (self.board.watched and node.count_publishers(self._image.topic)):
            node.destroy_subscription(self._image)
            self._image = self.board.picture = None
        if self.board.watched and not self._image:
            for topic, _ in node.get_topic_names_and_types():
                owner, _, name = topic.rpartition("/")
                if name == "debug_image" and self._is_ours(owner) and node.count_publishers(topic):
                    self._image = self.subscribe(Image, topic, self._on_image, depth=1)
                    return

    def _is_ours(self, node: str) -> bool:
        return node.rpartition("/")[0] + "/" == self._namespace and node_kind(node) is not None

    def _on_sample(self, message: Any) -> None:
        stamp = self._stamps.resolve(seconds(message.header.stamp), time.time())
        self._samples.append(sample_from(message, stamp))
        self._latest = stamp, time.monotonic()

    def _on_image(self, message: Any) -> None:
        self.board.picture = colour_image(message)

    def _on_health(self, message: Any) -> None:
        for status in message.status:
            if status.level != DiagnosticStatus.OK and self._is_ours(status.name):
                self.board.notify(f"{status.name}: {status.message}", good=False, seconds=1.5)
