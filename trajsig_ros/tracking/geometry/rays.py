"""From pixels to rays and points. OpenCV has these too, but takes far longer for a single point.

A camera here is `Camera.packed`: fx, fy, cx, cy, 1 for a fisheye, 12 distortion coefficients in
OpenCV's order, the centre, and the rotation by rows.
"""

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.compiled import compiled

Vector = tuple[float, float, float]
FISHEYE, DISTORTION, CENTRE, ROTATION = 4, 5, 17, 20
LENS_STEPS = 100


@compiled
def normalised(camera: Floats, u: float, v: float) -> tuple[float, float]:
    """(x/z, y/z) of what a pixel sees, in the camera's own axes."""
    d = camera[DISTORTION:CENTRE]
    x, y = seen_x, seen_y = (u - camera[2]) / camera[0], (v - camera[3]) / camera[1]
    for _ in range(LENS_STEPS):
        r2, before_x, before_y = x * x + y * y, x, y
        if camera[FISHEYE]:
            # Here (x, y) is as long as the angle from the axis.
            radial = 1 + r2 * (d[0] + r2 * (d[1] + r2 * (d[2] + r2 * d[3])))
            x, y = seen_x / radial, seen_y / radial
        else:
            radial = 1 + r2 * (d[0] + r2 * (d[1] + r2 * d[4]))
            radial /= 1 + r2 * (d[5] + r2 * (d[6] + r2 * d[7]))
            shift_x = 2 * d[2] * x * y + d[3] * (r2 + 2 * x * x) + r2 * (d[8] + r2 * d[9])
            shift_y = 2 * d[3] * x * y + d[2] * (r2 + 2 * y * y) + r2 * (d[10] + r2 * d[11])
            x, y = (seen_x - shift_x) / radial, (seen_y - shift_y) / radial
        if abs(x - before_x) + abs(y - before_y) < 1e-9:
            break
    # A lens model folds back on itself far from where it was calibrated.
    if not (radial > 0 and abs(x - before_x) + abs(y - before_y) < 1e-3):
        return np.nan, np.nan
    angle = np.sqrt(x * x + y * y)
    if camera[FISHEYE] and angle > 0:
        stretch = np.tan(angle) / angle if angle < np.pi / 2 else np.nan
        return x * stretch, y * stretch
    return x, y


@compiled
def _ray(camera: Floats, x: float, y: float) -> Vector:
    r = camera[ROTATION:]
    return r[0] * x + r[1] * y + r[2], r[3] * x + r[4] * y + r[5], r[6] * x + r[7] * y + r[8]


@compiled
def directions(camera: Floats, pixels: Floats) -> Floats:
    """The unit vector along each pixel's ray."""
    found = np.empty((len(pixels), 3))
    for row in range(len(pixels)):
        x, y = normalised(camera, pixels[row, 0], pixels[row, 1])
        ray, length = _ray(camera, x, y), np.sqrt(x * x + y * y + 1)
        for axis in range(3):
            found[row, axis] = ray[axis] / length
    return found


@compiled
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def _squared_error(camera: Floats, point: Vector, x: float, y: float) -> float:
    c, r = camera[CENTRE:], camera[ROTATION:]
    ray = point[0] - c[0], point[1] - c[1], point[2] - c[2]
    ahead = _dot(ray, (r[2], r[5], r[8]))
    across = camera[0] * (_dot(ray, (r[0], r[3], r[6])) / ahead - x)
    down = camera[1] * (_dot(ray, (r[1], r[4], r[7])) / ahead - y)
    return across**2 + down**2


@compiled
def triangulate(left: Floats, right: Floats, pixels: tuple[float, ...]) -> tuple[Vector, float]:
    """The point at left u, v and right u, v, and its RMS reprojection error; NaN if it is behind.

    The point divides the rays' common normal so that both cameras see the same error.
    """
    x0, y0 = normalised(left, pixels[0], pixels[1])
    x1, y1 = normalised(right, pixels[2], pixels[3])
    a, b, p, q = _ray(left, x0, y0), _ray(right, x1, y1), left[CENTRE:], right[CENTRE:]
    between = q[0] - p[0], q[1] - p[1], q[2] - p[2]
    aa, ab, bb, ad, bd = _dot(a, a), _dot(a, b), _dot(b, b), _dot(a, between), _dot(b, between)
    spread = aa * bb - ab * ab
    s, t = (ad * bb - bd * ab) / spread, (ad * ab - bd * aa) / spread
    if not (spread > 1e-8 and s > 0 and t > 0):
        return (np.nan, np.nan, np.nan), np.nan
    point = (
        (p[0] * t + q[0] * s + s * t * (a[0] + b[0])) / (s + t),
        (p[1] * t + q[1] * s + s * t * (a[1] + b[1])) / (s + t),
        (p[2] * t + q[2] * s + s * t * (a[2] + b[2])) / (s + t),
    )
    squared = _squared_error(left, point, x0, y0) + _squared_error(right, point, x1, y1)
    return point, np.sqrt(squared / 2)


def warm_up() -> None:
    """Compile or load these functions."""
    triangulate(np.ones(ROTATION + 9), np.ones(ROTATION + 9), (0.0,) * 4)
    directions(np.ones(ROTATION + 9), np.ones((1, 2)))
