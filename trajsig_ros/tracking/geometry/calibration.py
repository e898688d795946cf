"""Calibration files: camera_calibration's, OpenCV's and Kalibr's, and the TOML of camera rigs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import cv2
import numpy as np
import yaml

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.extras import require_extra
from trajsig_ros.tracking.geometry.camera import Camera

MAX_BYTES = 1 << 22
# Not "world", which would say that z is up: a rig may take its axes from a camera or a board.
RIG_FRAME = "rig"
# What OpenCV's samples and tools call a camera's matrices; {n} is 1 or 2, {side} left or right.
_MATRIX = ("k{n}", "m{n}", "cameramatrix{n}", "k{side}", "cameramatrix{side}")
_DISTORTION = ("d{n}", "distcoeffs{n}", "d{side}", "distcoeffs{side}")


class _Loader(yaml.SafeLoader):
    pass


for _tag in ("opencv-matrix", "opencv-nd-matrix"):
    _Loader.add_constructor(
        f"tag:yaml.org,2002:{_tag}", _Loader.yaml_constructors["tag:yaml.org,2002:map"]
    )


def read_calibration(
    paths: Sequence[str | Path], count: int, videos: Sequence[str] = ()
) -> list[Camera]:
    """`count` cameras: from a file each, a pair from OpenCV's one or two files, or a rig from one.

    Where the names of `videos` end in the numbers of a rig's cameras, they choose those.
    """
    documents = [_document(Path(path).expanduser()) for path in paths]
    with error_context(", ".join(map(str, paths))):
        try:
            if is_rig(paths):
                cameras = _chosen(_rig(documents[0]), videos)
            elif "cam0" in documents[0]:
                cameras = _chosen(_camera_chain(documents[0]), videos)
            elif all("cameramatrix" in document for document in documents):
                cameras = [_single(document) for document in documents]
            else:
                cameras = _pair({key: doc[key] for doc in documents for key in doc})
        except TrajsigError:
            raise
        except (ValueError, TypeError, LookupError, AttributeError, cv2.error) as error:
            cause = (
                f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
            )
            raise TrajsigError(f"not a usable calibration: {cause}") from error
        if len(cameras) != count:
            raise TrajsigError(f"this calibrates {len(cameras)} camera(s), not {count}")
        return cameras


def is_rig(paths: Sequence[str | Path]) -> bool:
    """Whether the cameras stand in a world frame, and not in the first camera's."""
    return len(paths) == 1 and Path(paths[0]).suffix.lower() == ".toml"


def _document(path: Path) -> dict[str, Any]:
    """The file's entries. Except in TOML, their names are in lower case without underscores."""
    is_toml = is_rig([path])
    if is_toml:
        require_extra("landmarks", "tomli", "reading a TOML calibration")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError("it is too large")
        text = path.read_text("utf-8-sig")
        if is_toml:
            import tomli

            return tomli.loads(text)
        if text.startswith("<"):
            entries = ElementTree.fromstring(text)
            document = {e.tag: _xml_value(e.findtext("data") or e.text or "") for e in entries}
        else:
            # OpenCV's first line, "%YAML:1.0", is not YAML.
            document = yaml.load(text.replace("%YAML", "#", 1), _Loader)
        return {str(key).lower().replace("_", ""): value for key, value in document.items()}
    except OSError as error:
        raise TrajsigError(f"{path}: cannot read the calibration: {error.strerror}") from error
    except (yaml.YAMLError, SyntaxError, ValueError, AttributeError, RecursionError) as error:
        lines = re.findall(r"line \d+", str(error))
        raise TrajsigError(
            f"{path}: not a ROS or OpenCV calibration, such as camera_calibration's left.yaml, nor "
            "a Kalibr camchain or a rig's TOML" + (f"; see its {lines[-1]}" if lines else "")
        ) from error


def _xml_value(text: str) -> Any:
    words = text.split()
    return words if len(words) != 1 else int(words[0]) if words[0].isdigit() else words[0]


def _rig(document: Mapping[str, Any]) -> dict[str, Camera]:
    """Anipose's format, which Pose2Sim and FreeMoCap write too, or Caliscope's."""
    cameras = {}
    for name, entry in document.get("cameras", document).items():
        if isinstance(entry, Mapping) and "matrix" in entry and not entry.get("ignore"):
            width, height = map(int, entry["size"])
            model = "equidistant" if entry.get("fisheye") else "plumb_bob"
            lens = Camera(width, height, entry["matrix"], entry["distortions"], model)
            turn = _numbers(entry, "rotation")
            rotation = cv2.Rodrigues(turn)[0] if len(turn) == 3 else turn.reshape(3, 3)
            shift = _numbers(entry, "translation")
            cameras[str(entry.get("name", name))] = lens.placed(np.asarray(rotation), shift)
    return cameras


def _camera_chain(document: Mapping[str, Any]) -> dict[str, Camera]:
    """Kalibr's camchain, in which each camera is placed relative to the one before."""
    cameras: dict[str, Camera] = {}
    pose: Floats = np.eye(4)
    while entry := document.get(name := f"cam{len(cameras)}"):
        if entry["camera_model"] != "pinhole":
            raise TrajsigError(
                f"of Kalibr's camera models only pinhole is read; "
                f"{name} has {entry['camera_model']!r}"
            )
        fx, fy, cx, cy = entry["intrinsics"]
        model = entry["distortion_model"].replace("radtan", "plumb_bob")
        matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
        width, height = map(int, entry["resolution"])
        if cameras:
            pose = np.array(entry["T_cn_cnm1"], float) @ pose
        lens = Camera(width, height, matrix, entry["distortion_coeffs"], model)
        cameras[name] = lens.placed(pose[:3, :3], pose[:3, 3])
    return cameras


def _chosen(cameras: Mapping[str, Camera], videos: Sequence[str]) -> list[Camera]:
    def number(name: str) -> int | str:
        return int(found[-1]) if (found := re.findall(r"\d{1,9}", name)) else name

    by_number = {number(name): camera for name, camera in cameras.items()}
    wanted = list(dict.fromkeys(map(number, videos)))
    if (
        0 < len(wanted) == len(videos)
        and len(by_number) == len(cameras)
        and set(wanted) <= set(by_number)
    ):
        return [by_number[key] for key in wanted]
    return list(cameras.values())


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

    def __init__(
        self, files: Sequence[str], scale: float, count: int, videos: Sequence[str] = ()
    ) -> None:
        self.from_files = bool(files)
        # Empty where points are in the first camera's frame.
        self.frame = RIG_FRAME if is_rig(files) and count > 1 else ""
        self._scale = scale
        cameras = read_calibration(files, count, videos) if files else []
        self._cameras = {side: self._in_metres(camera) for side, camera in enumerate(cameras)}
        self._count = count
        self._contents: dict[int, object] = {}

    @property
    def cameras(self) -> list[Camera]:
        """All of them, or none while one is missing."""
        if len(self._cameras) < self._count:
            return []
        cameras = [self._cameras[side] for side in range(self._count)]
        if self.frame or not cameras[0].centre.any():
            return cameras
        # Some drivers put the baseline in the left camera's P.
        return [camera.relative_to(cameras[0].centre) for camera in cameras]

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
