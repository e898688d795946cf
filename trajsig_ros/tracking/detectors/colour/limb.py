"""The hand at the end of a bare arm, which is all one region of skin colour."""

import math

import numpy as np

from trajsig_ros.tracking.detectors.colour.blobs import Blob

# A hand's length, in mean widths of the arm.
HAND_LENGTH = 2.2
MAX_SAMPLES = 2000


def hand_of(arm: Blob, before: Blob | None, size: tuple[int, int]) -> Blob:
    """The last stretch of `arm`, in an image of this height and width.

    The hand's end is not one that the image's border cuts off. Failing that, it is the one where
    the hand was `before`, or the one that tapers more.
    """
    thin = max(int(math.sqrt(arm.area / arm.step**2 / MAX_SAMPLES)), 1)
    mask, step = arm.mask[::thin, ::thin], arm.step * thin
    rows, columns = np.nonzero(mask)
    if len(rows) < 20:
        return arm
    x, y = arm.corner[0] + step * columns, arm.corner[1] + step * rows
    (xx, xy), (_, yy) = np.cov(x, y).tolist()
    angle = math.atan2(2 * xy, xx - yy) / 2
    along = x * math.cos(angle) + y * math.sin(angle)
    length = float(np.ptp(along)) + step
    width = len(x) * step**2 / length
    if length <= HAND_LENGTH * width:
        return arm
    at_border = (np.minimum(x, size[1] - 1 - x) < step) | (np.minimum(y, size[0] - 1 - y) < step)

    def unlikeliness(from_tip: np.ndarray) -> tuple[bool, float]:
        end = from_tip < HAND_LENGTH * width
        cut = bool(at_border[end].sum() * step > width / 2)
        if before:
            return cut, math.hypot(x[end].mean() - before.x, y[end].mean() - before.y)
        return cut, float((from_tip < width).sum())

    hand = min(along - along.min(), along.max() - along, key=unlikeliness) < HAND_LENGTH * width
    kept = np.zeros(mask.shape, np.uint8)
    kept[rows[hand], columns[hand]] = 1
    x, y = x[hand], y[hand]
    box = float(x.min()), float(y.min()), float(x.max()), float(y.max())
    return arm._replace(
        x=float(x.mean()), y=float(y.mean()), area=len(x) * step**2, box=box, mask=kept, step=step
    )
