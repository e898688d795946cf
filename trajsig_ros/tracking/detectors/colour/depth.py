"""A marker's depth, from an image with holes and with background along the marker's edge."""

import math

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.compiled import compiled
from trajsig_ros.tracking.detectors.colour.blobs import Blob
from trajsig_ros.tracking.images import Pixels

MAX_SAMPLES = 400
MIN_SAMPLES = 3
# If less of the marker has a depth, what there is mostly belongs to the things around it.
MIN_VALID_SHARE = 0.1
# Metres; also the saturated value of 16-bit millimetres.
MAX_DEPTH = 65.535


def depth_of(blob: Blob, depth: Pixels, scale: float, focal_length: float) -> float:
    """Metres along the optical axis, or NaN. `scale` is depth pixels per colour pixel."""
    (left, top), (rows, columns), step = blob.corner, blob.mask.shape, blob.step
    if scale == 1:
        under = depth[top::step, left::step][:rows, :columns]
    else:
        y, x = (scale * (top + step * np.arange(rows)), scale * (left + step * np.arange(columns)))
        under = depth.take(y.astype(int), 0, mode="clip").take(x.astype(int), 1, mode="clip")
    disc = (blob.x - left) / step, (blob.y - top) / step, 0.9 * blob.radius / step
    thin = max(int(math.sqrt(blob.area / step**2 / MAX_SAMPLES)), 1)
    unit = 0.001 if depth.dtype.kind in "iu" else 1.0
    values = _valid(under.astype(np.float32), unit, blob.mask, thin, disc, bool(blob.shape))
    if not len(values):
        return math.nan
    values.sort()
    return _mean_near_median(values, 1.5 * blob.radius / focal_length + 0.01)


@compiled
def _valid(
    depth: Floats, unit: float, mask: Pixels, thin: int, disc: tuple[float, ...], is_round: bool
) -> Floats:
    """The depths on the mask, and within the disc x, y, radius if it is round; or none."""
    values = np.empty(mask.size, np.float32)
    tried = count = 0
    for i in range(0, mask.shape[0], thin):
        for j in range(0, mask.shape[1], thin):
            if mask[i, j] and not (
                is_round and (j - disc[0]) ** 2 + (i - disc[1]) ** 2 > disc[2] ** 2
            ):
                tried += 1
                values[count] = depth[i, j] * unit
                count += 0 < values[count] < MAX_DEPTH - 1e-3
    return values[: count if count >= max(MIN_SAMPLES, MIN_VALID_SHARE * tried) else 0]


@compiled
def _mean_near_median(ordered: Floats, reach: float) -> float:
    """A marker is about as deep as it is wide. This mean is steadier than the median."""
    median = ordered[len(ordered) // 2]
    total = count = 0.0
    for value in ordered:
        if abs(value - median) <= reach * median:
            total += value
            count += 1
    return total / count
