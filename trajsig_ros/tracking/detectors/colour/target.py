"""Hue-saturation models of targets, on OpenCV's scales: hue 0 to 179, the rest 0 to 255."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, cast

import cv2
import numpy as np

from trajsig_ros.arrays import Floats, check_shape
from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.schema import ARRAY, BOOL, INT, TEXT, ListOf, Record
from trajsig_ros.io.stored import FileFormat
from trajsig_ros.tracking.images import Pixels
from trajsig_ros.trajectory.types import DEFAULT_POINT

HUES, SATURATIONS = 180, 256
# Below this value, hue is mostly sensor noise.
DARKEST = 25
MAX_TARGETS = 8


class _Named(NamedTuple):
    """The typical hue, and where the likelihood starts, is full, stops being full, and ends."""

    hue: int
    hues: tuple[int, int, int, int]
    saturations: tuple[int, int, int, int] = (60, 130, 255, 256)


COLOURS = {
    # Skin is a pale red, so red asks for more saturation than the others.
    "red": _Named(0, (-17, -8, 5, 12), (80, 160, 255, 256)),
    "orange": _Named(13, (3, 8, 17, 23), (90, 170, 255, 256)),
    "yellow": _Named(27, (15, 21, 33, 41)),
    "green": _Named(60, (32, 42, 80, 92), (45, 110, 255, 256)),
    "cyan": _Named(90, (75, 84, 97, 105)),
    "blue": _Named(112, (92, 102, 124, 136)),
    "purple": _Named(138, (120, 130, 148, 158), (45, 100, 255, 256)),
    "magenta": _Named(152, (135, 144, 162, 172)),
    "pink": _Named(165, (145, 155, 174, 182), (40, 80, 220, 280)),
    "skin": _Named(10, (-8, 2, 16, 22), (42, 70, 150, 200)),
}


@dataclass(frozen=True, eq=False)
class Target:
    """`likelihood` is (hues, saturations), from 0 to 255; it holds for values within `values`.

    A `limb` is followed at its free end, and not at its centre.
    """

    name: str
    likelihood: Pixels
    values: tuple[int, ...] = (DARKEST, 255)
    limb: bool = False

    def __post_init__(self) -> None:
        # The name becomes part of a topic and of a file name.
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", self.name):
            raise TrajsigError(f"a target's name is like left_hand or glove2, not {self.name!r}")
        check_shape("likelihood", self.likelihood, HUES, SATURATIONS)
        check_shape("values", np.array(self.values), 2)
        object.__setattr__(self, "likelihood", np.array(self.likelihood, np.uint8))

    @cached_property
    def limits(self) -> tuple[float, ...]:
        """For `camshift.back_project`: no pixel outside these has a likelihood."""
        hues = np.flatnonzero(self.likelihood.any(axis=1))
        middle = float(np.angle(np.exp(2j * np.pi * hues / HUES).sum()) / (2 * np.pi) % 1 * HUES)
        reach = float(np.abs((hues - middle + 90) % HUES - 90).max(initial=0)) + 1
        palest = max(float(self.likelihood.any(axis=0).argmax()) - 1, 0.0)
        return middle, reach, palest, *map(float, self.values)

    @classmethod
    def of_colour(cls, name: str, colour: str) -> "Target":
        _, hues, saturations = COLOURS[colour]
        around = (np.arange(HUES) - hues[0]) % HUES + hues[0]
        likelihood = 255 * np.outer(_ramp(around, hues), _ramp(range(SATURATIONS), saturations))
        return cls(name, likelihood, limb=colour == "skin")

    @classmethod
    def of_range(cls, name: str, low: Sequence[int], high: Sequence[int]) -> "Target":
        """All from `low` to `high` hue, saturation and value. Hue may wrap, as in 170 to 10."""
        if max(low[0], high[0]) > HUES or max(high) > 255 or low[1] > high[1] or low[2] > high[2]:
            raise TrajsigError(
                f"no HSV range runs from {tuple(low)} to {tuple(high)}; hue is 0 to 179, and "
                "saturation and value rise within 0 to 255"
            )
        if high[1] < 40 or high[2] < DARKEST:
            raise TrajsigError("white, grey and black have no hue; use a coloured marker")
        span = high[0] - low[0] if high[0] >= low[0] else high[0] + HUES - low[0]
        likelihood = np.zeros((HUES, SATURATIONS))
        likelihood[(np.arange(HUES) - low[0]) % HUES <= span, low[1] : high[1] + 1] = 255
        return cls(name, likelihood, (low[2], high[2]))

    @classmethod
    def of_region(cls, name: str, image: Pixels, box: Sequence[int]) -> "Target":
        """The colours that fill the box (x, y, width, height) and not its surroundings."""
        x, y, width, height = box
        rows, columns = image.shape[:2]
        if min(x, y, width - 3, height - 3, columns - x - width, rows - y - height) < 0:
            raise TrajsigError(
                f"the region {tuple(box)} must be 3x3 or more, within the {columns}x{rows} image"
            )
        inside = _histogram(image[y : y + height, x : x + width])
        if inside.sum() < 0.2 * width * height:
            raise TrajsigError("the region is grey or dark, so it has no hue to follow")
        wider = image[max(y - height, 0) : y + 2 * height, max(x - width, 0) : x + 2 * width]
        # Of a colour that is on both sides of the box's edge, most lies outside: it is background.
        own = inside * (inside / np.maximum(_histogram(wider), 1e-6)) ** 2
        return cls(name, 255 * np.clip(4 * own / own.max() - 0.05, 0, 1))

    def save(self, path: str | Path) -> None:
        TARGET_FILE.write(path, self)

    @classmethod
    def load(cls, path: str | Path) -> "Target":
        return cast(Target, TARGET_FILE.read(path))


TARGET_FILE = FileFormat(
    "target", Record(Target, name=TEXT, likelihood=ARRAY, values=ListOf(INT), limb=BOOL)
)


def parse_targets(specifications: Sequence[str], files: bool = True) -> list[Target]:
    """Each is `[NAME=]COLOUR`: a colour name, a range `H-H,S-S,V-V`, or a saved target's file."""
    if not 0 < len(specifications) <= MAX_TARGETS:
        raise TrajsigError(f"give between 1 and {MAX_TARGETS} colors")
    targets = [_parse(text, len(specifications) == 1, files) for text in specifications]
    names = [target.name for target in targets]
    if len(set(names)) < len(names):
        raise TrajsigError(f"targets share a name: {names}; name them, as in left_hand=red")
    return targets


def _parse(text: str, alone: bool, files: bool) -> Target:
    named = re.fullmatch(r"\s*(\w+)\s*=(.*)", text)
    name, colour = (named[1], named[2].strip()) if named else ("", text.strip())
    if colour.lower() in COLOURS:
        return Target.of_colour(
            name or (DEFAULT_POINT if alone else colour.lower()), colour.lower()
        )
    if found := re.fullmatch(r"(\d+)-(\d+),(\d+)-(\d+),(\d+)-(\d+)", colour.replace(" ", "")):
        limits = [int(limit) for limit in found.groups()]
        return Target.of_range(name or DEFAULT_POINT, limits[::2], limits[1::2])
    if files and Path(colour).expanduser().is_file():
        saved = Target.load(Path(colour).expanduser())
        return replace(saved, name=name or saved.name)
    raise TrajsigError(
        f"{colour!r} is not a colour name ({', '.join(COLOURS)}), an HSV range such as "
        "170-10,120-255,50-255, or a saved target"
    )


def _ramp(values: Sequence[int] | Pixels, corners: Sequence[int]) -> Floats:
    return np.interp(values, corners, (0, 1, 1, 0))


def _histogram(image: Pixels) -> Pixels:
    """Counts of the coloured pixels, spread to allow for other light."""
    hsv = cv2.cvtColor(np.ascontiguousarray(image), cv2.COLOR_BGR2HSV)
    coloured = cv2.inRange(hsv, np.array([0, 40, DARKEST]), np.array([255, 255, 255]))
    counts = cv2.calcHist([hsv], [0, 1], coloured, [HUES, SATURATIONS], [0, HUES, 0, SATURATIONS])
    return cv2.GaussianBlur(np.tile(counts, (3, 1)), (0, 0), 25, sigmaY=2.5)[HUES : 2 * HUES]
