"""The signature from derivatives (Wu and Li 2009, eqs. 2-5).

The derivatives are those of a polynomial fitted around each sample. Its window widens for as long
as it fits to within the noise, so dense or noisy samples are averaged and clean ones are not.
"""

import math

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.compiled import vectorised

# The polynomial is of degree 6. Where that drowns in noise, a cubic or a parabola may still tell.
TERMS, FEWER_TERMS = 7, (4, 3)
# Samples on each side in the narrowest and the widest window. A wide one is thinned to MOST_FITTED.
LEAST_REACH, MOST_REACH = 4, 4096
MOST_FITTED = 257
# A window fits while its residual is under this many times the noise.
FIT_TOLERANCE = 1.3
# Speed or bending under this many standard errors is noise.
SIGNIFICANCE = 5.0
# A running estimate of the noise is the median over this many windows, half overlapping.
NOISE_WINDOWS = 9
HISTORY_ROWS = NOISE_WINDOWS * LEAST_REACH
_PROBES = 1000


def fit_locally(
    parameter: Floats,
    xyz: Floats,
    noise: float | None = None,
    horizon: float = math.inf,
    rows: slice = slice(None),
) -> Floats:
    """(rows, 5): κ, κ_s, τ, τ_s and the speed along a rising `parameter`, such as time.

    The signature is zero where the curve is straight, and the speed too where it is stationary.
    `noise` is a coordinate's standard deviation, by default estimated from each row's past. Only
    the narrowest window may reach further than `horizon` from its sample.
    """
    start, stop, _ = rows.indices(len(xyz))
    known = -1.0 if noise is None else noise
    return _fit_rows(parameter, np.ascontiguousarray(xyz), known, min(horizon, 1e300), start, stop)


def residuals(parameter: Floats, xyz: Floats) -> Floats:
    """What the narrowest fits leave, in windows all along the curve: estimates of the noise."""
    return _residuals(parameter, np.ascontiguousarray(xyz))


@vectorised
def _residuals(parameter: Floats, xyz: Floats) -> Floats:
    count = 2 * LEAST_REACH + 1
    starts = range(0, len(xyz) - count + 1, max(1, min(count, len(xyz) // _PROBES)))
    result, work, fit = np.empty(len(starts)), np.empty((6, count)), np.empty((4, TERMS))
    for index, start in enumerate(starts):
        result[index] = _fit(parameter, xyz, start + LEAST_REACH, LEAST_REACH, TERMS, work, fit)
    return result


@vectorised
def _fit_rows(
    parameter: Floats, xyz: Floats, noise: float, horizon: float, start: int, stop: int
) -> Floats:
    result, recent = np.zeros((stop - start, 5)), np.empty(NOISE_WINDOWS)
    work, fit, wider = np.empty((6, MOST_FITTED)), np.empty((4, TERMS)), np.empty((4, TERMS))
    for row in range(start, stop):
        reach = reached = LEAST_REACH
        for k in range(NOISE_WINDOWS if noise < 0 else 0):
            residual = _fit(parameter, xyz, max(row - k * reach, 0), reach, TERMS, work, fit)
            while k > 0 and recent[k - 1] > residual:
                recent[k] = recent[k - 1]
                k -= 1
            recent[k] = residual
        # Rounding is noise too.
        size = abs(xyz[row, 0]) + abs(xyz[row, 1]) + abs(xyz[row, 2])
        least = max(recent[NOISE_WINDOWS // 2] if noise < 0 else noise, 1e-14 * (1 + size))
        _fit(parameter, xyz, row, reach, TERMS, work, fit)
        while reach < MOST_REACH and 2 * reach + 1 < len(xyz):
            reach += reach // 2
            first, last = _window(row, reach, len(xyz))
            span = max(parameter[last] - parameter[row], parameter[row] - parameter[first])
            if span > horizon:
                break
            # The residual of a few samples scatters, so they get more room.
            limit = least * (FIT_TOLERANCE + 4 / reach)
            if _fit(parameter, xyz, row, reach, TERMS, work, wider) > limit:
                break
            fit, wider, reached = wider, fit, reach
        _invariants(fit, SIGNIFICANCE * least, result[row - start])
        for terms in FEWER_TERMS:
            if result[row - start, 0] == 0:
                residual = _fit(parameter, xyz, row, reached, terms, work, fit)
                _invariants(fit, SIGNIFICANCE * max(least, residual), result[row - start])
        first, last = _window(row, reached, len(xyz))
        result[row - start, 4] /= max(parameter[last] - parameter[first], 1e-300) / 2
    return result


@vectorised
def _window(row: int, reach: int, count: int) -> tuple[int, int]:
    """The first and last sample. At the ends of the curve the window moves inwards."""
    first = max(min(row - reach, count - 1 - 2 * reach), 0)
    return first, min(first + 2 * reach, count - 1)


@vectorised
def _fit(
    parameter: Floats, xyz: Floats, row: int, reach: int, terms: int, work: Floats, fit: Floats
) -> float:
    """Least squares by orthogonal polynomials (Forsythe 1957). Returns the residual's deviation.

    `fit` receives each axis's Taylor coefficients about `row`, in half windows, and their
    variances at unit noise.
    """
    first, last = _window(row, reach, len(xyz))
    stride = (last - first) // MOST_FITTED + 1
    count = (last - first) // stride + 1
    span = max(parameter[last] - parameter[first], 1e-300) / 2
    at, older, newer = work[3], work[4], work[5]
    for k in range(count):
        at[k] = (parameter[first + k * stride] - parameter[row]) / span
        older[k], newer[k] = 0.0, 1.0
        for axis in range(3):
            work[axis, k] = xyz[first + k * stride, axis] - xyz[row, axis]
    fit[:] = 0.0
    # The coefficients of the two latest polynomials, the constant at index 1.
    powers = np.zeros((2, TERMS + 1))
    powers[0, 1] = previous_norm = 1.0
    for degree in range(min(terms, count)):
        norm = centre = 0.0
        for k in range(count):
            norm += newer[k] * newer[k]
            centre += newer[k] * newer[k] * at[k]
        if norm < 1e-20:
            break
        current, following = powers[degree % 2], powers[1 - degree % 2]
        for axis in range(3):
            rest, weight = work[axis], 0.0
            for k in range(count):
                weight += rest[k] * newer[k]
            weight /= norm
            for k in range(count):
                rest[k] -= weight * newer[k]
            for term in range(TERMS):
                fit[axis, term] += weight * current[term + 1]
        centre, ratio, previous_norm = centre / norm, norm / previous_norm, norm
        for term in range(1, TERMS + 1):
            fit[3, term - 1] += current[term] ** 2 / norm
            following[term] = current[term - 1] - centre * current[term] - ratio * following[term]
        for k in range(count):
            older[k] = (at[k] - centre) * newer[k] - ratio * older[k]
        older, newer = newer, older
    total = 0.0
    for axis in range(3):
        for k in range(count):
            total += work[axis, k] ** 2
    return math.sqrt(total / (3 * max(count - terms, 1)))


@vectorised
def _invariants(fit: Floats, noise: float, signature: Floats) -> None:
    """Eqs. 2-5, with the derivatives of κ and τ written out, where they stand out of the noise."""
    speed = acceleration = along = bend = bend_rate = twist = twist_rate = 0.0
    for axis in range(3):
        y, z = fit[(axis + 1) % 3], fit[(axis + 2) % 3]
        binormal = 2 * (y[1] * z[2] - z[1] * y[2])
        speed += fit[axis, 1] ** 2
        acceleration += 4 * fit[axis, 2] ** 2
        along += 2 * fit[axis, 1] * fit[axis, 2]
        bend += binormal**2
        bend_rate += 6 * binormal * (y[1] * z[3] - z[1] * y[3])
        twist += 6 * binormal * fit[axis, 3]
        twist_rate += 24 * binormal * fit[axis, 4]
    speed, bend = math.sqrt(speed), math.sqrt(bend)
    if speed <= noise * math.sqrt(fit[3, 1]):
        return
    if signature[4] == 0:
        signature[4] = speed
    if bend > noise * math.sqrt(4 * speed**2 * fit[3, 2] + acceleration * fit[3, 1]):
        kappa, tau = bend / speed**3, twist / bend**2
        signature[0] = kappa
        signature[1] = kappa * (bend_rate / bend**2 - 3 * along / speed**2) / speed
        signature[2] = tau
        signature[3] = (twist_rate - 2 * tau * bend_rate) / bend**2 / speed
