"""What to change, and how that is put into words."""

from dataclasses import dataclass
from typing import SupportsFloat

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.trajectory.directions import axis_vector
from trajsig_ros.trajectory.preprocessing import Preprocessing


@dataclass(frozen=True)
class Advice:
    """One fault. `start` and `end` are in the trial's time, and `amount` is in `unit`.

    `severity` is about 1 where a fault is just worth a remark. `point` names the channel at fault,
    or the point if there are several and it is one of them.
    """

    kind: str
    start: float
    end: float
    amount: float
    unit: str
    text: str
    severity: float
    point: str = ""

    def __post_init__(self) -> None:
        for name in ("start", "end", "amount", "severity"):
            object.__setattr__(self, name, float(getattr(self, name)))

    def overlaps(self, other: "Advice") -> bool:
        return self.start <= other.end and other.start <= self.end


def skipped(
    start: float, end: float, shares: Floats, metres: SupportsFloat, severity: SupportsFloat
) -> Advice:
    first, last = shares
    text = f"You skipped the part from {first:.0%} to {last:.0%} of the motion's time"
    if last - first < 0.03:
        text = f"{span_words(first, last)} you skipped a part of the path"
    elif first < 0.03 or last > 0.97:
        part = f"first {last:.0%}" if first < 0.03 else f"last {1 - first:.0%}"
        text = f"You skipped the {part} of the motion's time"
    return Advice("skipped", start, end, float(metres), "m", text, float(severity))


def span_words(first: float, last: float) -> str:
    """Where a fault lies, from shares of the reference's duration."""
    if first < 0.05 and last > 0.95:
        return "Throughout the motion"
    if round(100 * last) - round(100 * first) < 3:
        return f"At {(first + last) / 2:.0%} of the time"
    return f"From {first:.0%} to {last:.0%} of the time"


def length_words(metres: float) -> str:
    if metres < 0.0195:
        return f"{metres * 1000:.0f} mm"
    return f"{metres * 100:.0f} cm" if metres < 0.995 else f"{metres:.1f} m"


def offset_words(offset: Floats, preprocessing: Preprocessing) -> str:
    """Such as "6 cm too low and 4 cm too far left"; minor parts are left out. An axis whose
    meaning is not known is named."""
    words = {}
    if preprocessing.up_is_known:
        up = axis_vector(preprocessing.up)
        words = {tuple(up): "high", tuple(-up): "low"}
        if preprocessing.forward not in ("", "auto"):
            ahead = axis_vector(preprocessing.forward)
            left = np.cross(up, ahead)
            ways = {"forward": ahead, "back": -ahead, "left": left, "right": -left}
            words |= {tuple(way): f"far {word}" for word, way in ways.items()}
    parts = []
    for axis in np.argsort(-np.abs(offset))[:2]:
        if abs(offset[axis]) >= np.abs(offset).max() / 2:
            name = "+-"[int(offset[axis] < 0)] + "xyz"[axis]
            word = words.get(tuple(axis_vector(name)), f"far along {name}")
            parts.append(f"{length_words(abs(offset[axis]))} too {word}")
    return " and ".join(parts)
