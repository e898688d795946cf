"""What a detector is. It finds named points in images; geometry then puts them in space."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from trajsig_ros.arrays import Floats
from trajsig_ros.tracking.geometry.camera import Camera
from trajsig_ros.tracking.images import Pixels

# A text, and the pixel of its lower left corner.
Caption = tuple[str, int, int]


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

    A detector may tell `depths` along the first camera's axis (m). One that knows its subject's
    shape gives `positions` instead, and with several views their reprojection `errors` (px).
    `size` is how many times its usual size the depth image makes the subject.
    """

    stamps: tuple[float, ...]
    frame: str
    names: tuple[str, ...]
    pixels: Floats
    confidences: Floats
    depths: Floats | None = None
    positions: Floats | None = None
    errors: Floats | None = None
    size: float = math.nan


class Detector(Protocol):
    """A stage from `Images` to one `Detection` each, in order, but perhaps a few frames late."""

    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def confidences(self) -> Mapping[str, float]:
        """How sure the last step was of each marker, hand or body."""

    def calibrate(self, cameras: Sequence[Camera], /) -> None:
        """Take the camera of each view, before the first step and whenever one changes."""

    def step(self, images: Images, /) -> list[Detection]: ...

    def advance(self, now: float, /) -> list[Detection]: ...

    def finish(self) -> list[Detection]: ...

    def draw(self, picture: Pixels, lefts: Sequence[int], /) -> list[Caption]:
        """Show what the last step found, on its views side by side from these columns on."""

    def warm_up(self) -> None:
        """Compile or load all that the first frames would wait for."""
