"""The calibrated camera, as sensor_msgs/CameraInfo describes it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError

FISHEYE_MODELS = ("equidistant", "fisheye")
PINHOLE_MODELS = ("plumb_bob", "rational_polynomial")
# Across the longer side of a usual webcam's picture (degrees).
GUESSED_FIELD_OF_VIEW = 62.0


class UncalibratedError(TrajsigError):
    """A camera has no focal length."""


@dataclass(frozen=True, eq=False)
class Camera:
    """`matrix`, `distortion`, `rotation` and `projection` are K, D, R and P.

    Rays and points are in the frame that P projects from: in a stereo pair, the rectified left
    camera's optical frame, as in stereo_image_proc. A size of zero is unknown.
    """

    width: int
    height: int
    matrix: Floats
    distortion: Floats = field(default_factory=lambda: np.zeros(5))
    model: str = "plumb_bob"
    rotation: Floats = field(default_factory=lambda: np.eye(3))
    projection: Floats = field(default_factory=lambda: np.zeros((3, 4)))

    def __post_init__(self) -> None:
        shapes = {"matrix": (3, 3), "distortion": (-1,), "rotation": (3, 3), "projection": (3, 4)}
        for name, shape in shapes.items():
            values = np.array(getattr(self, name), np.float64)
            if not np.isfinite(values).all() or (-1 not in shape and values.size != np.prod(shape)):
                raise TrajsigError(f"the calibration's {name} is not valid: {values.tolist()}")
            object.__setattr__(self, name, values.reshape(shape))
        # Drivers fill in the identity for what they do not know; no real lens is that short.
        shortest = self.width / 50
        has_projection = min(self.projection[0, 0], self.projection[1, 1]) > shortest
        if has_projection and 0 < self.matrix[0, 0] <= shortest:
            object.__setattr__(self, "matrix", self.projection[:, :3])
        if min(self.matrix[0, 0], self.matrix[1, 1]) <= shortest:
            raise UncalibratedError(
                f"the camera is not calibrated: K = {self.matrix.ravel().tolist()}; calibrate it "
                "with camera_calibration, or give calibration files"
            )
        self._check_distortion()
        # Drivers of single cameras often leave R and P zero.
        if not self.rotation.any():
            object.__setattr__(self, "rotation", np.eye(3))
        if not has_projection:
            object.__setattr__(self, "projection", self.matrix @ np.eye(3, 4))

    def _check_distortion(self) -> None:
        if not self.distortion.any():
            return
        if self.model not in (*PINHOLE_MODELS, *FISHEYE_MODELS, ""):
            raise TrajsigError(
                f"unknown distortion model {self.model!r}; use {', '.join(PINHOLE_MODELS)} or "
                "equidistant, or track rectified images"
            )
        used = len(np.trim_zeros(self.distortion, "b"))
        room = 4 if self.model in FISHEYE_MODELS else 12
        if used > room:
            raise TrajsigError(f"{self.model} cannot have {used} distortion coefficients")
        object.__setattr__(self, "distortion", np.pad(self.distortion[:used], (0, room - used)))

    @classmethod
    def from_info(cls, info: Any) -> "Camera":
        """From a ROS 1 or ROS 2 CameraInfo, for images with its binning and region of interest."""
        k, d, r, p = (getattr(info, name) for name in ("kdrp" if hasattr(info, "k") else "KDRP"))
        full = cls(info.width, info.height, k, d, info.distortion_model, r, p)
        roi, across, down = info.roi, max(info.binning_x, 1), max(info.binning_y, 1)
        to_image = np.array(
            [
                [1 / across, 0, -roi.x_offset / across],
                [0, 1 / down, -roi.y_offset / down],
                [0, 0, 1],
            ]
        )
        return replace(
            full,
            width=(roi.width or info.width) // across,
            height=(roi.height or info.height) // down,
            matrix=to_image @ full.matrix,
            projection=to_image @ full.projection,
        )

    @classmethod
    def guessed(cls, width: int, height: int) -> "Camera":
        """For images that come without a calibration."""
        focal_length = max(width, height) / 2 / np.tan(np.radians(GUESSED_FIELD_OF_VIEW / 2))
        centre = (width - 1) / 2, (height - 1) / 2
        matrix = [[focal_length, 0, centre[0]], [0, focal_length, centre[1]], [0, 0, 1]]
        return cls(width, height, np.array(matrix))

    def placed(self, rotation: Floats, translation: Floats) -> "Camera":
        """In a frame whose point X is at `rotation` @ X + `translation` for this camera."""
        shift = rotation.T @ translation
        projection = self.matrix @ np.column_stack([np.eye(3), shift])
        return replace(self, rotation=rotation.T, projection=projection)

    def relative_to(self, origin: Floats) -> "Camera":
        """In a frame with the same axes, that starts at `origin`."""
        shift = np.zeros((3, 4))
        shift[:, 3] = self.projection[:, :3] @ origin
        return replace(self, projection=self.projection + shift)

    def project(self, points: Floats) -> Floats:
        """The pixels of (points, 3); NaN for one that is not in front of the camera."""
        own, zero = (points - self.centre) @ self.rotation, np.zeros(3)
        if self.model in FISHEYE_MODELS:
            lens = np.resize(self.distortion, 4)
            pixels, _ = cv2.fisheye.projectPoints(own[:, None], zero, zero, self.matrix, lens)
        else:
            pixels, _ = cv2.projectPoints(
                own, zero, zero, self.matrix, np.resize(self.distortion, 12)
            )
        return np.where(own[:, 2:] > 0, pixels.reshape(-1, 2), np.nan)

    def info_fields(self) -> dict[str, Any]:
        """The fields of a ROS 2 CameraInfo."""
        count = 4 if self.model in FISHEYE_MODELS else 8 if self.distortion[5:].any() else 5
        return {
            "width": self.width,
            "height": self.height,
            "distortion_model": self.model,
            "d": self.distortion[:count],
            "k": self.matrix.ravel(),
            "r": self.rotation.ravel(),
            "p": self.projection.ravel(),
        }

    @cached_property
    def rectified(self) -> "Camera":
        """The camera that this one's rectified images seem to come from."""
        return Camera(self.width, self.height, self.projection[:, :3], projection=self.projection)

    @cached_property
    def centre(self) -> Floats:
        return -np.linalg.solve(self.projection[:, :3], self.projection[:, 3])

    @cached_property
    def focal_length(self) -> float:
        return float(self.matrix[0, 0] + self.matrix[1, 1]) / 2

    @cached_property
    def packed(self) -> Floats:
        """For the functions of `rays`."""
        (fx, _, cx), (_, fy, cy), _ = self.matrix.tolist()
        lens = np.pad(self.distortion[:12], (0, max(12 - len(self.distortion), 0)))
        head = [fx, fy, cx, cy, self.model in FISHEYE_MODELS]
        return np.concatenate([head, lens, self.centre, self.rotation.ravel()])

    def check_size(self, width: int, height: int) -> None:
        # Video codecs pad to blocks of 16, and calibration tools may see that: 1088 for 1080.
        sides = (width, self.width), (height, self.height)
        fits = all(ours in (seen, seen + -seen % 16) for seen, ours in sides)
        if self.width and self.height and not fits:
            raise TrajsigError(
                f"the images are {width}x{height} but their calibration is for "
                f"{self.width}x{self.height}; calibrate at this resolution"
            )
