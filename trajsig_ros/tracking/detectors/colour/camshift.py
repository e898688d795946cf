"""The pixel loops of CAMShift: back-projection, mean shift and connected regions.

They work on a small patch of the image, so their cost does not grow with the image.
"""

import numpy as np

from trajsig_ros.arrays import Floats, Ints
from trajsig_ros.compiled import compiled
from trajsig_ros.tracking.images import Pixels

# With less between the strongest and the weakest channel, hue is mostly noise.
MIN_CHROMA = 18
MEAN_SHIFT_STEPS = 10
COLOUR_SAMPLES = 200
EDGE_CHANGE = 60


@compiled
def _hsv(blue: float, green: float, red: float) -> tuple[float, float, float]:
    """On OpenCV's scales, of a colour that is not grey. Hue lies between -30 and 150."""
    value = max(blue, green, red)
    chroma = value - min(blue, green, red)
    if value == red:
        hue = 30 * (green - blue) / chroma
    elif value == green:
        hue = 60 + 30 * (blue - red) / chroma
    else:
        hue = 120 + 30 * (red - green) / chroma
    return hue, 255 * chroma / value, value


@compiled
def back_project(
    image: Pixels, area: tuple[int, ...], likelihood: Pixels, limits: tuple[float, ...]
) -> tuple[Pixels, Pixels]:
    """The patch image[top:bottom:step, left:right:step], and the likelihood of each of its pixels.

    `area` is left, top, right, bottom and step. The likelihood is zero outside the `limits`: a hue
    and how far from it, the least saturation, and the least and greatest value.
    """
    left, top, right, bottom, step = area
    middle, reach, palest, darkest, brightest = limits
    rows, columns = (bottom - top + step - 1) // step, (right - left + step - 1) // step
    patch, weights = np.empty((rows, columns, 3), np.uint8), np.zeros((rows, columns), np.uint8)
    least_saturation = int(palest)
    # Hue takes divisions, but the direction of a colour rules most pixels out without them.
    angle = np.radians(2 * middle)
    redness, greenness = int(256 * np.cos(angle)), int(256 * np.cos(angle - 2 * np.pi / 3))
    blueness = -redness - greenness
    aligned = int(215 * np.cos(np.radians(2 * reach + 4))) if reach < 40 else -512
    for i in range(rows):
        row = image[top + i * step]
        for j in range(columns):
            x = np.uintp(left + j * step)
            b, g, r = np.int64(row[x, 0]), np.int64(row[x, 1]), np.int64(row[x, 2])
            patch[i, j, 0], patch[i, j, 1], patch[i, j, 2] = b, g, r
            high = max(b, g, r)
            chroma = high - min(b, g, r)
            grey = (chroma < MIN_CHROMA) | (255 * chroma < least_saturation * high)
            if grey | (redness * r + greenness * g + blueness * b < aligned * chroma):
                continue
            hue, saturation, value = _hsv(float(b), float(g), float(r))
            apart = abs(hue - middle)
            if min(apart, abs(180 - apart)) <= reach and darkest <= value <= brightest:
                weights[i, j] = likelihood[int(hue + 180.5) % 180, int(saturation + 0.5)]
    return patch, weights


@compiled
def _mean_shift(
    weights: Pixels, x: float, y: float, across: float, down: float
) -> tuple[float, float]:
    """Climb to the nearest mode. An empty window grows until it meets something."""
    rows, columns = weights.shape
    for _ in range(MEAN_SHIFT_STEPS):
        mass = sum_x = sum_y = np.int64(0)
        for i in range(max(int(y - down), 0), min(int(y + down) + 2, rows)):
            for j in range(max(int(x - across), 0), min(int(x + across) + 2, columns)):
                weight = np.int64(weights[i, np.uintp(j)])
                mass += weight
                sum_x += weight * j
                sum_y += weight * i
        if mass == 0:
            across, down = 1.5 * across + 1, 1.5 * down + 1
            continue
        shift = abs(sum_x / mass - x) + abs(sum_y / mass - y)
        x, y = float(sum_x / mass), float(sum_y / mass)
        if shift < 1:
            break
    return x, y


@compiled
def _flood(free: Pixels, row: int, column: int, members: Ints, start: int) -> int:
    """Move the region at a pixel from `free` to members[start:]; returns where it ends there."""
    rows, columns = free.shape
    members[start, 0], members[start, 1] = row, column
    free[row, column] = 0
    end = start + 1
    while start < end:
        row, column = members[start, 0], members[start, 1]
        start += 1
        for side in range(4):
            i, j = row + (side == 2) - (side == 3), column + (side == 0) - (side == 1)
            if 0 <= i < rows and 0 <= j < columns and free[np.uintp(i), np.uintp(j)]:
                free[np.uintp(i), np.uintp(j)] = 0
                members[end, 0], members[end, 1] = i, j
                end += 1
    return end


@compiled
def region_at_mode(
    weights: Pixels, x: float, y: float, across: float, down: float
) -> tuple[Pixels, Ints, tuple[int, int, int, int]]:
    """The mask, pixels and box of what mean shift settles on, from a window with these half sizes.

    That is the region that fills most of the window, and pieces of it that a finger has cut off.
    """
    across, down = max(across, 1.5), max(down, 1.5)
    x, y = _mean_shift(weights, x, y, across, down)
    rows, columns = weights.shape
    free, members = weights.copy(), np.empty((weights.size, 2), np.int64)
    regions = [(0, 0, 0)]
    end = most = 0
    for i in range(max(int(y - down), 0), min(int(y + down) + 2, rows)):
        for j in range(max(int(x - across), 0), min(int(x + across) + 2, columns)):
            if free[i, j]:
                start, end = end, _flood(free, i, j, members, end)
                inside = 0
                for k in range(start, end):
                    inside += abs(members[k, 0] - y) <= down and abs(members[k, 1] - x) <= across
                regions.append((start, end, inside))
                most = max(most, inside)
    mask = np.zeros((rows, columns), np.uint8)
    count, left, top, right, bottom = 0, columns, rows, 0, 0
    for start, end, inside in regions:
        if inside == most > 0 or (8 * inside > most and 3 * inside > 2 * (end - start)):
            for k in range(start, end):
                i, j = members[count, 0], members[count, 1] = members[k, 0], members[k, 1]
                mask[i, j] = 1
                left, top, right, bottom = min(left, j), min(top, i), max(right, j), max(bottom, i)
                count += 1
    return mask, members[:count], (left, top, right + 1, bottom + 1)


@compiled
def mean_colour(
    patch: Pixels, weights: Pixels, members: Ints, near: float
) -> tuple[float, float, float, float, float]:
    """Hue, its deviation, saturation, value and likelihood (0 to 1) of pixels `near` that hue."""
    count = mass = turn = turn_squared = saturation = value = 0.0
    for k in range(0, len(members), 1 + len(members) // COLOUR_SAMPLES):
        i, j = members[k, 0], members[k, 1]
        h, s, v = _hsv(float(patch[i, j, 0]), float(patch[i, j, 1]), float(patch[i, j, 2]))
        weight, apart = float(weights[i, j]), h - near
        apart += 180 * ((apart < -90) - (apart > 90))
        count += 1
        mass += weight
        turn += weight * apart
        turn_squared += weight * apart * apart
        saturation += weight * s
        value += weight * v
    spread = np.sqrt(max(turn_squared / mass - (turn / mass) ** 2, 0.0))
    return (near + turn / mass) % 180, spread, saturation / mass, value / mass, mass / count / 255


@compiled
def _change(patch: Pixels, i: int, j: int, y: int, x: int) -> float:
    total = 0.0
    for c in range(3):
        total += abs(float(patch[i, j, c]) - patch[y, x, c])
    return total


@compiled
def seeds(patch: Pixels, weights: Pixels, least: int) -> Floats:
    """A row for each region of weights from `least`, about its best pixel.

    The columns are merit, the region's size, x, y, hue, saturation, value and likelihood.
    """
    rows, columns = weights.shape
    free, members = weights.copy(), np.empty((weights.size, 2), np.int64)
    for i in range(rows):
        for j in range(columns):
            if weights[i, j] < least:
                free[i, j] = 0
                continue
            # An edge parts a marker from a thing behind it that has nearly its colour.
            for y, x in ((i + 1, j), (i, j + 1)):
                if y < rows and x < columns and weights[y, x] >= least:
                    free[i, j] *= _change(patch, i, j, y, x) < EDGE_CHANGE
    found = np.empty((weights.size // 2 + 1, 8))
    count = 0
    for i in range(rows):
        for j in range(columns):
            if not free[i, j]:
                continue
            size, best, row = _flood(free, i, j, members, 0), -1.0, found[count]
            sharpest = 0.0
            for k in range(size):
                y, x = members[k, 0], members[k, 1]
                sharpest = max(sharpest, _change(patch, y, x, y, max(x - 1, 0)))
                h, s, v = _hsv(float(patch[y, x, 0]), float(patch[y, x, 1]), float(patch[y, x, 2]))
                # A pixel among others of the colour is no speck of noise, and no mix at an edge.
                around = 64.0 + min(weights[max(y - 1, 0), x], weights[min(y + 1, rows - 1), x])
                around += min(weights[y, max(x - 1, 0)], weights[y, min(x + 1, columns - 1)])
                if around * weights[y, x] * s * v > best:
                    best = around * weights[y, x] * s * v
                    row[2], row[3], row[4], row[5], row[6] = x, y, h % 180, s, v
                    row[7] = weights[y, x] / 255
            row[0], row[1] = best * min(size, 30) * min(sharpest, 2.0 * EDGE_CHANGE) ** 2, size
            count += 1
    return found[:count]
