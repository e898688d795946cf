"""A region's edge to a fraction of a pixel, and the centre of a round marker from part of it.

At one metre, a fifth of a pixel of disparity is 3 mm of depth. The centroid of a colour threshold
is not that good: where the threshold falls within a blurred edge depends on what lies behind.
"""

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.compiled import compiled
from trajsig_ros.tracking.images import Pixels

MAX_POINTS = 48
# The farthest from a threshold's contour that the edge's two sides are read, in steps.
MAX_PROBE = 15
# Shading changes a colour along its own direction, so that direction counts for only this much.
SHADING_WEIGHT = 0.1
# The fit narrows its tolerance in these steps.
WIDENINGS = (3.0, 2.0, 1.4, 1.0)


@compiled
def trace_edge(
    image: Pixels, area: tuple[int, ...], contour: Pixels, radius: float
) -> tuple[Floats, float]:
    """Rows of x, y and the outward normal, where the colour is half inside's and half outside's.

    `contour` is from cv2.findContours, of a region of about this `radius` in the patch that `area`
    cuts from the image. Where the patch ends, the edge is not the region's own, and the normal is
    zero. Also gives the edge's mean steepness: the change of colour across a few pixels, as a
    share of the colour inside.
    """
    left, top, right, bottom, step = area
    total, pace = len(contour), max(step / 2.5, 1.0)
    edge = np.zeros((min(total, MAX_POINTS), 4))
    line, towards = np.empty((2 * MAX_PROBE + 1, 3)), np.empty(3)
    span, probe = min(3, max(total // 8, 1)), 2 if radius < 6 else min(2 + step, 5)
    deepest = MAX_PROBE - min(int(0.7 * radius / pace), MAX_PROBE)
    steepness = probed = 0.0
    for k in range(len(edge)):
        at = k * total // len(edge)
        x, y = left + step * contour[at, 0, 0], top + step * contour[at, 0, 1]
        ahead, behind = (at + span) % total, (at - span) % total
        nx = float(contour[behind, 0, 1] - contour[ahead, 0, 1])
        ny = float(contour[ahead, 0, 0] - contour[behind, 0, 0])
        length = np.sqrt(nx * nx + ny * ny)
        edge[k, 0], edge[k, 1] = x, y
        if length == 0 or not (left < x < right - step and top < y < bottom - step):
            continue
        nx, ny = nx / length, ny / length
        back = MAX_PROBE * pace - step / 2
        ray = (x - back * nx, y - back * ny, pace * nx, pace * ny)
        inner, outer = MAX_PROBE - probe, MAX_PROBE + probe
        _read(image, ray, line, inner, outer)
        change = brightness = 1e-9
        for c in range(3):
            change += (line[inner, c] - line[outer, c]) ** 2
            brightness += line[inner, c] ** 2
        steepness += np.sqrt(change / brightness)
        probed += 1
        # Motion blur spreads an edge, so follow it both ways for as long as it goes on.
        while outer + 2 < len(line) and _goes_on(line, inner, outer, outer - 2):
            _read(image, ray, line, outer + 1, outer + 2)
            outer += 2
        while inner - 2 >= deepest and _goes_on(line, outer, inner, inner + 2):
            _read(image, ray, line, inner - 2, inner - 1)
            inner -= 2
        offset = inner + _half_way(line[inner : outer + 1], towards)
        edge[k, 0], edge[k, 1] = ray[0] + offset * ray[2], ray[1] + offset * ray[3]
        edge[k, 2], edge[k, 3] = nx, ny
    return edge, steepness / max(probed, 1.0)


@compiled
def _read(image: Pixels, ray: tuple[float, ...], line: Floats, first: int, last: int) -> None:
    """Fill these rows of `line` with the colours so many pixels along a ray: x, y, dx, dy."""
    for t in range(first, last + 1):
        u = min(max(ray[0] + t * ray[2], 0.0), image.shape[1] - 1.001)
        v = min(max(ray[1] + t * ray[3], 0.0), image.shape[0] - 1.001)
        j, i, right, below = np.uintp(u), np.uintp(v), np.uintp(u + 1), np.uintp(v + 1)
        across, down = u - j, v - i
        for c in range(3):
            upper = image[i, j, c] * (1 - across) + image[i, right, c] * across
            lower = image[below, j, c] * (1 - across) + image[below, right, c] * across
            line[t, c] = upper + (lower - upper) * down


@compiled
def _goes_on(line: Floats, start: int, end: int, before_end: int) -> bool:
    """Whether the colour still changes at one end of a line as it does along the whole of it."""
    whole = last = both = 0.0
    for c in range(3):
        all_way, last_step = line[end, c] - line[start, c], line[end, c] - line[before_end, c]
        whole += all_way**2
        last += last_step**2
        both += all_way * last_step
    return both > 0.05 * whole and both**2 > 0.75 * whole * last


@compiled
def _half_way(line: Floats, towards: Floats) -> float:
    """The crossing nearest the middle of a line of colours that runs from inside to outside."""
    along, brightness = 0.0, 1.0
    for c in range(3):
        along += (line[0, c] - line[-1, c]) * line[0, c]
        brightness += line[0, c] ** 2
    half = 0.0
    for c in range(3):
        towards[c] = line[0, c] - line[-1, c]
        towards[c] -= (1 - SHADING_WEIGHT) * along / brightness * line[0, c]
        half += towards[c] * (line[0, c] + line[-1, c]) / 2
    middle = crossing = (len(line) - 1) / 2
    nearest, before = np.inf, 0.0
    for t in range(len(line)):
        level = line[t, 0] * towards[0] + line[t, 1] * towards[1] + line[t, 2] * towards[2] - half
        if before > 0 >= level and abs(t - 0.5 - middle) < nearest:
            nearest, crossing = abs(t - 0.5 - middle), t - level / (level - before)
        before = level
    return crossing


@compiled
def polygon(edge: Floats) -> tuple[float, float, float]:
    """Area and centroid."""
    area = x = y = 0.0
    for k in range(len(edge)):
        cross = edge[k, 0] * edge[k - 1, 1] - edge[k - 1, 0] * edge[k, 1]
        area += cross
        x += cross * (edge[k, 0] + edge[k - 1, 0])
        y += cross * (edge[k, 1] + edge[k - 1, 1])
    return area / 2, x / (3 * area), y / (3 * area)


@compiled
def fit_round(edge: Floats, fit: Floats, free: int, tolerance: float) -> tuple[float, float]:
    """Fit the first `free` of `fit` = x, y, r, a, b in place, ignoring points far from it.

    The radius at angle t is r + a cos 2t + b sin 2t: a ball, seen off the axis or blurred. Returns
    the share of the points that lie on the fit, and the share of its rim that they cover.
    """
    terms, system = np.empty(5), np.empty((5, 6))
    hits = sectors = 0
    for widening in WIDENINGS:
        limit = tolerance * widening
        for i in range(5):
            for j in range(6):
                system[i, j] = 0.1 * (i == j)
        hits = sectors = 0
        for k in range(len(edge)):
            dx, dy = edge[k, 0] - fit[0], edge[k, 1] - fit[1]
            distance = np.sqrt(dx * dx + dy * dy)
            cos, sin = dx / distance, dy / distance
            terms[0], terms[1], terms[2] = cos, sin, 1.0
            terms[3], terms[4] = cos * cos - sin * sin, 2 * cos * sin
            miss = distance - fit[2] - fit[3] * terms[3] - fit[4] * terms[4]
            if not (abs(miss) < limit and cos * edge[k, 2] + sin * edge[k, 3] > 0.7):
                continue
            hits += 1
            if widening == 1:
                sectors |= 1 << int((np.arctan2(sin, cos) + np.pi) * 2.546)
            weight = (1 - (miss / limit) ** 2) ** 2
            for i in range(free):
                system[i, 5] += weight * terms[i] * miss
                for j in range(free):
                    system[i, j] += weight * terms[i] * terms[j]
        for i in range(free):
            for other in range(free):
                factor = system[other, i] / system[i, i] * (other != i)
                for j in range(6):
                    system[other, j] -= factor * system[i, j]
        for i in range(free):
            fit[i] += system[i, 5] / system[i, i]
    covered = 0
    for sector in range(16):
        covered += (sectors >> sector) & 1
    return hits / len(edge), covered / 16


@compiled
def likeliest_centre(edge: Floats, radius: float, x: float, y: float) -> tuple[float, float]:
    """The centre that most edge points vote for, with a liking for the expected one."""
    best, best_x, best_y = -np.inf, x, y
    for k in range(len(edge)):
        cx, cy = edge[k, 0] - radius * edge[k, 2], edge[k, 1] - radius * edge[k, 3]
        votes = 0.0
        for m in range(len(edge)):
            dx = edge[m, 0] - radius * edge[m, 2] - cx
            dy = edge[m, 1] - radius * edge[m, 3] - cy
            if edge[m, 2] != 0 or edge[m, 3] != 0:
                votes += max(1 - (dx * dx + dy * dy) / (0.3 * radius) ** 2, 0.0)
        votes /= 1 + ((cx - x) ** 2 + (cy - y) ** 2) / radius**2
        if votes > best:
            best, best_x, best_y = votes, cx, cy
    return best_x, best_y
