from typing import Any

from trajsig_ros.nodes.camera_base import CameraNode
from trajsig_ros.nodes.camera_messages import TrackedPoints
from trajsig_ros.nodes.transforms import FrameSettings
from trajsig_ros.tracking.options import MonoSettings
from trajsig_ros.trajectory.types import Sample


class MonoTrackerNode(CameraNode):
    """Finds bare hands or a body before one camera. Their size tells their distance, roughly.

    - Subscribes to `image_topic` (Image or CompressedImage), and to CameraInfo if there is any.
    - Publishes `points` (Sample), `point` and `point/NAME` (PointStamped), and `~/debug_image`
      (Image) while it has a subscriber.
    """

    SETTINGS = (MonoSettings, FrameSettings)

    def __init__(self, name: str = "mono_tracker", **options: Any) -> None:
        super().__init__(name, **options)
        self._points = TrackedPoints(self)

    def publish(self, result: Sample) -> None:
        self._points.publish(result)
