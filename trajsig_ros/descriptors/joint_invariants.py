"""The signature from the distances between neighbouring points (Wu and Li 2009, eqs. 6-10).

Three points give the curvature, and four the torsion, at their mean arc length, which with uneven
spacing is not at a sample. Taking slopes between those places makes all four values converge at
any spacing. At even spacing it agrees with the paper's formulas to second order.
"""

import math

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.compiled import compiled


@compiled
def joint_invariants(xyz: Floats, noise: float = 0.0, least_curvature: float = 0.0) -> Floats:
    """(samples, 4): κ, κ_s, τ, τ_s along a curve without stationary points.

    The values fade to zero where steps are shorter than `noise`, and the torsion also where the
    curvature is under `least_curvature`.
    """
    count = len(xyz)
    signature = np.zeros((count, 4))
    if count < 3:
        return signature
    noise = max(noise, 1e-12)
    arc = np.zeros(count)
    for i in range(1, count):
        arc[i] = arc[i - 1] + _distance(xyz, i - 1, i, noise)
    kappa, kappa_at = np.empty(count - 2), np.empty(count - 2)
    tau, tau_at = np.empty(count - 3), np.empty(count - 3)
    volume = sides = 0.0
    for i in range(count - 2):
        area = next_volume = 0.0
        for axis in range(3):
            y, z = (axis + 1) % 3, (axis + 2) % 3
            normal = (xyz[i + 1, y] - xyz[i, y]) * (xyz[i + 2, z] - xyz[i + 1, z])
            normal -= (xyz[i + 1, z] - xyz[i, z]) * (xyz[i + 2, y] - xyz[i + 1, y])
            area += normal**2
            next_volume += normal * (xyz[min(i + 3, count - 1), axis] - xyz[i + 2, axis])
        last_step, chord = arc[i + 2] - arc[i + 1], _distance(xyz, i, i + 2, 2 * noise)
        triangle = (arc[i + 1] - arc[i]) * last_step * chord
        # Eq. 6, with the area from the cross product.
        kappa[i], kappa_at[i] = (
            2 * math.sqrt(area) / triangle,
            (arc[i] + arc[i + 1] + arc[i + 2]) / 3,
        )
        if i > 0:
            # Eq. 7 with H from eq. 8 is 12 volume / (κ² times the tetrahedron's six sides).
            sides *= last_step * chord * _distance(xyz, i - 1, i + 2, 3 * noise)
            tau_at[i - 1] = (3 * kappa_at[i] + arc[i - 1]) / 4
            share = (tau_at[i - 1] - kappa_at[i - 1]) / (kappa_at[i] - kappa_at[i - 1])
            between = kappa[i - 1] + share * (kappa[i] - kappa[i - 1])
            floor = least_curvature + noise / last_step**2 * 1e-3
            tau[i - 1] = 12 * volume / (sides * (between**2 + floor**2))
        volume, sides = next_volume, triangle
    _at_samples(kappa, kappa_at, arc, signature, 0)
    if count > 4:
        # The mean of the tetrahedra before and after a point.
        for i in range(count - 4):
            tau[i], tau_at[i] = (tau[i] + tau[i + 1]) / 2, (tau_at[i] + tau_at[i + 1]) / 2
        _at_samples(tau[:-1], tau_at[:-1], arc, signature, 2)
    return signature


@compiled
def _distance(xyz: Floats, i: int, j: int, noise: float) -> float:
    total = noise**2
    for axis in range(3):
        total += (xyz[i, axis] - xyz[j, axis]) ** 2
    return math.sqrt(total)


@compiled
def _at_samples(values: Floats, places: Floats, arc: Floats, out: Floats, column: int) -> None:
    """Write the value and its slope (eqs. 9, 10) at each sample, held at the ends."""
    margin = (len(arc) - len(values)) // 2
    for i in range(len(arc)):
        k = min(max(i - margin, 0), len(values) - 1)
        before, after = max(k - 1, 0), min(k + 1, len(values) - 1)
        rise, run = values[after] - values[before], places[after] - places[before]
        slope = rise / run if run > 0 else 0.0
        value = values[k] + slope * (arc[k + margin] - places[k])
        out[i, column], out[i, column + 1] = max(value, 0.0) if column == 0 else value, slope
