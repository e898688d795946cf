"""Matching events to labelled gestures, and the figures that follow."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from trajsig_ros.trajectory.recording import BACKGROUND_LABEL, Segment

# An event may be decided this long (s) before a gesture's action time, or after that or its end.
EARLY = 0.5
LATE = 1.0


class Event(Protocol):
    """A detected gesture, decided at `stamp`."""

    @property
    def label(self) -> str: ...
    @property
    def confidence(self) -> float: ...
    @property
    def start(self) -> float: ...
    @property
    def end(self) -> float: ...
    @property
    def stamp(self) -> float: ...


@dataclass(frozen=True)
class Matching:
    """What became of each gesture and each event of one recording."""

    hits: tuple[tuple[Segment, Event], ...]
    misses: tuple[Segment, ...]
    false_alarms: tuple[Event, ...]
    duration: float

    @property
    def delays(self) -> list[float]:
        """From each gesture's action time, or else its end, to the decision."""
        return [event.stamp - segment.due for segment, event in self.hits]

    @property
    def mistakes(self) -> tuple[Segment | Event, ...]:
        return (*self.misses, *self.false_alarms)

    def of_label(self, label: str) -> "Matching":
        return Matching(
            tuple(hit for hit in self.hits if hit[0].label == label),
            tuple(segment for segment in self.misses if segment.label == label),
            tuple(event for event in self.false_alarms if event.label == label),
            self.duration,
        )


def fits(segment: Segment, event: Event) -> bool:
    """Whether the event comes at the right time for this gesture, whatever its label."""
    if segment.action is not None:
        return segment.action - EARLY <= event.stamp <= segment.action + LATE
    overlaps = event.start <= segment.end and event.end >= segment.start
    return overlaps and event.stamp <= segment.end + LATE


def match_events(
    segments: Iterable[Segment], events: Iterable[Event], labels: Collection[str], duration: float
) -> Matching:
    """Each gesture matches at most one event, and every other event is a false alarm.

    Gestures that are not among the model's `labels` are background. In turn, each gesture takes
    the earliest event that is left for it.
    """
    wanted = [s for s in segments if s.label in labels and s.label != BACKGROUND_LABEL]
    ordered = sorted(events, key=lambda event: event.stamp)
    stamps = [event.stamp for event in ordered]
    free = dict(enumerate(ordered))
    hits, misses = [], []
    for segment in sorted(wanted, key=lambda segment: segment.due):
        first = bisect_left(stamps, min(segment.start, segment.due - EARLY))
        for index in range(first, bisect_right(stamps, segment.due + LATE)):
            if index in free and free[index].label == segment.label and fits(segment, free[index]):
                hits.append((segment, free.pop(index)))
                break
        else:
            misses.append(segment)
    return Matching(tuple(hits), tuple(misses), tuple(free.values()), duration)


def stream_metrics(matchings: Sequence[Matching]) -> dict[str, float | None]:
    """Pooled over all recordings. A share of nothing is 0, and a delay with no hit is None."""
    hits = sum(len(matching.hits) for matching in matchings)
    misses = sum(len(matching.misses) for matching in matchings)
    false_alarms = sum(len(matching.false_alarms) for matching in matchings)
    minutes = sum(matching.duration for matching in matchings) / 60
    delays = [delay for matching in matchings for delay in matching.delays]
    return {
        "precision": share(hits, hits + false_alarms),
        "recall": share(hits, hits + misses),
        "f1": share(2 * hits, 2 * hits + misses + false_alarms),
        "false_alarms_per_minute": share(false_alarms, minutes),
        "delay": float(np.median(delays)) if delays else None,
        "delay_p95": float(np.percentile(delays, 95)) if delays else None,
        "hits": hits,
        "misses": misses,
        "false_alarms": false_alarms,
        "minutes": minutes,
    }


def share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
