"""The camera trackers' settings."""

import re
from dataclasses import dataclass

from trajsig_ros.settings import Settings, setting
from trajsig_ros.tracking.recordings.sources import uncompressed
from trajsig_ros.trajectory.preprocessing import LANDMARKS

_COMPRESSED = "A name that ends in /compressed is a CompressedImage."


@dataclass(frozen=True)
class CalibrationSettings(Settings):
    calibration: tuple[str, ...] = setting(
        (), "Calibration files, left first; empty to use CameraInfo."
    )
    calibration_scale: float = setting(
        1.0, "Metres per unit of a stereo calibration; 0.001 for millimetres.", low=1e-6, high=1e3
    )


@dataclass(frozen=True)
class CameraSettings(CalibrationSettings):
    landmarks: str = setting(
        "", "Track bare hands or a body; empty for coloured markers.", choices=("", *LANDMARKS)
    )
    model_folder: str = setting(
        "", "Where the landmark models are kept; empty for $TRAJSIG_MODELS or the user's cache."
    )
    images: str = setting(
        "auto",
        "Whether the images are raw or rectified; auto looks for 'rect' in the topic's name.",
        choices=("auto", "raw", "rectified"),
    )

    def is_rectified(self, topic: str) -> bool:
        if self.images == "auto":
            return bool(re.search(r"(^|[/_])rect(ified)?($|[/_])", topic))
        return self.images == "rectified"


@dataclass(frozen=True)
class MonoSettings(CameraSettings):
    landmarks: str = setting("hands", "What to track.", choices=LANDMARKS)
    image_topic: str = setting("image_raw", "The images. " + _COMPRESSED)
    info_topic: str = setting("", "Their CameraInfo; empty for camera_info beside image_topic.")

    @property
    def topics(self) -> tuple[str, ...]:
        return (self.image_topic,)

    @property
    def info_topics(self) -> tuple[str, ...]:
        return (self.info_topic or info_beside(self.image_topic),)


@dataclass(frozen=True)
class ColourSettings(CameraSettings):
    colors: tuple[str, ...] = setting(
        ("red",),
        "The targets, each [NAME=]COLOUR: a colour name, HSV limits H-H,S-S,V-V, or a file.",
    )
    max_offset: float = setting(
        0.0,
        "Largest difference between the stamps of a pair (s); 0 for half a frame.",
        low=0.0,
        high=1.0,
    )

    def __post_init__(self) -> None:
        # On a command line, `colors:=red` is text and not a list.
        if isinstance(self.colors, str):
            object.__setattr__(self, "colors", self.colors.split())
        super().__post_init__()


@dataclass(frozen=True)
class PairSettings(CalibrationSettings):
    left_topic: str = setting("left/image_raw", "The left images. " + _COMPRESSED)
    right_topic: str = setting("right/image_raw", "The right images.")
    left_info_topic: str = setting("", "Their CameraInfo; empty for camera_info beside left_topic.")
    right_info_topic: str = setting("", "Likewise for the right camera.")

    @property
    def topics(self) -> tuple[str, str]:
        return self.left_topic, self.right_topic

    @property
    def info_topics(self) -> tuple[str, ...]:
        return (
            self.left_info_topic or info_beside(self.left_topic),
            self.right_info_topic or info_beside(self.right_topic),
        )


@dataclass(frozen=True)
class StereoSettings(ColourSettings, PairSettings):
    max_reprojection_error: float = setting(
        3.0,
        "Blobs with a larger error (px, plus a share of their size) are two different objects.",
        low=0.1,
        high=1000.0,
    )


@dataclass(frozen=True)
class RgbdSettings(ColourSettings):
    color_topic: str = setting("color/image_raw", "The colour images. " + _COMPRESSED)
    depth_topic: str = setting("depth/image_raw", "Depth images that are registered to them.")
    info_topic: str = setting("", "Their CameraInfo; empty for camera_info beside color_topic.")
    registered: bool = setting(
        False, "Depth is registered to colour, even if its frame or its resolution differs."
    )
    depth_scale: float = setting(
        0.0,
        "Metres per unit of depth; 0 for millimetres in 16 bits and metres in floating point.",
        low=0.0,
        high=1.0,
    )

    @property
    def topics(self) -> tuple[str, str]:
        return self.color_topic, self.depth_topic

    @property
    def info_topics(self) -> tuple[str, ...]:
        return (self.info_topic or info_beside(self.color_topic),)


TrackerSettings = MonoSettings | StereoSettings | RgbdSettings


def info_beside(image_topic: str) -> str:
    return re.sub(r"[^/]*$", "camera_info", uncompressed(image_topic), count=1)


def sounds_registered(depth_topic: str) -> bool:
    return bool(re.search(r"aligned|(?<!un)registered|depth_to_(rgb|color)", depth_topic))
