"""A camera's messages in, a tracker's results out: the same for a node and for a bag."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rosbags.image import image_to_cvimage

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.messages import seconds
from trajsig_ros.tracking.detectors.detector import Images
from trajsig_ros.tracking.frames import FramePairing, Matcher, Pair, WholePairs
from trajsig_ros.tracking.geometry.calibration import Calibration
from trajsig_ros.tracking.images import Unpack, colour_image, depth_image
from trajsig_ros.tracking.options import RgbdSettings, StereoSettings, sounds_registered
from trajsig_ros.tracking.trackers import RgbdTracker, StereoTracker, Tracker


class CameraStreams:
    """Side 0 is the left or the colour stream, side 1 the right or the depth stream."""

    def __init__(
        self,
        settings: StereoSettings | RgbdSettings,
        unpack: Unpack = image_to_cvimage,
        new_matcher: Callable[[], Matcher] = WholePairs,
    ) -> None:
        rectified = settings.is_rectified(settings.topics[0])
        self.tracker: Tracker[Any]
        if isinstance(settings, StereoSettings):
            self.tracker, self._second = StereoTracker(settings, rectified=rectified), colour_image
        else:
            registered = settings.registered or sounds_registered(settings.depth_topic)
            self.tracker = RgbdTracker(
                replace(settings, registered=registered), rectified=rectified
            )
            self._second = depth_image
        self.pairing = FramePairing(settings.max_offset, new_matcher)
        self.calibration = Calibration(
            settings.calibration, settings.calibration_scale, self.tracker.views
        )
        self.latest: Images | None = None
        self._unpack, self._info_frame = unpack, ""
        self._problem = f"no calibration yet: waiting for {' and '.join(settings.info_topics)}"
        if self.calibration.from_files:
            self._calibrate()

    def add_info(self, side: int, info: Any) -> bool:
        """Take a CameraInfo, and say whether the tracker now has other cameras."""
        if side == 0:
            # Some drivers name the camera's frame only here.
            self._info_frame = info.header.frame_id
        try:
            return self.calibration.update(side, info) and self._calibrate()
        except TrajsigError as error:
            self._problem = str(error)
            raise

    def add_image(self, side: int, message: Any, arrival: float) -> list[Pair]:
        """The pairs that this message completes, to be given to `track`."""
        return self.pairing.add(side, seconds(message.header.stamp), arrival, message)

    def track(self, pair: Pair) -> list[Any]:
        if self._problem:
            raise TrajsigError(self._problem)
        (first_stamp, first), (second_stamp, second) = pair
        self.latest = Images(
            (first_stamp, second_stamp),
            (colour_image(first, self._unpack), self._second(second, self._unpack)),
            (first.header.frame_id or self._info_frame, second.header.frame_id),
        )
        return self.tracker.step(self.latest)

    def why_unpaired(self) -> str:
        return (
            f"their stamps are {abs(self.pairing.offset):.3f} s apart; give the cameras one "
            "clock, or raise max_offset"
        )

    def _calibrate(self) -> bool:
        if cameras := self.calibration.cameras:
            self.tracker.calibrate(cameras)
            self._problem = ""
        return bool(cameras)
