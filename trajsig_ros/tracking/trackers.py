"""The stages that take a pair of images, left and right or colour and depth, to any detector."""

import math
from collections.abc import Sequence
from typing import ClassVar, Generic, TypeVar

import numpy as np

from trajsig_ros.errors import TrajsigError
from trajsig_ros.tracking.detectors.catalog import detector_for
from trajsig_ros.tracking.detectors.detector import Detection, Detector, Images
from trajsig_ros.tracking.geometry import rays
from trajsig_ros.tracking.geometry.camera import Camera
from trajsig_ros.tracking.geometry.triangulation import PixelPairs
from trajsig_ros.tracking.options import RgbdSettings, StereoSettings
from trajsig_ros.trajectory.types import Sample

Result = TypeVar("Result")

REGISTRATION_HELP = (
    "use the driver's registered depth (RealSense: align_depth.enable:=true and "
    "aligned_depth_to_color/image_raw; Azure Kinect: depth_to_rgb/image_raw; OpenNI and Orbbec: "
    "depth_registration:=true; others: depth_image_proc's register node), or set registered "
    "if it is"
)


class Tracker(Generic[Result]):
    """What the trackers share. Without a `detector` it takes the one that `settings` ask for."""

    views: ClassVar[int]

    def __init__(
        self,
        settings: StereoSettings | RgbdSettings,
        *cameras: Camera,
        rectified: bool = False,
        detector: Detector | None = None,
    ) -> None:
        self.detector = detector or detector_for(settings)
        self._rectified, self._newest = rectified, -math.inf
        self._registered = isinstance(settings, RgbdSettings) and settings.registered
        self._cameras: list[Camera] = []
        if cameras:
            self.calibrate(cameras)

    def calibrate(self, cameras: Sequence[Camera]) -> None:
        self._cameras = [camera.rectified if self._rectified else camera for camera in cameras]
        self.detector.calibrate(self._cameras)

    def warm_up(self) -> None:
        """Compile or load the inner loops, so that the first frames do not wait for that."""
        rays.warm_up()
        self.detector.warm_up()

    def step(self, pair: Images) -> list[Result]:
        for camera, image in zip(self._cameras, pair.images, strict=False):
            camera.check_size(image.shape[1], image.shape[0])
        results = self.finish() if pair.stamps[0] <= self._newest else []
        self._newest = pair.stamps[0]
        return results + list(map(self._result, self.detector.step(pair)))

    def advance(self, now: float) -> list[Result]:
        return list(map(self._result, self.detector.advance(now)))

    def finish(self) -> list[Result]:
        self._newest = -math.inf
        return list(map(self._result, self.detector.finish()))

    def _result(self, found: Detection) -> Result:
        raise NotImplementedError


class StereoTracker(Tracker[PixelPairs]):
    """Gives each point's pixel in both images, for a `Triangulator`."""

    views = 2

    def _result(self, found: Detection) -> PixelPairs:
        left, right = found.stamps
        return PixelPairs(
            (left, right),
            found.names,
            found.pixels,
            found.confidences,
            self._rectified,
            found.frame,
        )


class RgbdTracker(Tracker[Sample]):
    """Puts each point on its pixel's ray, at its depth."""

    views = 1

    def step(self, pair: Images) -> list[Sample]:
        (height, width), (rows, columns) = (image.shape[:2] for image in pair.images)
        frames = {frame.lstrip("/") for frame in pair.frames if frame}
        if self._registered:
            aligned = abs(width / columns * rows / height - 1) < 0.01
        else:
            aligned = (width, height) == (columns, rows) and len(frames) < 2
        if not aligned:
            raise TrajsigError(
                f"depth is not registered to colour: it is {columns}x{rows} in frame "
                f"{pair.frames[1]!r}, and colour is {width}x{height} in {pair.frames[0]!r}; "
                + REGISTRATION_HELP
            )
        return super().step(pair)

    def _result(self, found: Detection) -> Sample:
        assert found.depths is not None
        packed = self._cameras[0].packed
        directions = [(*rays.normalised(packed, u, v), 1.0) for u, v in found.pixels[:, 0].tolist()]
        positions = np.array(directions) * found.depths[:, None]
        return Sample(found.stamps[0], positions, found.names, frame=found.frame)
