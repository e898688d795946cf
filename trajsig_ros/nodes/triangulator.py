from array import array
from collections import deque
from collections.abc import Mapping
from functools import partial
from typing import Any

from trajsig_ros import msg
from trajsig_ros.errors import TrajsigError
from trajsig_ros.nodes.base import TrajsigNode
from trajsig_ros.nodes.camera_messages import TrackedPoints, pixels_from
from trajsig_ros.nodes.camera_topics import subscribe_to_info
from trajsig_ros.nodes.conversions import header_message
from trajsig_ros.nodes.transforms import FrameSettings
from trajsig_ros.tracking.geometry.calibration import Calibration
from trajsig_ros.tracking.geometry.rays import warm_up
from trajsig_ros.tracking.geometry.triangulation import PixelPairs, Triangulated, Triangulator
from trajsig_ros.tracking.options import PairSettings

# Pixels may be a little quicker to arrive than the first CameraInfo.
MAX_WAITING = 15


class TriangulatorNode(TrajsigNode):
    """Turns pixel pairs into 3D points, in the rectified left camera's optical frame.

    - Subscribes to `pixels` (PixelPairs) and the two cameras' CameraInfo.
    - Publishes `points` (Sample), `point` (PointStamped; `point/NAME` for each of several) and
      `reprojection` (Reprojection).
    """

    SETTINGS = (PairSettings, FrameSettings)

    def __init__(self, name: str = "triangulator", **options: Any) -> None:
        super().__init__(name, **options)
        settings = self.settings(PairSettings)
        self._calibration = Calibration(settings.calibration, settings.calibration_scale, 2)
        cameras = self._calibration.cameras
        self._stage = Triangulator(*cameras) if cameras else None
        self._waiting: deque[PixelPairs] = deque(maxlen=MAX_WAITING)
        warm_up()
        self._points = TrackedPoints(self)
        self._errors = self.advertise(msg.Reprojection, "reprojection")
        self.subscribe(msg.PixelPairs, "pixels", self._on_pixels)
        self._infos = [] if cameras else list(map(self.resolve_topic_name, settings.info_topics))
        for side, topic in enumerate(self._infos):
            subscribe_to_info(self, topic, partial(self._on_info, side))

    def advance(self, now: float) -> None:
        self._publish(self._stage.advance(now) if self._stage else [])

    def status(self) -> Mapping[str, object]:
        return {"calibrated": self._stage is not None}

    def _on_info(self, side: int, info: Any) -> None:
        if self._calibration.update(side, info) and (cameras := self._calibration.cameras):
            self._stage = None
            self._stage = Triangulator(*cameras)

    def _on_pixels(self, message: Any) -> None:
        self.stamp_of(message.header)
        self._waiting.append(pixels_from(message))
        if self._stage is None:
            if len(self._waiting) == MAX_WAITING:
                raise TrajsigError(f"no usable calibration on {' and '.join(self._infos)}")
            return
        while self._waiting:
            self._publish(self._stage.step(self._waiting.popleft()))

    def _publish(self, results: list[Triangulated]) -> None:
        for result in results:
            sample = result.sample
            self._points.publish(sample)
            if self._errors.get_subscription_count():
                header, errors = (
                    header_message(sample.stamp, sample.frame),
                    array("d", result.errors),
                )
                self._errors.publish(
                    msg.Reprojection(header=header, names=sample.names, errors=errors)
                )
