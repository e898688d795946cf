"""What a spotter is, and what it gives."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.types import Trajectory

if TYPE_CHECKING:
    from trajsig_ros.recognition.model import GestureModel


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
    """What the motion under way looks like so far."""

    label: str
    confidence: float
    stamp: float


class Decoder(Protocol):
    """Turns one stream's scores into events. Several can share the scores, at other settings."""

    settings: RecognizerSettings
    guess: Guess | None

    def step(self, scores: Any, /) -> list[Gesture]:
        """Take what the spotter made of the stream up to now."""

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

    def score(self, stream: Trajectory, /) -> Any:
        """Its opinion on the end of a preprocessed stream, for its decoders."""

    def decoder(self, model: "GestureModel", settings: RecognizerSettings, /) -> Decoder: ...
