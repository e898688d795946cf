"""What a detector is. It finds named points in images; geometry then puts them in space."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from trajsig_ros.arrays import Floats
from trajsig_ros.tracking.geometry.camera import Camera
from trajsig_ros.tracking.images import Pixels


@dataclass(frozen=True, eq=False)
class Images:
    """One moment: a colour image for each view, and then the depth image if there is one.

    The arrays are as `images.colour_image` and `images.depth_image` give them.
    """

    stamps: tuple[float, ...]
    images: tuple[Pixels, ...]
    frames: tuple[str, ...] = ("", "")


@dataclass(frozen=True, eq=False)
class Detection:
    """`pixels` is (points, views, 2), in the images as given, and NaN where a point is lost.

    `depths` are along the first camera's axis (m), where the detector can tell them.
    """

    stamps: tuple[float, ...]
    frame: str
    names: tuple[str, ...]
    pixels: Floats
    confidences: Floats
    depths: Floats | None = None


class Detector(Protocol):
    """A stage from `Images` to one `Detection` each, in order, but perhaps a few frames late."""

    @property
    def names(self) -> tuple[str, ...]: ...

    def calibrate(self, cameras: Sequence[Camera], /) -> None:
        """Take the camera of each view, before the first step and whenever one changes."""

    def step(self, images: Images, /) -> list[Detection]: ...

    def advance(self, now: float, /) -> list[Detection]: ...

    def finish(self) -> list[Detection]: ...

    def draw(self, picture: Pixels, lefts: Sequence[int], /) -> None:
        """Show what the last step found, on its views side by side from these columns on."""

    def warm_up(self) -> None:
        """Compile or load all that the first frames would wait for."""
