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


@compiled
def take_patch(image: Pixels, left: int, top: int, right: int, bottom: int, step: int) -> Pixels:
    """image[top:bottom:step, left:right:step] as a new array, several times faster than NumPy."""
    rows, columns = (bottom - top + step - 1) // step, (right - left + step - 1) // step
    patch = np.empty((rows, columns, 3), np.uint8)
    for i in range(rows):
        row = image[top + i * step]
        for j in range(columns):
            x = np.uintp(left + j * step)
            patch[i, j, 0] = row[x, 0]
            patch[i, j, 1] = row[x, 1]
            patch[i, j, 2] = row[x, 2]
    return patch


@compiled
def back_project(
    hsv: Pixels,
    likelihood: Pixels,
    hue: float,
    reach: float,
    paler: int,
    darker: int,
    brighter: int,
) -> Pixels:
    """Each pixel's likelihood; zero beyond `reach` of `hue` or outside the other limits."""
    weights = np.zeros((hsv.shape[0], hsv.shape[1]), np.uint8)
    for i in range(hsv.shape[0]):
        for j in range(hsv.shape[1]):
            h, s, v = hsv[i, j, 0], hsv[i, j, 1], hsv[i, j, 2]
            if s >= paler and darker <= v <= brighter and np.int32(s) * v >= 255 * MIN_CHROMA:
                apart = abs(h - hue)
                if min(apart, 180 - apart) <= reach:
                    weights[i, j] = likelihood[h, s]
    return weights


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
        for i, j in ((row, column - 1), (row, column + 1), (row - 1, column), (row + 1, column)):
            if 0 <= i < rows and 0 <= j < columns and free[i, j]:
                free[i, j] = 0
                members[end, 0], members[end, 1] = i, j
                end += 1
    return end


@compiled
def region_at_mode(weights: Pixels, x: float, y: float, across: float, down: float) -> Pixels:
    """The mask of what mean shift settles on, from a window with these half sizes.

    That is the region that fills most of the window, and pieces of it that a finger has cut off.
    """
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
    for start, end, inside in regions:
        if inside == most > 0 or (8 * inside > most and 3 * inside > 2 * (end - start)):
            for k in range(start, end):
                mask[members[k, 0], members[k, 1]] = 1
    return mask


@compiled
def mean_colour(
    hsv: Pixels, weights: Pixels, mask: Pixels, near: float
) -> tuple[float, float, float, float, float]:
    """Hue, its deviation, saturation, value and likelihood (0 to 1) of a mask, `near` that hue."""
    count = mass = turn = turn_squared = saturation = value = 0.0
    for i in range(mask.shape[0]):
        for j in range(mask.shape[1]):
            if mask[i, j]:
                weight, apart = float(weights[i, j]), hsv[i, j, 0] - near
                apart += 180 * ((apart < -90) - (apart > 90))
                count += 1
                mass += weight
                turn += weight * apart
                turn_squared += weight * apart * apart
                saturation += weight * hsv[i, j, 1]
                value += weight * hsv[i, j, 2]
    spread = np.sqrt(max(turn_squared / mass - (turn / mass) ** 2, 0.0))
    return (near + turn / mass) % 180, spread, saturation / mass, value / mass, mass / count / 255


@compiled
def seeds(hsv: Pixels, weights: Pixels, least: int) -> Floats:
    """A row for each region of weights from `least`: merit, pixels, and x and y of its best one."""
    rows, columns = weights.shape
    free, members = weights.copy(), np.empty((weights.size, 2), np.int64)
    for i in range(rows):
        for j in range(columns):
            free[i, j] = weights[i, j] >= least
    found = np.empty((weights.size // 2 + 1, 4))
    count = 0
    for i in range(rows):
        for j in range(columns):
            if not free[i, j]:
                continue
            size, best = _flood(free, i, j, members, 0), -1.0
            for k in range(size):
                y, x = members[k, 0], members[k, 1]
                # A pixel among others of the colour is no speck of noise, and no mix at an edge.
                around = 64.0 + min(weights[max(y - 1, 0), x], weights[min(y + 1, rows - 1), x])
                around += min(weights[y, max(x - 1, 0)], weights[y, min(x + 1, columns - 1)])
                merit = around * weights[y, x] * hsv[y, x, 1] * hsv[y, x, 2]
                if merit > best:
                    best, found[count, 2], found[count, 3] = merit, x, y
            found[count, 0], found[count, 1] = best * min(size, 30), size
            count += 1
    return found[:count]
