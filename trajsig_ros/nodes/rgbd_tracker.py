from typing import Any

from trajsig_ros.nodes.camera_base import CameraNode, TargetSettings
from trajsig_ros.nodes.camera_messages import TrackedPoints
from trajsig_ros.nodes.transforms import FrameSettings
from trajsig_ros.tracking.options import RgbdSettings
from trajsig_ros.trajectory.types import Sample


class RgbdTrackerNode(CameraNode):
    """Finds markers, hands or a body in a colour image, and their distance in registered depth.

    - Subscribes to `color_topic` and `depth_topic` (Image or CompressedImage), and to CameraInfo.
    - Publishes `points` (Sample), `point` (PointStamped; `point/NAME` for each of several), and
      `~/debug_image` (Image) while it has a subscriber.
    - Services: `~/set_target` (SetTarget) and `~/save_target` (SaveTarget).
    """

    SETTINGS = (RgbdSettings, TargetSettings, FrameSettings)

    def __init__(self, name: str = "rgbd_tracker", **options: Any) -> None:
        super().__init__(name, **options)
        self._points = TrackedPoints(self)

    def publish(self, result: Sample) -> None:
        self._points.publish(result)
