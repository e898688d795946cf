"""What to change, and how that is put into words."""

from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Floats

# The words for +forward, +left and +up, then for their opposites.
_WORDS = (
    ("too far forward", "too far left", "too high"),
    ("too far back", "too far right", "too low"),
)
# The forward axis that goes with each vertical one: robots (REP 103), optical frames, and Kinect
# skeletons, whose z points from the sensor to the person who faces it.
_FORWARD = {"+z": "+x", "-z": "+x", "-y": "+z", "+y": "-z", "+x": "+z", "-x": "+z"}


@dataclass(frozen=True)
class Advice:
    """One fault. `start` and `end` are in the trial's time, and `amount` is in `unit`.

    `severity` is about 1 where a fault is just worth a remark. `point` names the one at fault, if
    there are several and it is one of them.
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


def skipped(start: float, end: float, shares: Floats, metres: float, severity: float) -> Advice:
    first, last = shares
    text = f"You skipped the part from {first:.0%} to {last:.0%} of the motion"
    if last - first < 0.03:
        text = f"{span_words(first, last)} you skipped {length_words(metres)} of the path"
    elif first < 0.03 or last > 0.97:
        part = f"first {last:.0%}" if first < 0.03 else f"last {1 - first:.0%}"
        text = f"You skipped the {part} of the motion"
    return Advice("skipped", start, end, metres, "m", text, severity)


def paused(start: float, end: float, share: float, seconds: float, severity: float) -> Advice:
    text = f"{span_words(share, share)} you paused for {seconds:.1f} s"
    return Advice("pause", start, end, seconds, "s", text, severity)


def span_words(first: float, last: float) -> str:
    """Where a fault lies, from shares of the motion."""
    if first < 0.05 and last > 0.95:
        return "Throughout the motion"
    if round(100 * last) - round(100 * first) < 3:
        return f"At {(first + last) / 2:.0%} of the motion"
    return f"From {first:.0%} to {last:.0%} of the motion"


def length_words(metres: float) -> str:
    if metres < 0.0195:
        return f"{metres * 1000:.0f} mm"
    return f"{metres * 100:.0f} cm" if metres < 0.995 else f"{metres:.1f} m"


def offset_words(offset: Floats, up: str) -> str:
    """Such as "6 cm too low and 4 cm too far left"; minor parts are left out."""
    forward, vertical = _unit(_FORWARD[up]), _unit(up)
    parts = np.array([forward, np.cross(vertical, forward), vertical]) @ offset
    main = [
        axis for axis in np.argsort(-np.abs(parts)) if abs(parts[axis]) >= np.abs(parts).max() / 2
    ]
    return " and ".join(
        f"{length_words(abs(parts[axis]))} {_WORDS[int(parts[axis] < 0)][axis]}"
        for axis in main[:2]
    )


def _unit(axis: str) -> Floats:
    return np.asarray(np.eye(3)["xyz".index(axis[1])] * (1 if axis[0] == "+" else -1))
