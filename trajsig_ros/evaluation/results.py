"""What an evaluation finds, recording by recording."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError
from trajsig_ros.evaluation.metrics import Event, Matching, match_events
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import Recording, Segment
from trajsig_ros.trajectory.types import Trajectory

if TYPE_CHECKING:
    from collections.abc import Sequence

    from trajsig_ros.feedback.comparison import Comparison
    from trajsig_ros.feedback.reference import Reference
    from trajsig_ros.recognition.model import GestureModel

SKETCH_SAMPLES = 64
# Orders the axes so that the vertical one comes last.
_UPRIGHT = {"x": [1, 2, 0], "y": [0, 2, 1], "z": [0, 1, 2]}


@dataclass(frozen=True)
class StreamResult:
    """The events of one unsegmented recording against its labels.

    `curve` has the matching at other sensitivities. `sketches` are the paths of its mistakes, by
    their start and end.
    """

    name: str
    subject: str
    start: float
    end: float
    matching: Matching
    background: tuple[Segment, ...] = ()
    curve: dict[float, Matching] = field(default_factory=dict)
    sketches: dict[tuple[float, float], Floats | None] = field(default_factory=dict)

    @property
    def mistake_count(self) -> int:
        return len(self.matching.mistakes)


@dataclass(frozen=True)
class CutResult:
    """One gesture classified by itself. `predicted` is empty if that was not possible."""

    name: str
    subject: str
    label: str
    predicted: str
    confidence: float
    accepted: bool
    known: bool = True
    sketch: Floats | None = None

    @property
    def right(self) -> bool:
        return self.predicted == self.label


@dataclass(frozen=True)
class TrialResult:
    """One demonstration against a reference. `correct` is the data's verdict, if it has one."""

    name: str
    subject: str
    label: str
    correct: bool | None
    comparison: "Comparison"


@dataclass
class ModelResults:
    """All results of one model or reference. `held_out` are those of cross-validation."""

    name: str
    settings: dict[str, Any] = field(default_factory=dict)
    streams: list[StreamResult] = field(default_factory=list)
    cuts: list[CutResult] = field(default_factory=list)
    trials: list[TrialResult] = field(default_factory=list)
    held_out: list[CutResult] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    reference: "Reference | None" = None

    def extend(self, other: "ModelResults") -> None:
        self.streams += other.streams
        self.cuts += other.cuts
        self.trials += other.trials
        self.held_out += other.held_out
        self.failures |= other.failures
        self.warnings += other.warnings


def stream_result(
    recording: Recording, events: "Sequence[Event]", model: "GestureModel"
) -> StreamResult:
    """The result of events found elsewhere, such as by live nodes."""
    whole = recording.trajectory
    start, end = float(whole.times[0]), float(whole.times.max())
    matching = match_events(recording.segments, events, model.labels, end - start)
    spans = [(item.start, item.end) for item in matching.mistakes]
    return StreamResult(
        recording.name,
        recording.subject,
        start,
        end,
        matching,
        tuple(segment for segment in recording.segments if segment.label not in model.labels),
        sketches={span: sketch(whole.between(*span), model.preprocessing) for span in spans},
    )


def sketch(raw: Trajectory, preprocessing: Preprocessing) -> Floats | None:
    """A few (samples, points, 3) positions to draw, with up along z and gaps left as gaps."""
    try:
        positions = preprocessing.choose(raw).positions
    except TrajsigError:
        return None
    if not np.isfinite(positions).any():
        return None
    rows = np.linspace(0, len(raw) - 1, min(len(raw), SKETCH_SAMPLES)).round().astype(int)
    sign, axis = preprocessing.up[0], preprocessing.up[1]
    upright = positions[rows][..., _UPRIGHT[axis]] * [1, 1, -1 if sign == "-" else 1]
    return np.where(np.isfinite(upright), upright, np.nan)
