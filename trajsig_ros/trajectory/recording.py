"""A trajectory with what is known about it: the unit of every data set."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from trajsig_ros.errors import TrajsigError
from trajsig_ros.trajectory.types import Trajectory

BACKGROUND_LABEL = "none"


@dataclass(frozen=True)
class Segment:
    """One gesture, in its recording's time. `action` is the moment it should take effect."""

    start: float
    end: float
    label: str
    action: float | None = None

    @property
    def due(self) -> float:
        """When its event should come."""
        return self.end if self.action is None else self.action


@dataclass(frozen=True)
class Recording:
    """A cut gesture is a recording with one segment that covers it."""

    name: str
    trajectory: Trajectory
    segments: tuple[Segment, ...] = ()
    subject: str = ""
    correct: bool | None = None

    @classmethod
    def of_gesture(
        cls, name: str, trajectory: Trajectory, label: str, subject: str = ""
    ) -> "Recording":
        start, end = trajectory.times.min(initial=1e300), trajectory.times.max(initial=-1e300)
        return cls(name, trajectory, (Segment(float(start), float(end), label),), subject)


def cut_gestures(recordings: Iterable[Recording]) -> Iterator[Recording]:
    """Each labelled gesture as a recording of its own, named `NAME#1`, ... if there are several."""
    for recording in recordings:
        for number, segment in enumerate(recording.segments, 1):
            name = recording.name if len(recording.segments) == 1 else f"{recording.name}#{number}"
            cut = recording.trajectory.between(segment.start, segment.end)
            yield Recording(name, cut, (segment,), recording.subject, recording.correct)


def with_labels(recordings: Sequence[Recording], labels: Collection[str]) -> list[Recording]:
    """Without the other gestures' labels, and without recordings that hold only other gestures."""
    present = {segment.label for recording in recordings for segment in recording.segments}
    if missing := set(labels) - present:
        raise TrajsigError(f"no gesture {min(missing)!r}; there are {', '.join(sorted(present))}")
    wanted = {*labels, BACKGROUND_LABEL}
    return [
        replace(recording, segments=kept)
        for recording in recordings
        if (kept := tuple(s for s in recording.segments if s.label in wanted))
        or not recording.segments
    ]
