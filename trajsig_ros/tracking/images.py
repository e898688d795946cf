"""Image messages, from rclpy or from a bag, as arrays."""

import copy
import re
from array import array
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from rosbags.image import image_to_cvimage
from rosbags.image.image import ImageError, convert_color, to_cvtype

from trajsig_ros.errors import TrajsigError
from trajsig_ros.tracking.rvl import decode_rvl

Pixels = NDArray[Any]
# Turns an Image with unpadded rows into an array of this encoding, or else of its own.
Decode = Callable[[Any, str | None], Pixels]

# 8K video has 33 million.
MAX_PIXELS = 40_000_000
DEPTH_ENCODINGS = ("16UC1", "mono16", "32FC1", "64FC1")
# What is taken to be in an image that tells only its bits and channels.
_PLAIN = {
    "8UC1": "mono8",
    "8UC3": "bgr8",
    "8UC4": "bgra8",
    "16UC1": "mono16",
    "16UC3": "bgr16",
    "16UC4": "bgra16",
}
_PLANAR = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
# compressed_depth_image_transport puts a format code and two floats before the picture.
_DEPTH_HEADER = 12


def check_image_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise TrajsigError(
            f"the image is {width}x{height}; it must have between 1 and {MAX_PIXELS:,} pixels"
        )


def is_depth(message: Any) -> bool:
    if hasattr(message, "format"):
        return str(message.format).startswith(DEPTH_ENCODINGS) or "Depth" in message.format
    return message.encoding in DEPTH_ENCODINGS


def colour_image(
    message: Any, decode: Decode = image_to_cvimage, needs_hue: bool = False
) -> Pixels:
    """(height, width, 3) blue, green and red bytes of an Image or a CompressedImage."""
    if hasattr(message, "format"):
        image = _decompressed(np.frombuffer(message.data, np.uint8))
        encoding, told = _stored_encoding(message.format, image), message.format
    else:
        image, encoding, told = (
            None,
            _PLAIN.get(message.encoding, message.encoding),
            message.encoding,
        )
    if needs_hue and encoding.startswith("mono"):
        lost = re.match("bayer|yuv|uyvy|yuyv|nv", told)
        cure = "compression made it grey, so compress image_proc's image_color; " if lost else ""
        raise TrajsigError(
            f"the image is mono ({told}), which has no hue; {cure}colour tracking needs a colour "
            "stream, though landmarks do not"
        )
    try:
        if image is not None:
            return np.asarray(convert_color(image, encoding, "bgr8"))
        if encoding in _PLANAR:
            rows = _rows(message, message.height * 3 // 2, message.width)
            return cv2.cvtColor(rows, _PLANAR[encoding])
        return decode(_unpadded(message, encoding), "bgr8")
    except (ImageError, cv2.error) as error:
        raise TrajsigError(f"cannot take colours from a {told} image") from error


def depth_image(message: Any, decode: Decode = image_to_cvimage) -> Pixels:
    """(height, width) integers or floating-point numbers, in the camera's own unit."""
    if not hasattr(message, "format"):
        if not is_depth(message):
            raise TrajsigError(f"the depth image is {message.encoding}, not 16UC1 or 32FC1")
        return decode(_unpadded(message, message.encoding), None)
    data = np.frombuffer(message.data, np.uint8)
    is_rvl = message.format.endswith("rvl") and len(data) >= _DEPTH_HEADER + 8
    skip = _DEPTH_HEADER if is_rvl or data[13:16].tobytes() == b"PNG" else 0
    if is_rvl:
        width, height = data[skip : skip + 8].view("<u4").tolist()
        check_image_size(width, height)
        image = decode_rvl(data[skip + 8 :], width, height)
    else:
        image = _decompressed(data[skip:])
    if image.ndim != 2 or image.dtype not in (np.uint16, np.float32):
        raise TrajsigError(f"the compressed depth image ({message.format}) is not 16-bit PNG")
    if not (skip and message.format.startswith("32FC1")):
        return image
    scale, offset = np.frombuffer(data[4:12].tobytes(), "<f4")
    return np.where(image > 0, scale / (image - offset), np.float32(np.nan))


def read_picture(path: Path) -> Pixels:
    """A JPEG or PNG file, turned upright as a camera or a phone has marked it."""
    return _decompressed(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)


def image_fields(image: Pixels) -> dict[str, Any]:
    """The fields of an Image for blue, green and red bytes, or for 16-bit depth."""
    return {
        "height": image.shape[0],
        "width": image.shape[1],
        "encoding": "bgr8" if image.ndim == 3 else "16UC1",
        "step": image[0].nbytes,
        "data": np.ascontiguousarray(image).reshape(-1).view(np.uint8),
    }


def _stored_encoding(told: str, image: Pixels) -> str:
    """image_transport writes "ENCODING; CODEC compressed STORED", less STORED if it is alike."""
    channels, bits = (*image.shape, 1)[2], 8 * image.itemsize
    named = re.fullmatch(r"(\w+); \w+ compressed ?(\w*)", told)
    stored = (named[2] or named[1]) if named else told.split(";")[0]
    if stored.startswith("bayer") and channels == 1:
        return re.sub(r"\d+$", str(bits), stored)
    if named and stored.startswith("rgb") and channels > 1:
        return f"{'rgba'[:channels]}{bits}"
    return _PLAIN.get(f"{bits}UC{channels}", told)


def _unpadded(message: Any, encoding: str) -> Any:
    try:
        bits, _, _, channels = to_cvtype(encoding)
    except ImageError as error:
        raise TrajsigError(f"unknown image encoding {encoding!r}") from error
    rows = _rows(message, message.height, message.width * channels * bits // 8)
    if (message.step, message.encoding) == (rows.shape[1], encoding):
        return message
    # Neither rosbags-image nor every release of cv_bridge heeds the step.
    tight = copy.copy(message)
    tight.encoding, tight.step, tight.data = encoding, rows.shape[1], array("B", rows.tobytes())
    return tight


def _rows(message: Any, count: int, length: int) -> Pixels:
    check_image_size(message.width, message.height)
    step = max(message.step, length)
    if len(message.data) < step * count:
        raise TrajsigError(
            f"a {message.width}x{message.height} {message.encoding} image needs {step * count} "
            f"bytes, not {len(message.data)}"
        )
    return np.frombuffer(message.data, np.uint8, step * count).reshape(count, step)[:, :length]


def _decompressed(data: Pixels, mode: int = cv2.IMREAD_UNCHANGED) -> Pixels:
    from PIL import Image

    try:
        # A small file can declare a huge picture, so read its header first.
        with Image.open(BytesIO(data.data), formats=("JPEG", "PNG", "TIFF", "BMP")) as header:
            size = header.size
    except Image.DecompressionBombError as error:
        raise TrajsigError(f"the image has more than {MAX_PIXELS:,} pixels") from error
    except Exception as error:
        raise TrajsigError(
            f"cannot decode the compressed image: its {len(data)} bytes are no JPEG, PNG or TIFF"
        ) from error
    check_image_size(*size)
    image = cv2.imdecode(data, mode)
    if image is None:
        raise TrajsigError("cannot decode the compressed image: it is damaged")
    return image
