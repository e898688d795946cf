from collections.abc import Mapping
from typing import Any

from visualization_msgs.msg import MarkerArray

from trajsig_ros.nodes.base import TrajsigNode
from trajsig_ros.nodes.camera_messages import TrackedPoints
from trajsig_ros.nodes.transforms import FrameSettings
from trajsig_ros.tracking.skeleton import Skeletons, SkeletonSettings, SkeletonTracker


class SkeletonTrackerNode(TrajsigNode):
    """Follows chosen joints of one person in the Azure Kinect driver's body tracking.

    - Subscribes to `skeleton_topic` (MarkerArray, in which an id is body × 100 + joint).
    - Publishes `points` (Sample), `point` (PointStamped) and `point/JOINT` for each of several.
    - /diagnostics shows the `bodies` in view and the `operator`.
    """

    SETTINGS = (SkeletonSettings, FrameSettings)
    LIVE = ("body", "locked")

    def __init__(self, name: str = "skeleton_tracker", **options: Any) -> None:
        super().__init__(name, **options)
        settings = self.settings(SkeletonSettings)
        self._tracker = SkeletonTracker(settings)
        self._points = TrackedPoints(self)
        self.subscribe(MarkerArray, settings.skeleton_topic, self._on_markers, depth=30)

    def reconfigure(self, changed: set[str]) -> None:
        self._tracker.configure(self.settings(SkeletonSettings))

    def status(self) -> Mapping[str, object]:
        if self._tracker.stamps.frozen:
            self.health.warn("stamps", "the markers' stamps do not change; using arrival time")
        return {"bodies": self._tracker.bodies, "operator": self._tracker.operator}

    def _on_markers(self, message: Any) -> None:
        for sample in self._tracker.step(Skeletons(message.markers, self.now())):
            self._points.publish(sample)
