"""Calibration files: camera_calibration's YAML, and OpenCV's."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.tracking.geometry.camera import Camera

MAX_BYTES = 1 << 22
# What OpenCV's samples and tools call a camera's matrices; {n} is 1 or 2, {side} left or right.
_MATRIX = ("k{n}", "m{n}", "cameramatrix{n}", "k{side}", "cameramatrix{side}")
_DISTORTION = ("d{n}", "distcoeffs{n}", "d{side}", "distcoeffs{side}")


class _Loader(yaml.SafeLoader):
    pass


for _tag in ("opencv-matrix", "opencv-nd-matrix"):
    _Loader.add_constructor(
        f"tag:yaml.org,2002:{_tag}", _Loader.yaml_constructors["tag:yaml.org,2002:map"]
    )


def read_calibration(paths: Sequence[str | Path], count: int) -> list[Camera]:
    """`count` cameras: from a file each, or a stereo pair from OpenCV's one or two files."""
    documents = [_document(Path(path).expanduser()) for path in paths]
    with error_context(", ".join(map(str, paths))):
        try:
            if all("cameramatrix" in document for document in documents):
                cameras = [_single(document) for document in documents]
            else:
                cameras = _pair({key: doc[key] for doc in documents for key in doc})
        except TrajsigError:
            raise
        except (ValueError, TypeError, LookupError) as error:
            raise TrajsigError(f"not a usable calibration: {error}") from error
        if len(cameras) != count:
            raise TrajsigError(f"this calibrates {len(cameras)} camera(s), not {count}")
        return cameras


def _document(path: Path) -> dict[str, Any]:
    """The file's entries, by their names in lower case and without underscores."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError("it is too large")
        # OpenCV's first line, "%YAML:1.0", is not YAML.
        text = path.read_text("utf-8-sig").replace("%YAML", "#", 1)
        document = yaml.load(text, _Loader)
        return {str(key).lower().replace("_", ""): value for key, value in document.items()}
    except OSError as error:
        raise TrajsigError(f"{path}: cannot read the calibration: {error.strerror}") from error
    except (yaml.YAMLError, ValueError, AttributeError, RecursionError) as error:
        raise TrajsigError(
            f"{path}: not a ROS or OpenCV calibration in YAML, such as camera_calibration's "
            "left.yaml"
        ) from error


def _numbers(document: Mapping[str, Any], *names: str, default: Any = None) -> Floats:
    value = next((document[name] for name in names if name in document), default)
    if value is None:
        raise TrajsigError(f"the calibration has no {' or '.join(name.upper() for name in names)}")
    rows = value["data"] if isinstance(value, Mapping) else value
    return np.array([float(x) for row in rows for x in (row if isinstance(row, list) else [row])])


def _camera(document: Mapping[str, Any], *matrices: Floats) -> Camera:
    matrix, distortion, rotation, projection = matrices
    width, height = (int(document.get(key, 0)) for key in ("imagewidth", "imageheight"))
    model = "equidistant" if document.get("fisheyemodel") else "plumb_bob"
    model = str(document.get("distortionmodel", model))
    return Camera(width, height, matrix, distortion, model, rotation, projection)


def _single(document: Mapping[str, Any]) -> Camera:
    return _camera(
        document,
        _numbers(document, "cameramatrix"),
        _numbers(document, "distortioncoefficients", "distcoeffs", "distcoeff"),
        _numbers(document, "rectificationmatrix", default=[0] * 9),
        _numbers(document, "projectionmatrix", default=[0] * 12),
    )


def _pair(document: Mapping[str, Any]) -> list[Camera]:
    cameras = []
    for n, side in enumerate(("left", "right"), 1):
        matrix, distortion = (
            _numbers(document, *(name.format(n=n, side=side) for name in names))
            for names in (_MATRIX, _DISTORTION)
        )
        if all(key in document for key in ("r1", "r2", "p1", "p2")):
            rotation, projection = _numbers(document, f"r{n}"), _numbers(document, f"p{n}")
        elif n == 1:
            rotation, projection = np.eye(3), np.zeros((3, 4))
        else:
            # R and T take points from the left camera to the right one.
            rotation = _numbers(document, "r").reshape(3, 3).T
            shift = rotation @ _numbers(document, "t")
            projection = matrix.reshape(3, 3) @ np.column_stack([np.eye(3), shift])
        cameras.append(_camera(document, matrix, distortion, rotation, projection))
    return cameras


class Calibration:
    """The cameras of a tracker: from its files if it has any, or else from CameraInfo."""

    def __init__(self, files: Sequence[str], scale: float, count: int) -> None:
        self.from_files = bool(files)
        self._scale = scale
        cameras = read_calibration(files, count) if files else []
        self._cameras = {side: self._in_metres(camera) for side, camera in enumerate(cameras)}
        self._count = count
        self._contents: dict[int, object] = {}

    @property
    def cameras(self) -> list[Camera]:
        """All of them, or none while one is missing."""
        if len(self._cameras) < self._count:
            return []
        return [self._cameras[side] for side in range(self._count)]

    def update(self, side: int, info: Any) -> bool:
        """Take a CameraInfo, and say whether it changes anything."""
        roi = info.roi
        content = (
            [bytes(getattr(info, name)) for name in ("kdrp" if hasattr(info, "k") else "KDRP")],
            (info.width, info.height, info.binning_x, info.binning_y, info.distortion_model),
            (roi.x_offset, roi.y_offset, roi.width, roi.height),
        )
        if self.from_files or content == self._contents.get(side):
            return False
        self._cameras[side] = self._in_metres(Camera.from_info(info))
        self._contents[side] = content
        return True

    def _in_metres(self, camera: Camera) -> Camera:
        return replace(camera, projection=camera.projection * (1, 1, 1, self._scale))
