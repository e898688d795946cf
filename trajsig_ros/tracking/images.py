"""Image messages, from rclpy or from a bag, as arrays. Where it can, this copies nothing."""

from collections.abc import Callable
from io import BytesIO
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from rosbags.image import image_to_cvimage
from rosbags.image.image import ImageError, convert_color, to_cvtype

from trajsig_ros.errors import TrajsigError

Pixels = NDArray[Any]
# Turns an Image with unpadded rows into an array, with no change of colours.
Unpack = Callable[[Any], Pixels]

# 8K video has 33 million.
MAX_PIXELS = 40_000_000
DEPTH_ENCODINGS = ("16UC1", "mono16", "32FC1", "64FC1")
_BLUE_GREEN_RED = {
    "bgr8": slice(3),
    "8UC3": slice(3),
    "bgra8": slice(3),
    "8UC4": slice(3),
    "rgb8": slice(2, None, -1),
    "rgba8": slice(2, None, -1),
}
_NO_HUE = "which has no hue; colour tracking needs a colour stream"


def check_image_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise TrajsigError(
            f"the image is {width}x{height}; it must have between 1 and {MAX_PIXELS:,} pixels"
        )


def is_depth(message: Any) -> bool:
    if hasattr(message, "format"):
        return str(message.format).startswith(DEPTH_ENCODINGS) or "Depth" in message.format
    return message.encoding in DEPTH_ENCODINGS


def colour_image(message: Any, unpack: Unpack = image_to_cvimage) -> Pixels:
    """(height, width, 3) blue, green and red bytes of an Image or a CompressedImage."""
    if hasattr(message, "format"):
        image = _decompressed(np.frombuffer(message.data, np.uint8))
        # image_transport leaves a Bayer mosaic as it is, and names it before the semicolon.
        encoding = message.format.split(";")[0] if image.ndim == 2 else "bgr8"
        if image.dtype == np.uint16 and image.ndim == 3:
            image, encoding = image[..., :3], "bgr16"
    else:
        image, encoding = _unpacked(message, unpack), message.encoding
    if encoding in _BLUE_GREEN_RED:
        return image[..., _BLUE_GREEN_RED[encoding]]
    if image.ndim == 2 and not encoding.startswith("bayer"):
        raise TrajsigError(f"the image is mono ({encoding}), {_NO_HUE}")
    try:
        return np.asarray(convert_color(image, encoding, "bgr8"))
    except (ImageError, cv2.error) as error:
        raise TrajsigError(f"cannot take colours from a {encoding} image") from error


def depth_image(message: Any, unpack: Unpack = image_to_cvimage) -> Pixels:
    """(height, width) integer millimetres or floating-point metres."""
    if not hasattr(message, "format"):
        if not is_depth(message):
            raise TrajsigError(f"the depth image is {message.encoding}, not 16UC1 or 32FC1")
        return _unpacked(message, unpack)
    data = np.frombuffer(message.data, np.uint8)
    # compressed_depth_image_transport puts a format code and two floats before the PNG.
    skip = 12 if data[13:16].tobytes() == b"PNG" else 0
    image = _decompressed(data[skip:])
    if image.ndim != 2 or image.dtype != np.uint16:
        raise TrajsigError(f"the compressed depth image ({message.format}) is not 16-bit PNG")
    if not (skip and message.format.startswith("32FC1")):
        return image
    scale, offset = np.frombuffer(data[4:12].tobytes(), "<f4")
    return np.where(image > 0, scale / (image - offset), np.float32(np.nan))


def image_fields(image: Pixels) -> dict[str, Any]:
    """The fields of an Image for blue, green and red bytes, or for 16-bit depth."""
    return {
        "height": image.shape[0],
        "width": image.shape[1],
        "encoding": "bgr8" if image.ndim == 3 else "16UC1",
        "step": image[0].nbytes,
        "data": np.ascontiguousarray(image).reshape(-1).view(np.uint8),
    }


def _unpacked(message: Any, unpack: Unpack) -> Pixels:
    height, width, encoding = message.height, message.width, message.encoding
    check_image_size(width, height)
    try:
        bits, _, _, channels = to_cvtype(encoding)
    except ImageError as error:
        raise TrajsigError(f"unknown image encoding {encoding!r}") from error
    row = width * channels * bits // 8
    step = max(message.step, row)
    if len(message.data) < step * height:
        raise TrajsigError(
            f"a {width}x{height} {encoding} image needs {step * height} bytes, "
            f"not {len(message.data)}"
        )
    if step > row:
        # Neither rosbags-image nor every release of cv_bridge heeds the step.
        rows = np.frombuffer(message.data, np.uint8, step * height).reshape(height, step)
        message = SimpleNamespace(
            height=height,
            width=width,
            encoding=encoding,
            is_bigendian=message.is_bigendian,
            step=row,
            data=rows[:, :row].ravel(),
        )
    return unpack(message)


def _decompressed(data: Pixels) -> Pixels:
    from PIL import Image

    try:
        # A small file can declare a huge picture, so read its header first.
        with Image.open(BytesIO(data.data), formats=("JPEG", "PNG", "TIFF", "BMP")) as header:
            size = header.size
    except Image.DecompressionBombError as error:
        raise TrajsigError(f"the image has more than {MAX_PIXELS:,} pixels") from error
    except Exception as error:
        raise TrajsigError(f"cannot decode the compressed image: {error}") from error
    check_image_size(*size)
    image = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
    if image is None:
        raise TrajsigError("cannot decode the compressed image: it is damaged")
    return image
