"""Finding regions of a target's colour in one image."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.tracking import camshift, outline
from trajsig_ros.tracking.colour import Target
from trajsig_ros.tracking.images import Pixels

# Sizes are in pixels. A patch is thinned to about this half size, and a survey to this height.
PATCH_REACH = 48
SURVEY_ROWS = 160
MAX_SEEDS = 12
MIN_AREA = 9.0
MIN_ROUND_RADIUS = 4.0
MIN_LIKELIHOOD = 0.3
# How much of a round marker's rim must show for its centre to be known.
MIN_RIM = 0.4

Box = tuple[float, float, float, float]


class Look(NamedTuple):
    """One object's own colour, which is narrower than its target's."""

    hue: float
    spread: float
    saturation: float
    value: float
    likelihood: float

    def resembles(self, other: "Look") -> bool:
        apart = abs((self.hue - other.hue + 90) % 180 - 90)
        return apart <= 6 + 2 * self.spread and 0.65 < other.saturation / self.saturation < 1.55


class Blob(NamedTuple):
    """`box` is left, top, right, bottom. mask[i, j] is the pixel at `corner` + `step` * (j, i).

    A round blob has a `shape` (see `outline.fit_round`), and `rim` is the share of it that shows.
    """

    x: float
    y: float
    area: float
    box: Box
    look: Look
    shape: tuple[float, ...]
    rim: float
    mask: Pixels
    corner: tuple[int, int]
    step: int

    @property
    def radius(self) -> float:
        return math.sqrt(self.area / math.pi)

    @property
    def confidence(self) -> float:
        """From 0 to 1: how well the colour fits, less for a tiny or a partly hidden marker."""
        return self.look.likelihood * self.area / (self.area + MIN_AREA) * (self.rim or 1.0)

    def covers(self, x: float, y: float, margin: float = 0.0) -> bool:
        left, top, right, bottom = self.box
        return left - margin <= x <= right + margin and top - margin <= y <= bottom + margin


class Seed(NamedTuple):
    x: float
    y: float
    radius: float
    look: Look


def survey(image: Pixels, target: Target, phase: int) -> Iterator[Seed]:
    """Places with the target's colour, best first. The grid moves with `phase`, to miss nothing."""
    height, width = image.shape[:2]
    step = max(min(height, width) // SURVEY_ROWS, 1)
    left, top = phase % step, phase // step % step
    hsv = cv2.cvtColor(
        camshift.take_patch(image, left, top, width, height, step), cv2.COLOR_BGR2HSV
    )
    weights = camshift.back_project(hsv, target.likelihood, 0.0, 90.0, 1, *target.values)
    found = camshift.seeds(hsv, weights, int(255 * MIN_LIKELIHOOD))
    for _, size, x, y in found[np.argsort(-found[:, 0])[:MAX_SEEDS]].tolist():
        hue, saturation, value = hsv[int(y), int(x)].tolist()
        look = Look(float(hue), 2.0, 0.9 * saturation, value, 1.0)
        yield Seed(left + step * x, top + step * y, step * math.sqrt(size / math.pi), look)


def grow(image: Pixels, target: Target, seed: Seed) -> Blob | None:
    """The blob around a seed. One pixel is a poor guide to its colour, hence a second look."""
    x, y, radius, look = seed
    first = find(image, target, look, (x, y), (2.0, 2.0), 2 * radius + 8)
    return first and find(image, target, first.look, first[:2], half_sizes(first), 8.0)


def half_sizes(blob: Blob) -> tuple[float, float]:
    left, top, right, bottom = blob.box
    return (right - left) / 2, (bottom - top) / 2


def find(
    image: Pixels,
    target: Target,
    look: Look,
    centre: tuple[float, float],
    window: tuple[float, float],
    margin: float,
    shape: tuple[float, ...] = (),
) -> Blob | None:
    """One step of CAMShift, in a patch `margin` wider than the window's half sizes.

    With the `shape` that a round marker last had, it is also found when partly hidden.
    """
    height, width = image.shape[:2]
    (x, y), (across, down) = centre, window
    reach_x, reach_y = across + margin, down + margin
    for attempt in range(4):
        step = max(int(math.sqrt(reach_x * reach_y) / PATCH_REACH), 1)
        if shape:
            step = min(step, max(int(shape[0] / 12), 1))
        left, top = max(int(x - reach_x), 0), max(int(y - reach_y), 0)
        right, bottom = min(int(x + reach_x) + 2, width), min(int(y + reach_y) + 2, height)
        if min(right - left, bottom - top) < 3 * step:
            return None
        patch = camshift.take_patch(image, left, top, right, bottom, step)
        hsv = cv2.cvtColor(patch, cv2.COLOR_BGR2HSV)
        weights = _weights(hsv, target, look)
        start = (x - left) / step, (y - top) / step
        mask = camshift.region_at_mode(weights, *start, across / step, down / step)
        j, i, columns, rows = cv2.boundingRect(mask)
        if not columns:
            return None
        box = left + step * j, top + step * i, left + step * (j + columns), top + step * (i + rows)
        spare = 3 * step
        cramped = (
            0 < left > box[0] - spare
            or 0 < top > box[1] - spare
            or width > right < box[2] + spare
            or height > bottom < box[3] + spare
        )
        if not cramped or (shape and attempt):
            break
        reach_x, reach_y = 2 * reach_x, 2 * reach_y
    seen = Look(*camshift.mean_colour(hsv, weights, mask, look.hue))
    measured = _measure(patch, mask, start, tuple(value / step for value in shape))
    if measured is None or seen.likelihood < MIN_LIKELIHOOD:
        return None
    x, y, area, fitted, rim = measured
    x, y, area = left + step * x, top + step * y, area * step**2
    if area < MIN_AREA:
        return None
    shape = tuple(step * value for value in fitted)
    bounds = (x - shape[0], y - shape[0], x + shape[0], y + shape[0]) if shape else box
    return Blob(x, y, area, bounds, seen, shape, rim, mask, (left, top), step)


def _weights(hsv: Pixels, target: Target, look: Look) -> Pixels:
    darker, brighter = target.values
    return camshift.back_project(
        hsv,
        target.likelihood,
        look.hue,
        3 + 3 * look.spread,
        max(int(0.62 * look.saturation), 1),
        max(darker, int(0.3 * look.value)),
        brighter,
    )


def _measure(
    patch: Pixels, mask: Pixels, expected: tuple[float, float], shape: tuple[float, ...]
) -> tuple[float, float, float, tuple[float, ...], float] | None:
    """Centre, area, shape and rim, in the patch's pixels."""
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    depth = min(max(round(0.45 * math.sqrt(cv2.countNonZero(mask) / math.pi)), 2), 6)
    edges = [outline.trace_edge(patch, contour, depth) for contour in contours]
    pieces = [piece for piece in map(outline.polygon, edges) if piece[0] > 0]
    if not pieces:
        return None
    area = sum(piece[0] for piece in pieces)
    x, y = (sum(piece[0] * piece[axis] for piece in pieces) / area for axis in (1, 2))
    edge = edges[0] if len(edges) == 1 else np.concatenate(edges)
    radius = math.sqrt(area / math.pi)
    if radius >= MIN_ROUND_RADIUS:
        fit = np.array([x, y, radius, 0.0, 0.0])
        share, rim = outline.fit_round(edge, fit, 5, _tolerance(radius))
        if share >= 0.85 and rim >= 0.9 and math.hypot(fit[3], fit[4]) < 0.15 * radius:
            return _round(fit, 1.0)
    if shape:
        fit = np.array([*outline.likeliest_centre(edge, shape[0], *expected), *shape])
        _, rim = outline.fit_round(edge, fit, 2, _tolerance(shape[0]))
        if rim >= 0.7:
            _, rim = outline.fit_round(edge, fit, 3, _tolerance(shape[0]))
        if rim >= MIN_RIM:
            return _round(fit, min(rim, 0.9))
    return x, y, area, (), 0.0


def _tolerance(radius: float) -> float:
    return 0.55 + 0.02 * radius


def _round(fit: Floats, rim: float) -> tuple[float, float, float, tuple[float, ...], float]:
    x, y, *shape = fit.tolist()
    return x, y, math.pi * shape[0] ** 2, tuple(shape), rim
