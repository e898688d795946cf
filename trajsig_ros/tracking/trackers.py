"""The stages that take a pair of images: left and right, or colour and depth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, NamedTuple, TypeVar

import cv2
import numpy as np

from trajsig_ros.errors import TrajsigError
from trajsig_ros.tracking import rays
from trajsig_ros.tracking.blobs import Blob
from trajsig_ros.tracking.camera import Camera
from trajsig_ros.tracking.colour import parse_targets
from trajsig_ros.tracking.depth import depth_of
from trajsig_ros.tracking.images import Pixels
from trajsig_ros.tracking.markers import DECISION_TIME, Markers
from trajsig_ros.tracking.options import ColourSettings, RgbdSettings, StereoSettings
from trajsig_ros.tracking.triangulation import PixelPairs, StereoPair
from trajsig_ros.trajectory.types import Sample

Result = TypeVar("Result")
Fix = tuple[float, ...]

# How fast a hand crosses the view (rad/s), which unsynchronised cameras must allow for.
BRISK = 1.0
# A marker's two images may differ this much in area before they are taken for two objects.
MAX_AREA_RATIO = 3.0
REGISTRATION_HELP = (
    "use the driver's registered depth (RealSense: align_depth.enable:=true and "
    "aligned_depth_to_color/image_raw; Azure Kinect: depth_to_rgb/image_raw; OpenNI and Orbbec: "
    "depth_registration:=true; others: depth_image_proc's register node), or set registered "
    "if it is"
)


@dataclass(frozen=True, eq=False)
class ImagePair:
    """Arrays as `images.colour_image` and `images.depth_image` give them."""

    stamps: tuple[float, float]
    images: tuple[Pixels, Pixels]
    frames: tuple[str, str] = ("", "")


class _Moment(NamedTuple):
    stamps: tuple[float, float]
    frame: str


class ColourTracker(Generic[Result]):
    """What the two trackers share. `markers` can be given new targets between steps."""

    views: ClassVar[int]

    def __init__(
        self, settings: ColourSettings, cameras: Sequence[Camera], rectified: bool
    ) -> None:
        self.markers: Markers[_Moment, Fix] = Markers(parse_targets(settings.colors), self.views)
        self._rectified = rectified
        self._newest = -math.inf
        self._cameras: list[Camera] = []
        if cameras:
            self.calibrate(cameras)

    def calibrate(self, cameras: Sequence[Camera]) -> None:
        self._cameras = [camera.rectified if self._rectified else camera for camera in cameras]

    def step(self, pair: ImagePair) -> list[Result]:
        for camera, image in zip(self._cameras, pair.images, strict=False):
            camera.check_size(image.shape[1], image.shape[0])
        results = self.finish() if pair.stamps[0] <= self._newest else []
        self._newest = pair.stamps[0]
        images = [_uniform(image) for image in pair.images[: self.views]]
        moment = _Moment(pair.stamps, pair.frames[0])
        done = self.markers.step(
            moment, pair.stamps[0], images, lambda blobs: self._measure(pair, blobs)
        )
        return results + [self._result(*item) for item in done]

    def advance(self, now: float) -> list[Result]:
        done = self.markers.release() if now > self._newest + DECISION_TIME else []
        return [self._result(*item) for item in done]

    def finish(self) -> list[Result]:
        self._newest = -math.inf
        return [self._result(*item) for item in self.markers.finish()]

    def _measure(self, pair: ImagePair, blobs: Sequence[Blob]) -> Fix | None:
        raise NotImplementedError

    def _result(self, moment: _Moment, fixes: list[Fix | None]) -> Result:
        raise NotImplementedError


class StereoTracker(ColourTracker[PixelPairs]):
    """Finds each target in both images, at pixels that can be one point in space."""

    views = 2

    def __init__(self, settings: StereoSettings, *cameras: Camera, rectified: bool = False) -> None:
        super().__init__(settings, cameras, rectified)
        self._settings = settings

    def calibrate(self, cameras: Sequence[Camera]) -> None:
        super().calibrate(cameras)
        self._stereo = StereoPair(*self._cameras)

    def _measure(self, pair: ImagePair, blobs: Sequence[Blob]) -> Fix | None:
        left, right = blobs
        if (located := self._stereo.locate(left[:2], right[:2])) is None:
            return None
        point, error = located
        cameras = self._stereo.cameras
        sizes = [
            blob.radius * math.dist(point, camera.centre.tolist()) / camera.focal_length
            for blob, camera in zip(blobs, cameras, strict=True)
        ]
        # Two views of a glove or a hand have centroids that are not quite the same point.
        slack = (0.1 if left.shape and right.shape else 0.5) * min(left.radius, right.radius)
        slack += abs(pair.stamps[1] - pair.stamps[0]) * BRISK * cameras[0].focal_length
        if error > self._settings.max_reprojection_error + slack:
            return None
        if (max(sizes) / min(sizes)) ** 2 > MAX_AREA_RATIO:
            return None
        return left.x, left.y, right.x, right.y, min(left.confidence, right.confidence)

    def _result(self, moment: _Moment, fixes: list[Fix | None]) -> PixelPairs:
        rows = np.array([fix or (np.nan, np.nan, np.nan, np.nan, 0.0) for fix in fixes])
        pixels, names = rows[:, :4].reshape(-1, 2, 2), self.markers.names
        return PixelPairs(moment.stamps, names, pixels, rows[:, 4], self._rectified, moment.frame)


class RgbdTracker(ColourTracker[Sample]):
    """Finds each target in the colour image. Its point is on the surface that faces the camera."""

    views = 1

    def __init__(self, settings: RgbdSettings, *cameras: Camera, rectified: bool = False) -> None:
        super().__init__(settings, cameras, rectified)
        self._settings = settings

    def step(self, pair: ImagePair) -> list[Sample]:
        (height, width), (rows, columns) = (image.shape[:2] for image in pair.images)
        frames = {frame.lstrip("/") for frame in pair.frames if frame}
        if self._settings.registered:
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

    def _measure(self, pair: ImagePair, blobs: Sequence[Blob]) -> Fix:
        (blob,), (camera,), (colour, depth) = blobs, self._cameras, pair.images
        z = depth_of(blob, depth, depth.shape[1] / colour.shape[1], camera.focal_length)
        x, y = rays.normalised(camera.packed, blob.x, blob.y)
        return x * z, y * z, z

    def _result(self, moment: _Moment, fixes: list[Fix | None]) -> Sample:
        positions = np.array([fix or (np.nan,) * 3 for fix in fixes])
        return Sample(moment.stamps[0], positions, self.markers.names, frame=moment.frame)


def warm_up() -> None:
    """Compile or load the inner loops, so that the first frames do not wait for that."""
    rays.warm_up()
    tracker = RgbdTracker(RgbdSettings(), Camera(0, 0, np.eye(3)))
    image = np.zeros((40, 40, 3), np.uint8)
    cv2.circle(image, (20, 20), 10, (0, 0, 255), -1)
    for stamp in (0.0, 0.1):
        tracker.step(ImagePair((stamp, stamp), (image, image[..., 2])))
        image[:, 22:] = 0


def _uniform(image: Pixels) -> Pixels:
    """Read-only and strided, by leaving out the last column, so that numba compiles only once."""
    if image.ndim != 3 or image.shape[2] != 3 or image.dtype != np.uint8:
        raise TrajsigError(f"a colour image is (height, width, 3) bytes, not {image.shape}")
    view = image[:, :-1]
    view.flags.writeable = False
    return view
