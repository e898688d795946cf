"""The witnesses of a candidate, which make different mistakes, and their joint verdict."""

import math
from dataclasses import replace

from trajsig_ros.recognition.spotting.chains import PhaseChain
from trajsig_ros.recognition.spotting.frames import STEP, FrameFeatures
from trajsig_ros.trajectory.rest import without_rest
from trajsig_ros.trajectory.types import Trajectory

# The log-odds of a good repetition of an example, and what each witness's doubt takes off. They
# are rounded from logistic regressions. A classifier that has learnt from streams knows more.
_VETOES = {"none": 20.0, "joined": 10.0}
WEIGHTS = 1.8, {"weak": 4.0, "unlike": 3.0, "far": 4.0, "slow": 8.0, **_VETOES}
STREAM_WEIGHTS = 2.7, {"weak": 2.0, "unlike": 7.0, "far": 1.0, "slow": 0.0, **_VETOES}
# The classifier's likeness of a good repetition.
LIKE = 0.58
# An idle limb may go along with a gesture by this share of its size.
FREE_JOINING = 0.4
# From the lowest sensitivity to the highest, the log-odds that an event needs fall by this much.
SENSITIVITY_RANGE = 8.0
# A candidate waits this long (s) for a better one.
SETTLE = 0.25
CONTEXT = 0.3


def weigh(
    model: tuple[float, dict[str, float]],
    score: float,
    likeness: float,
    far: float = 1.0,
    none: float = 0.0,
    pace: float = 1.0,
    joining: float = 0.0,
) -> tuple[float, str]:
    """The log-odds of a gesture, and the witness that doubts it most.

    `score` is its path's and `likeness` the classifier's. Its distance from the examples is `far`
    times the expected one, and `none` times its distance from a look-alike taught as none.
    Its speed or size is `pace` times the least that is usual, and idle limbs are `joining` in.
    """
    typical, weights = model
    terms = {
        "weak": score - 1,
        "unlike": likeness - LIKE,
        "far": -math.log(far),
        "slow": math.log(min(pace, 1.0) + 1e-9),
        "none": min(0.9 - none, 0.0),
        "joined": min(FREE_JOINING - joining, 0.0),
    }
    doubts = {name: weights[name] * term for name, term in terms.items()}
    return typical + sum(doubts.values()), min(doubts, key=doubts.__getitem__)


def needed_log_odds(sensitivity: float) -> float:
    return SENSITIVITY_RANGE * (0.5 - sensitivity)


def probability(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


def around(stream: Trajectory, start: float, end: float) -> Trajectory:
    """The samples in a span, and one more on either side."""
    # Frames often fall on samples, and rounding must not decide which of them are in.
    first, last = stream.times.searchsorted((start + 1e-4, end - 1e-4))
    return stream.take(slice(max(first - 1, 0), last + 1))


def cut_out(
    stream: Trajectory,
    span: tuple[float, float],
    chain: PhaseChain,
    features: FrameFeatures,
    in_context: bool = False,
) -> Trajectory:
    """A path's motion without idle limbs, and either without rest or with what surrounds it."""
    before, after = (CONTEXT, SETTLE) if in_context else (STEP, STEP)
    motion = around(stream, span[0] - before, span[1] + after)
    motion = replace(motion, positions=chain.calmed(motion.positions, features))
    return motion if in_context else without_rest(motion)
