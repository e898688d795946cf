"""Finding regions of a target's colour in one image."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.tracking.detectors.colour import camshift, outline
from trajsig_ros.tracking.detectors.colour.target import Target
from trajsig_ros.tracking.images import Pixels

# Sizes are in pixels. A patch is thinned, but not below this half size or this marker's radius;
# and a survey to about this many.
PATCH_REACH = 48
ROUND_RADIUS = 10
SURVEY_PIXELS = 19_000
MAX_SEEDS = 12
MIN_AREA = 9.0
MIN_ROUND_RADIUS = 4.0
MIN_LIKELIHOOD = 0.3
# Of an edge: below the first, it is a tint on something; below the second, blurred by motion.
MIN_STEEPNESS = 0.15
SMEARED = 0.5
# How much of a round marker's rim must show for its centre to be known, and for its size too.
MIN_RIM = 0.45
SIZING_RIM = 0.6

Box = tuple[float, float, float, float]
# The result of `outline.fit_round`, and the share of its rim that shows.
Round = tuple[Floats, float]


class Appearance(NamedTuple):
    """One object's own colour, which is narrower than its target's."""

    hue: float
    spread: float
    saturation: float
    value: float
    likelihood: float

    @property
    def vividness(self) -> float:
        return self.likelihood * math.sqrt(self.saturation * self.value)

    def resembles(self, other: "Appearance", leeway: float = 1.0) -> bool:
        apart = abs((self.hue - other.hue + 90) % 180 - 90)
        paler = abs(math.log(other.saturation / self.saturation))
        return apart <= leeway * (5 + 2 * self.spread) and paler < leeway * 0.4


class Blob(NamedTuple):
    """`box` is left, top, right, bottom. mask[i, j] is the pixel at `corner` + `step` * (j, i).

    A round blob has a `shape` (see `outline.fit_round`), and `rim` is the share of it that shows.
    """

    x: float
    y: float
    area: float
    box: Box
    look: Appearance
    steepness: float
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
        return self.look.likelihood * self.area / (self.area + MIN_AREA) * self.rim

    @property
    def merit(self) -> float:
        """Markers are vivid, crisp, more than a speck, and often round."""
        size = math.sqrt(min(self.area / 80, 1)) * min(self.area, 5000) ** 0.1
        crisp = min(self.steepness / 0.4, 1)
        return self.look.vividness * crisp * size * (1.3 if self.shape else 1)

    def covers(self, x: float, y: float, margin: float = 0.0) -> bool:
        """Whether a pixel is within the box."""
        left, top, right, bottom = self.box
        return left - margin <= x <= right + margin and top - margin <= y <= bottom + margin

    def touches(self, x: float, y: float) -> bool:
        """Whether a pixel is on the blob itself, or on its edge."""
        if self.shape:
            return math.hypot(x - self.x, y - self.y) < 1.05 * self.radius + 1
        if not self.covers(x, y, 2 * self.step):
            return False
        j, i = round((x - self.corner[0]) / self.step), round((y - self.corner[1]) / self.step)
        return bool(self.mask[max(i - 2, 0) : i + 3, max(j - 2, 0) : j + 3].any())


class Seed(NamedTuple):
    x: float
    y: float
    radius: float
    look: Appearance


def survey(image: Pixels, target: Target, phase: int) -> Iterator[Seed]:
    """Places with the target's colour, best first. The grid moves with `phase`, to miss nothing."""
    height, width = image.shape[:2]
    step = max(math.isqrt(height * width // SURVEY_PIXELS), 1)
    left, top = phase % step, phase // step % step
    area = (left, top, width, height, step)
    patch, weights = camshift.back_project(image, area, target.likelihood, target.limits)
    found = camshift.seeds(patch, weights, int(255 * MIN_LIKELIHOOD))
    for row in found[np.argsort(-found[:, 0])[:MAX_SEEDS]].tolist():
        _, size, x, y, hue, saturation, value, likelihood = row
        look = Appearance(hue, 2.0, 0.9 * saturation, value, likelihood)
        yield Seed(left + step * x, top + step * y, step * math.sqrt(size / math.pi), look)


def grow(image: Pixels, target: Target, seed: Seed) -> Blob | None:
    """The blob around a seed. One pixel is a poor guide to its colour, hence a second look."""
    x, y, radius, look = seed
    around = (x, y), (2.0, 2.0), 2 * radius + 8
    first = find(image, target, look, *around)
    blob = first and find(image, target, first.look, first[:2], half_sizes(first), 10.0)
    if blob and blob.shape:
        return blob
    # It may have leaked into a larger, duller thing of nearly its colour.
    core = find(image, target, look, *around, strict=True)
    if core and core.shape and core.rim > 0.9:
        return core
    if core and blob and blob.area > 3 * core.area and core.steepness > 0.4:
        vivid = core.look.vividness > 1.25 * blob.look.vividness
        return core if vivid and core.merit > blob.merit else blob
    return blob


def half_sizes(blob: Blob) -> tuple[float, float]:
    left, top, right, bottom = blob.box
    return (right - left) / 2, (bottom - top) / 2


def find(
    image: Pixels,
    target: Target,
    look: Appearance,
    centre: tuple[float, float],
    window: tuple[float, float],
    margin: float,
    shape: tuple[float, ...] = (),
    avoid: Sequence[Blob] = (),
    strict: bool = False,
) -> Blob | None:
    """One step of CAMShift, in a patch `margin` wider than the window's half sizes.

    With the `shape` that a round marker last had, it is also found when partly hidden, or when
    it has run together with the blobs to `avoid`. `strict` allows less variation in its colour.
    """
    region = _settle(image, target, _limits(target, look, strict), centre, window, margin, shape)
    if region is None:
        return None
    patch, weights, mask, members, box, cut = region
    left, top, _, _, step = cut
    seen = Appearance(*camshift.mean_colour(patch, weights, members, look.hue))
    radius = step * math.sqrt(len(members) / math.pi)
    if seen.likelihood < MIN_LIKELIHOOD or not (traced := _trace(image, cut, mask, radius)):
        return None
    edge, steepness, area, x, y = traced
    if steepness < MIN_STEEPNESS or area < MIN_AREA:
        return None
    for other in avoid if shape else ():
        edge[[other.touches(u, v) for u, v in edge[:, :2].tolist()], 2:] = 0
    fitted = _fit_whole(edge, x, y, area, 0.87 if shape else 0.75)
    if shape and not fitted:
        # Covering a marker makes it smaller. If it has grown, it has changed its shape, or run
        # together with something that must not change its look.
        growth = area / (math.pi * shape[0] ** 2)
        seen = look if growth > 1.1 else seen
        # A smear has no rim to speak of, and its centroid is the better guide.
        if avoid or steepness > SMEARED or growth < 0.85:
            fitted = _fit_part(edge, centre, shape, 0.7 if growth > 1.1 and not avoid else MIN_RIM)
    if not fitted:
        return Blob(x, y, area, box, seen, steepness, (), 1.0, mask, (left, top), step)
    x, y, radius, *oval = fitted[0].tolist()
    bounds, shape = (x - radius, y - radius, x + radius, y + radius), (radius, *oval)
    area = math.pi * radius**2
    return Blob(x, y, area, bounds, seen, steepness, shape, fitted[1], mask, (left, top), step)


def _settle(
    image: Pixels,
    target: Target,
    limits: tuple[float, ...],
    centre: tuple[float, float],
    window: tuple[float, float],
    margin: float,
    shape: tuple[float, ...],
) -> tuple[Pixels, Pixels, Pixels, Pixels, Box, tuple[int, ...]] | None:
    """Mean shift, in a patch that grows until the region fits. See `camshift` for the results."""
    height, width = image.shape[:2]
    (x, y), (across, down) = centre, window
    reach_x, reach_y = across + margin, down + margin
    for attempt in range(4):
        step = max(int(math.sqrt(reach_x * reach_y) / PATCH_REACH), 1)
        if shape:
            step = max(int(shape[0] / ROUND_RADIUS), 1)
        left, top = max(int(x - reach_x), 0), max(int(y - reach_y), 0)
        right, bottom = min(int(x + reach_x) + 2, width), min(int(y + reach_y) + 2, height)
        if min(right - left, bottom - top) < 3 * step:
            return None
        cut = (left, top, right, bottom, step)
        patch, weights = camshift.back_project(image, cut, target.likelihood, limits)
        start = (x - left) / step, (y - top) / step
        mask, members, box = camshift.region_at_mode(weights, *start, across / step, down / step)
        if not len(members):
            return None
        box = left + step * box[0], top + step * box[1], left + step * box[2], top + step * box[3]
        spare = 2 * step
        cramped = (
            0 < left > box[0] - spare
            or 0 < top > box[1] - spare
            or width > right < box[2] + spare
            or height > bottom < box[3] + spare
        )
        if not cramped or (shape and attempt):
            break
        if not shape:
            # CAMShift's window adapts to what it has found.
            x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
            across, down = (box[2] - box[0]) / 2, (box[3] - box[1]) / 2
        reach_x, reach_y = 1.7 * reach_x, 1.7 * reach_y
    return patch, weights, mask, members, box, cut


def _limits(target: Target, look: Appearance, strict: bool) -> tuple[float, ...]:
    """For `camshift.back_project`."""
    hues, paler, darker = (1.5, 0.87, 0.72) if strict else (3.0, 0.62, 0.3)
    darkest, brightest = target.values
    return (
        look.hue,
        hues * (1 + look.spread),
        paler * look.saturation,
        max(float(darkest), darker * look.value),
        min(float(brightest), look.value / darker),
    )


def _trace(
    image: Pixels, cut: tuple[int, ...], mask: Pixels, radius: float
) -> tuple[Floats, float, float, float, float] | None:
    """The edge points of all pieces of a mask; their steepness, area and centroid."""
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    edges, area, steepness, x, y = [], 0.0, 0.0, 0.0, 0.0
    for contour in contours:
        edge, steep = outline.trace_edge(image, cut, contour, radius)
        size, across, down = outline.polygon(edge)
        if size > 0:
            edges.append(edge)
            area, steepness = area + size, steepness + size * steep
            x, y = x + size * across, y + size * down
    if not edges:
        return None
    edge = edges[0] if len(edges) == 1 else np.concatenate(edges)
    return edge, steepness / area, area, x / area, y / area


def _fit_whole(edge: Floats, x: float, y: float, area: float, least: float) -> Round | None:
    """A round outline of any size, on which lie at least this share of the points."""
    radius = math.sqrt(area / math.pi)
    if radius < MIN_ROUND_RADIUS:
        return None
    fit = np.array([x, y, radius, 0.0, 0.0])
    share, rim = outline.fit_round(edge, fit, 5, _tolerance(radius))
    is_round = min(share, rim) >= least and math.hypot(fit[3], fit[4]) < 0.15 * radius
    return (fit, rim) if is_round else None


def _fit_part(
    edge: Floats, expected: tuple[float, float], shape: Sequence[float], least: float
) -> Round | None:
    """The known `shape`, where at least this share of its rim shows."""
    fit = np.array([*outline.likeliest_centre(edge, shape[0], *expected), *shape])
    _, rim = outline.fit_round(edge, fit, 2, _tolerance(shape[0]))
    resized = fit.copy()
    _, more = outline.fit_round(edge, resized, 3, _tolerance(shape[0]))
    if (more > rim or more >= SIZING_RIM) and abs(resized[2] / shape[0] - 1) < 0.25:
        fit, rim = resized, more
    return (fit, rim) if rim >= least else None


def _tolerance(radius: float) -> float:
    return 0.55 + 0.02 * radius
