"""A marker's depth, from an image with holes and with background along the marker's edge."""

import math

import numpy as np

from trajsig_ros.tracking.blobs import Blob
from trajsig_ros.tracking.images import Pixels

MAX_SAMPLES = 600
MIN_SAMPLES = 3
# If less of the marker has a depth, what there is mostly belongs to the things around it.
MIN_VALID_SHARE = 0.1


def depth_of(blob: Blob, depth: Pixels, scale: float, focal_length: float) -> float:
    """Metres along the optical axis, or NaN. `scale` is depth pixels per colour pixel."""
    thin = max(int(math.sqrt(blob.area / blob.step**2 / MAX_SAMPLES)), 1)
    rows, columns = np.nonzero(blob.mask[::thin, ::thin])
    x, y = blob.corner[0] + thin * blob.step * columns, blob.corner[1] + thin * blob.step * rows
    if blob.shape:
        inner = (x - blob.x) ** 2 + (y - blob.y) ** 2 < (0.9 * blob.radius) ** 2
        x, y = x[inner], y[inner]
    if scale != 1:
        x, y = (x * scale).astype(int), np.minimum(y * scale, len(depth) - 1).astype(int)
    values = depth[y, x] * (0.001 if depth.dtype.kind in "iu" else 1.0)
    values = np.sort(values[(values > 0) & (values < 65.535)])
    if len(values) < max(MIN_SAMPLES, MIN_VALID_SHARE * len(x)):
        return math.nan
    # A marker is about as deep as it is wide. The mean of such values is steadier than the median.
    median = float(values[len(values) // 2])
    reach = median * (1.5 * blob.radius / focal_length + 0.01)
    near, far = np.searchsorted(values, (median - reach, median + reach)).tolist()
    return float(values[near:far].sum(dtype=np.float64)) / (far - near)
