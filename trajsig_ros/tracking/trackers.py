"""The stages that take the images of one camera, with or without depth, or of several."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError
from trajsig_ros.tracking.detectors.catalog import detector_for
from trajsig_ros.tracking.detectors.detector import Detection, Detector, Images
from trajsig_ros.tracking.geometry import rays
from trajsig_ros.tracking.geometry.camera import Camera
from trajsig_ros.tracking.geometry.triangulation import PixelPairs, Triangulated, check_rig
from trajsig_ros.tracking.images import Pixels
from trajsig_ros.tracking.options import RgbdSettings, TrackerSettings
from trajsig_ros.trajectory.types import Sample

Result = TypeVar("Result")

# For cameras that do not name their frame.
OPTICAL_FRAME = "camera_optical_frame"
# Floating-point depth beyond this is in millimetres.
MAX_METRES = 100.0
# Depth that makes a subject this many times its usual size is in another unit.
MAX_SIZE = 5.0
REGISTRATION_HELP = (
    "use the driver's registered depth (RealSense: align_depth.enable:=true and "
    "aligned_depth_to_color/image_raw; Azure Kinect: depth_to_rgb/image_raw; OpenNI and Orbbec: "
    "depth_registration:=true; others: depth_image_proc's register node), or set registered "
    "if it is"
)


class Tracker(Generic[Result]):
    """What the trackers share. Without a `detector` it takes the one that `settings` ask for."""

    views = 1

    def __init__(
        self,
        settings: TrackerSettings,
        *cameras: Camera,
        rectified: bool = False,
        detector: Detector | None = None,
    ) -> None:
        self.detector = detector or detector_for(settings)
        self._rectified, self._newest = rectified, -math.inf
        self._settings = settings
        self._cameras: list[Camera] = []
        if cameras:
            self.calibrate(cameras)

    def calibrate(self, cameras: Sequence[Camera]) -> None:
        self._cameras = [camera.rectified if self._rectified else camera for camera in cameras]
        if len(cameras) == 1:
            # Its R and P may place it in a stereo pair; alone, it gives points in its own frame.
            self._cameras = [self._cameras[0].placed(np.eye(3), np.zeros(3))]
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


class MonoTracker(Tracker[Sample]):
    """Hands or a body before one camera. Until it is calibrated, it guesses the lens."""

    _guessed = False

    def calibrate(self, cameras: Sequence[Camera]) -> None:
        super().calibrate(cameras)
        self._guessed = False

    def step(self, pair: Images) -> list[Sample]:
        height, width = pair.images[0].shape[:2]
        known = [(camera.width, camera.height) for camera in self._cameras]
        if not known or (self._guessed and known != [(width, height)]):
            self.calibrate([Camera.guessed(width, height)])
            self._guessed = True
        return super().step(pair)

    def _result(self, found: Detection) -> Sample:
        return _sample(found, found.positions)


class MultiViewTracker(Tracker[Triangulated]):
    """Hands or a body before two or more cameras."""

    def calibrate(self, cameras: Sequence[Camera]) -> None:
        check_rig(cameras)
        self.views = len(cameras)
        super().calibrate(cameras)

    def _result(self, found: Detection) -> Triangulated:
        assert found.errors is not None
        return Triangulated(_sample(found, found.positions), found.errors)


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
            found.frame or OPTICAL_FRAME,
        )


class RgbdTracker(Tracker[Sample]):
    """Puts each point on its pixel's ray, at its depth."""

    _settings: RgbdSettings
    # Why the depth's unit is in doubt, until one subject has had a likely size.
    doubt: TrajsigError | None = None
    _unit_is_proven = False

    def step(self, pair: Images) -> list[Sample]:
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
        colour, depth = pair.images
        if scale := self._settings.depth_scale or _unusual_scale(depth):
            pair = replace(pair, images=(colour, depth * np.float32(scale)))
        return super().step(pair)

    def _result(self, found: Detection) -> Sample:
        self._unit_is_proven |= found.size < MAX_SIZE or bool(self._settings.depth_scale)
        if self._unit_is_proven:
            self.doubt = None
        elif found.size >= MAX_SIZE:
            self.doubt = TrajsigError(
                f"by its depth, what is tracked is {found.size:.0f} times its usual size; set "
                "depth_scale (--depth-scale) to the metres in a unit of depth: 0.0001 for tenths "
                "of a millimetre, or 0.001 if millimetres are right"
            )
            raise self.doubt
        if found.depths is None:
            return _sample(found, found.positions)
        packed = self._cameras[0].packed
        directions = [(*rays.normalised(packed, u, v), 1.0) for u, v in found.pixels[:, 0].tolist()]
        return _sample(found, np.array(directions) * found.depths[:, None])


def _unusual_scale(depth: Pixels) -> float:
    """0.001 for floating-point millimetres, and else zero."""
    if depth.dtype.kind != "f":
        return 0.0
    some = depth[::8, ::8]
    valid = some[(some > 0) & (some < np.inf)]
    return 0.001 if len(valid) and (valid > MAX_METRES).mean() > 0.95 else 0.0


def _sample(found: Detection, positions: Floats | None) -> Sample:
    assert positions is not None
    frame = found.frame or OPTICAL_FRAME
    return Sample(found.stamps[0], positions, found.names, None, frame, found.confidences)
