"""Rigid poses, one at a time."""

import math

# x, y, z and the quaternion's x, y, z, w. Plain floats: NumPy is slower on so few numbers.
Pose = tuple[float, ...]
IDENTITY = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)


def normalised(q: Pose) -> Pose:
    """A rotation that was left all zero is taken as none."""
    norm = math.hypot(*q)
    return tuple(value / norm for value in q) if norm else IDENTITY[3:]


def product(p: Pose, q: Pose) -> Pose:
    (a, b, c, d), (x, y, z, w) = p, q
    return (
        d * x + a * w + b * z - c * y,
        d * y + b * w + c * x - a * z,
        d * z + c * w + a * y - b * x,
        d * w - a * x - b * y - c * z,
    )


def compose(outer: Pose, inner: Pose) -> Pose:
    x, y, z, a, b, c, d = outer
    u, v, w, _ = product(product(outer[3:], (*inner[:3], 0.0)), (-a, -b, -c, d))
    return (x + u, y + v, z + w, *product(outer[3:], inner[3:]))


def inverse(pose: Pose) -> Pose:
    x, y, z, a, b, c, d = pose
    return compose((0.0, 0.0, 0.0, -a, -b, -c, d), (-x, -y, -z, 0.0, 0.0, 0.0, 1.0))


def interpolated(first: Pose, second: Pose, share: float) -> Pose:
    """Linear in position and spherical in rotation, the short way round."""
    cosine = sum(p * q for p, q in zip(first[3:], second[3:], strict=True))
    angle = math.acos(min(abs(cosine), 1.0)) or 1e-9
    early = math.sin((1 - share) * angle) / math.sin(angle)
    late = math.copysign(math.sin(share * angle) / math.sin(angle), cosine)
    return (
        *(p + share * (q - p) for p, q in zip(first[:3], second[:3], strict=True)),
        *(early * p + late * q for p, q in zip(first[3:], second[3:], strict=True)),
    )
