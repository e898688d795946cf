"""A camera's messages in, a tracker's results out: the same for a node and for a bag."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from rosbags.image import image_to_cvimage

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.messages import seconds
from trajsig_ros.tracking.detectors.detector import Images
from trajsig_ros.tracking.frames import FramePairing, Matcher, Pair, WholePairs
from trajsig_ros.tracking.geometry.calibration import Calibration
from trajsig_ros.tracking.geometry.camera import UncalibratedError
from trajsig_ros.tracking.images import Decode, colour_image, depth_image
from trajsig_ros.tracking.options import (
    MonoSettings,
    RgbdSettings,
    TrackerSettings,
    sounds_registered,
)
from trajsig_ros.tracking.trackers import MonoTracker, RgbdTracker, StereoTracker, Tracker


class CameraStreams:
    """Side 0 is the only, the left or the colour stream, side 1 the right or the depth stream."""

    def __init__(
        self,
        settings: TrackerSettings,
        decode: Decode = image_to_cvimage,
        new_matcher: Callable[[], Matcher] = WholePairs,
        stereo: type[Tracker[Any]] = StereoTracker,
    ) -> None:
        rectified = settings.is_rectified(settings.topics[0])
        colour = partial(colour_image, decode=decode, needs_hue=not settings.landmarks)
        self._decoders = [colour] * len(settings.topics)
        self._problem = f"no calibration yet: waiting for {' and '.join(settings.info_topics)}"
        self.tracker: Tracker[Any]
        if isinstance(settings, MonoSettings):
            self.tracker, self._problem = MonoTracker(settings, rectified=rectified), ""
            self.pairing = FramePairing(0.0, partial(WholePairs, 1), 1)
        else:
            if isinstance(settings, RgbdSettings):
                registered = settings.registered or sounds_registered(settings.depth_topic)
                settings = replace(settings, registered=registered)
                self._decoders[1] = partial(depth_image, decode=decode)
            kind = RgbdTracker if isinstance(settings, RgbdSettings) else stereo
            self.tracker = kind(settings, rectified=rectified)
            self.pairing = FramePairing(settings.max_offset, new_matcher)
        self.calibration = Calibration(
            settings.calibration, settings.calibration_scale, len(settings.info_topics)
        )
        self.latest: Images | None = None
        self._info_frame = ""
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
            # A webcam's driver sends zeros until someone calibrates it.
            if isinstance(error, UncalibratedError) and isinstance(self.tracker, MonoTracker):
                return False
            self._problem = str(error)
            raise

    def add_image(self, side: int, message: Any, arrival: float) -> list[Pair]:
        """The pairs that this message completes, to be given to `track`."""
        return self.pairing.add(side, seconds(message.header.stamp), arrival, message)

    def track(self, pair: Pair) -> list[Any]:
        if self._problem:
            raise TrajsigError(self._problem)
        stamps, messages = zip(*pair, strict=True)
        first, *others = (message.header.frame_id for message in messages)
        self.latest = Images(
            stamps,
            tuple(decode(m) for decode, m in zip(self._decoders, messages, strict=True)),
            (self.calibration.frame or first or self._info_frame, *others),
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
