from typing import Any

from trajsig_ros import msg
from trajsig_ros.nodes.camera_base import CameraNode, TargetSettings
from trajsig_ros.nodes.camera_messages import pixels_message
from trajsig_ros.tracking.geometry.triangulation import PixelPairs
from trajsig_ros.tracking.options import StereoSettings


class StereoTrackerNode(CameraNode):
    """Finds markers, hands or a body in a stereo pair. A `triangulator` follows it.

    - Subscribes to `left_topic` and `right_topic` (Image or CompressedImage), and their CameraInfo.
    - Publishes `pixels` (PixelPairs), and `~/debug_image` (Image) while it has a subscriber.
    - Services: `~/set_target` (SetTarget) and `~/save_target` (SaveTarget).
    """

    SETTINGS = (StereoSettings, TargetSettings)

    def __init__(self, name: str = "stereo_tracker", **options: Any) -> None:
        super().__init__(name, **options)
        self._pixels = self.advertise(msg.PixelPairs, "pixels")

    def publish(self, result: PixelPairs) -> None:
        self._pixels.publish(pixels_message(result))
