import re
import struct
import zlib
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from trajsig_ros.errors import TrajsigError
from trajsig_ros.tracking.images import colour_image, depth_image

BGR = np.full((12, 16, 3), (30, 90, 200), np.uint8)
DEPTH = np.arange(500, 500 + 12 * 16, dtype=np.uint16).reshape(12, 16)


def raw(pixels, encoding, padding=0):
    rows = np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)))
    return SimpleNamespace(
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=int(pixels.dtype.byteorder == ">"),
        step=rows.shape[1],
        data=rows.ravel(),
    )


def compressed(pixels, name, ending=".png", head=b""):
    return SimpleNamespace(format=name, data=head + cv2.imencode(ending, pixels)[1].tobytes())


def mosaic(pattern):
    return np.tile(BGR[0, 0, ["bgr".index(letter) for letter in pattern]].reshape(2, 2), (6, 8))


def planar(encoding, chroma):
    rows = np.vstack([np.full((12, 16), 116), np.tile(chroma, (6, 8))]).astype(np.uint8)
    return SimpleNamespace(**vars(raw(rows, encoding)) | {"height": 12})


def rvl(depth):
    """Wilson 2017: runs of zeros and of zigzag steps, three bits a nibble."""
    numbers = []
    for zeros, depths in re.findall(
        "(0*)(1*)", "".join("01"[d > 0] for d in depth.ravel().tolist())
    ):
        numbers += [len(zeros), len(depths)] + [None] * len(depths)
    steps = iter(np.diff(depth[depth > 0].astype(int), prepend=0).tolist())
    digits = ""
    for number in numbers:
        if number is None:
            number = 2 * step if (step := next(steps)) >= 0 else -2 * step - 1
        *low, high = (int(digit) for digit in reversed(f"{number:o}"))
        digits += "".join(f"{digit + 8:x}" for digit in low) + str(high)
    words = np.frombuffer(bytes.fromhex(digits + "0" * (-len(digits) % 8)), ">u4")
    return bytes(12) + struct.pack("<II", *depth.shape[::-1]) + words.astype("<u4").tobytes()


COLOUR_MESSAGES = {
    "bgr8": raw(BGR, "bgr8"),
    "rgb8": raw(BGR[..., ::-1], "rgb8"),
    "bgra8": raw(cv2.cvtColor(BGR, cv2.COLOR_BGR2BGRA), "bgra8"),
    "rgba8": raw(cv2.cvtColor(BGR, cv2.COLOR_BGR2RGBA), "rgba8"),
    "rgb16": raw(BGR[..., ::-1].astype(np.uint16) * 257, "rgb16"),
    "padded": raw(BGR, "bgr8", padding=5),
    "yuyv": raw(np.tile(np.uint8([[116, 85], [116, 181]]), (12, 8, 1)), "yuv422_yuy2"),
    **{p: raw(mosaic(p), f"bayer_{p}8") for p in ("rggb", "bggr", "gbrg", "grbg")},
    "nv12": planar("nv12", (85, 181)),
    "nv21": planar("nv21", (181, 85)),
    "png": compressed(BGR, "png"),
    "rgb tiff": compressed(BGR[..., ::-1], "rgb8; tiff compressed rgb8", ".tiff"),
    "jpeg": compressed(BGR, "rgb8; jpeg compressed bgr8", ".jpg"),
    "compressed mosaic": compressed(mosaic("rggb"), "bayer_rggb8; png compressed "),
}


@pytest.mark.parametrize("name", COLOUR_MESSAGES)
def test_every_encoding_gives_the_same_colours(name):
    image = colour_image(COLOUR_MESSAGES[name])
    assert image.dtype == np.uint8
    assert np.abs(image.astype(int) - BGR).max() <= (
        2 if name in ("jpeg", "yuyv", "nv12", "nv21") else 0
    )


def test_depth_in_every_form():
    for message in (
        raw(DEPTH, "16UC1", padding=2),
        raw(DEPTH.astype(">u2"), "mono16"),
        compressed(DEPTH, "png"),
        compressed(DEPTH, "16UC1; compressedDepth png", head=bytes(12)),
    ):
        assert np.array_equal(depth_image(message), DEPTH)
    inverse = np.rint(10100 / (DEPTH / 1000) - 1009).astype(np.uint16)
    message = compressed(
        inverse, "32FC1; compressedDepth", head=struct.pack("<iff", 0, 10100, -1009)
    )
    assert depth_image(message) == pytest.approx(DEPTH / 1000, abs=1e-4)
    with pytest.raises(TrajsigError, match="not 16UC1 or 32FC1"):
        depth_image(COLOUR_MESSAGES["bgr8"])


def test_rvl_depth_with_holes():
    depth = np.random.default_rng(0).integers(-3000, 9000, (12, 16)).clip(0).astype(np.uint16)
    message = SimpleNamespace(format="16UC1; compressedDepth rvl", data=rvl(depth))
    assert np.array_equal(depth_image(message), depth)
    message.data = message.data[:-40]
    with pytest.raises(TrajsigError, match=r"RVL.*damaged"):
        depth_image(message)


def png_that_claims(width, height):
    data = bytearray(COLOUR_MESSAGES["png"].data)
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return SimpleNamespace(format="png", data=bytes(data))


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (raw(BGR[..., 0], "mono8"), "no hue"),
        (compressed(BGR[..., 0], "jpeg", ".jpg"), "no hue"),
        (compressed(BGR[..., 0], "bayer_rggb8; jpeg compressed mono8", ".jpg"), "made it grey"),
        (compressed(BGR[..., 0], "yuv422; jpeg compressed mono8", ".jpg"), "made it grey"),
        (raw(BGR, "cmyk"), "unknown image encoding"),
        (SimpleNamespace(**vars(raw(BGR, "bgr8")) | {"height": 13}), "needs 624 bytes"),
        (SimpleNamespace(**vars(raw(BGR, "bgr8")) | {"height": 0}), "between 1 and"),
        (SimpleNamespace(**vars(raw(BGR, "bgr8")) | {"height": 10**7}), "40,000,000 pixels"),
        (png_that_claims(8000, 8000), "40,000,000 pixels"),
        (png_that_claims(30000, 30000), "40,000,000 pixels"),
        (SimpleNamespace(format="jpeg", data=b"not a picture"), "cannot decode"),
        (SimpleNamespace(format="jpeg", data=b""), "cannot decode"),
    ],
)
def test_an_unusable_image_is_refused_with_the_cause(message, cause):
    with pytest.raises(TrajsigError, match=cause):
        colour_image(message, needs_hue=True)


def test_a_real_compressed_image(data):
    from trajsig_ros.io.bags.reader import Bag
    from trajsig_ros.tracking.geometry.camera import Camera

    with Bag(data / "bags/compressed_image.bag") as bag:
        found = {bag.topics[m.topic].type.split("/")[-1]: m.data for m in bag.messages(bag.topics)}
    camera = Camera.from_info(found["CameraInfo"])
    assert colour_image(found["CompressedImage"]).shape == (camera.height, camera.width, 3)
