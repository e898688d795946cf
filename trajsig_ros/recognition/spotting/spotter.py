"""What a spotter is, and what it gives."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from trajsig_ros.errors import TrajsigError
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.types import Trajectory

if TYPE_CHECKING:
    from trajsig_ros.recognition.model import GestureModel

REASONS = {
    "weak": "parts of the gesture were missing or out of order",
    "far": "it is far from the examples",
    "unlike": "the classifier takes it for something else",
    "none": "it is like a motion that was taught as none",
    "slow": "it is much slower or smaller than the examples",
    "joined": "a limb that the gesture does not use moved along with it",
    "unfinished": "it may be the start of a longer gesture",
    "late": "it could not be decided within max_delay",
    "disabled": "the label is disabled",
    "unarmed": "it did not begin soon after the wake gesture",
}


@dataclass(frozen=True)
class RecognizerSettings(Settings):
    sensitivity: float = setting(
        0.5, "Higher misses fewer gestures; lower gives fewer false alarms.", low=0.0, high=1.0
    )
    max_delay: float = setting(
        0.8,
        "A gesture that cannot be decided within this time (s) of its end is dropped.",
        low=0.6,
        high=10.0,
    )
    disabled: tuple[str, ...] = setting((), "Labels that give no events.")

    def check_gap(self, max_gap: float) -> None:
        if max_gap > self.max_delay:
            raise TrajsigError(
                f"max_gap ({max_gap:g} s) is above max_delay ({self.max_delay:g} s), so a gesture "
                "before a gap would be dropped; raise max_delay, or train with a lower --max-gap"
            )


@dataclass(frozen=True)
class Gesture:
    """`stamp` is when it was decided."""

    label: str
    confidence: float
    start: float
    end: float
    stamp: float


@dataclass(frozen=True)
class Guess:
    """What the motion under way looks like so far, or the pose that is being held."""

    label: str
    confidence: float
    stamp: float


@dataclass(frozen=True)
class Rejection:
    """A candidate that gave no event. `reason` is one of REASONS."""

    label: str
    score: float
    threshold: float
    reason: str
    start: float
    end: float
    stamp: float

    @property
    def why(self) -> str:
        return REASONS[self.reason]

    def __str__(self) -> str:
        figures = f"score {self.score:.2f}, threshold {self.threshold:.2f}"
        return f"not {self.label} ({figures}): {self.why}"


@dataclass
class Opinion:
    """What a decoder thinks now. `scores` are from 0 to 1 for each label, and an event needs
    `threshold`. `rejections` are those of the last step."""

    threshold: float = 0.5
    scores: dict[str, float] = field(default_factory=dict)
    guess: Guess | None = None
    held: Guess | None = None
    rejections: list[Rejection] = field(default_factory=list)


class Scorer(Protocol):
    """Follows one stream."""

    def score(self, stream: Trajectory, /) -> Any:
        """Its findings on the end of the stream's recent parts, for decoders."""


class Decoder(Protocol):
    """Turns one stream's scores into events. Several can share the scores, at other settings."""

    settings: RecognizerSettings
    opinion: Opinion

    def step(self, scores: Any, /) -> list[Gesture]:
        """Take what the scorer made of the stream up to now."""

    def close(self, now: float, silent_for: float, /) -> list[Gesture]:
        """Nothing more will be seen of this motion; be ready for another."""


class Spotter(Protocol):
    """The trained part of a model that finds where gestures are. It keeps no state."""

    @property
    def span(self) -> float:
        """How much of the past it looks at (s)."""

    @property
    def typical_duration(self) -> float:
        """Of a gesture (s)."""

    def scorer(self) -> Scorer: ...

    def decoder(self, model: "GestureModel", settings: RecognizerSettings, /) -> Decoder: ...
