"""Coloured markers in a stereo pair, or in a colour image with depth."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from trajsig_ros.errors import TrajsigError
from trajsig_ros.tracking.detectors.colour.blobs import Blob
from trajsig_ros.tracking.detectors.colour.depth import depth_of
from trajsig_ros.tracking.detectors.colour.markers import DECISION_TIME, Markers
from trajsig_ros.tracking.detectors.colour.target import parse_targets
from trajsig_ros.tracking.detectors.detector import Caption, Detection, Images
from trajsig_ros.tracking.drawing import BLACK, WHITE
from trajsig_ros.tracking.geometry.camera import Camera
from trajsig_ros.tracking.geometry.triangulation import StereoPair
from trajsig_ros.tracking.images import Pixels

# The stamps and the frame of some images.
Moment = tuple[tuple[float, ...], str]
# A marker's confidence, its depth, its size, and its pixel in each view.
Fix = tuple[float, ...]

# How fast a hand crosses the view (rad/s), which unsynchronised cameras must allow for.
BRISK = 1.0
# A marker's two images may differ this much in area before they are taken for two objects.
MAX_AREA_RATIO = 3.0
# The usual width of a marker (m), and the depth up to which one of any width is believed.
USUAL_WIDTH, USUAL_RANGE = 0.05, 6.0


class ColourDetector:
    """In two `views` it takes only blobs that can be one point, to within `max_error` pixels. In
    one, it reads the depth of the marker's near side. `markers` can be given new targets."""

    def __init__(self, colors: Sequence[str], views: int, max_error: float = math.inf) -> None:
        self.markers: Markers[Moment, Fix] = Markers(parse_targets(colors), views)
        self._views, self._max_error, self._newest = views, max_error, -math.inf

    @property
    def names(self) -> tuple[str, ...]:
        return self.markers.names

    @property
    def confidences(self) -> dict[str, float]:
        found = {name: min(b.confidence for b in blobs) for name, blobs in self.markers.found}
        return dict.fromkeys(self.names, 0.0) | found

    def calibrate(self, cameras: Sequence[Camera]) -> None:
        self._focal_length = cameras[0].focal_length
        if self._views == 2:
            self._stereo = StereoPair(*cameras)

    def step(self, pair: Images) -> list[Detection]:
        self._newest = pair.stamps[0]
        images = [_uniform(image) for image in pair.images[: self._views]]
        measure = self._in_stereo if self._views == 2 else self._with_depth
        moment = pair.stamps, pair.frames[0]
        done = self.markers.step(moment, self._newest, images, lambda blobs: measure(pair, blobs))
        return [self._detection(*item) for item in done]

    def advance(self, now: float) -> list[Detection]:
        done = self.markers.release() if now > self._newest + DECISION_TIME else []
        return [self._detection(*item) for item in done]

    def finish(self) -> list[Detection]:
        return [self._detection(*item) for item in self.markers.finish()]

    def draw(self, picture: Pixels, lefts: Sequence[int]) -> list[Caption]:
        """Each target's box, centre and confidence."""
        captions = []
        for name, blobs in self.markers.found:
            for blob, shift in zip(blobs, lefts, strict=False):
                left, top, right, bottom = np.add(blob.box, (shift - 3, -3, shift + 3, 3)).astype(
                    int
                )
                cv2.rectangle(picture, (left, top), (right, bottom), BLACK, 3)
                cv2.rectangle(picture, (left, top), (right, bottom), WHITE)
                cv2.drawMarker(picture, (round(blob.x) + shift, round(blob.y)), WHITE, markerSize=7)
                captions.append((f"{name} {blob.confidence:.2f}", left, max(top - 8, 16)))
        lost = [name for name in self.markers.names if name not in dict(self.markers.found)]
        if lost:
            captions.append((f"lost: {', '.join(lost)}", 8, len(picture) - 10))
        return captions

    def warm_up(self) -> None:
        spare, image = ColourDetector(["red"], 1), np.zeros((40, 40, 3), np.uint8)
        spare.calibrate([Camera(0, 0, np.eye(3))])
        cv2.circle(image, (20, 20), 10, (0, 0, 255), -1)
        for stamp in (0.0, 0.1):
            spare.step(Images((stamp, stamp), (image, image[..., 2])))
            image[:, 22:] = 0

    def _in_stereo(self, pair: Images, blobs: Sequence[Blob]) -> Fix | None:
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
        if error > self._max_error + slack:
            return None
        if (max(sizes) / min(sizes)) ** 2 > MAX_AREA_RATIO:
            return None
        return min(left.confidence, right.confidence), math.nan, math.nan, *left[:2], *right[:2]

    def _with_depth(self, pair: Images, blobs: Sequence[Blob]) -> Fix:
        (blob,), (colour, depth) = blobs, pair.images
        z = depth_of(blob, depth, depth.shape[1] / colour.shape[1], self._focal_length)
        size = 1 if z < USUAL_RANGE else 2 * blob.radius * z / self._focal_length / USUAL_WIDTH
        return blob.confidence, z, size, blob.x, blob.y

    def _detection(self, moment: Moment, fixes: list[Fix | None]) -> Detection:
        lost = (0.0, *[math.nan] * (2 + 2 * self._views))
        rows = np.array([fix or lost for fix in fixes])
        pixels, depths = rows[:, 3:].reshape(-1, self._views, 2), rows[:, 1]
        return Detection(*moment, self.names, pixels, rows[:, 0], depths, size=rows[0, 2])


def _uniform(image: Pixels) -> Pixels:
    """Read-only and strided, by leaving out the last column, so that numba compiles only once."""
    if image.ndim != 3 or image.shape[2] != 3 or image.dtype != np.uint8:
        raise TrajsigError(f"a colour image is (height, width, 3) bytes, not {image.shape}")
    view = image[:, :-1]
    view.flags.writeable = False
    return view
