"""One recording against one model or reference."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain

from trajsig_ros.commanding.wake import Wake, WakeSettings
from trajsig_ros.errors import TrajsigError
from trajsig_ros.evaluation.metrics import match_events
from trajsig_ros.evaluation.results import CutResult, ModelResults, StreamResult, sketch
from trajsig_ros.io.labels import Labels
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.recognition.recognizer import Recognizer, RecognizerSettings
from trajsig_ros.trajectory.history import History
from trajsig_ros.trajectory.recording import Recording, Segment
from trajsig_ros.trajectory.types import Sample, Trajectory

logger = logging.getLogger(__name__)

# How much of the stream (s) is kept for drawing an event.
RECENT_SECONDS = 15.0


def score_cut(model: GestureModel, gesture: Recording, sensitivity: float) -> CutResult:
    label = gesture.segments[0].label
    found = model.classify(gesture.trajectory, sensitivity)
    return CutResult(
        gesture.name,
        gesture.subject,
        label,
        found.label,
        found.confidence,
        found.accepted,
        label in model.labels,
        sketch(gesture.trajectory, model.preprocessing),
    )


def score_labelled_part(model: GestureModel, gesture: Recording, sensitivity: float) -> CutResult:
    """A gesture within a stream counts as wrong if, say, nothing was tracked during it."""
    try:
        return score_cut(model, gesture, sensitivity)
    except TrajsigError as error:
        cause = error if len(gesture.trajectory) else "nothing was recorded during it"
        logger.warning("%s: counted as wrong: %s", gesture.name, cause)
        label = gesture.segments[0].label
        return CutResult(
            gesture.name, gesture.subject, label, "", 0.0, False, label in model.labels
        )


def score_stream(
    model: GestureModel,
    settings: RecognizerSettings,
    name: str,
    subject: str,
    samples: Iterable[Sample],
    labels: Labels,
    curve: Sequence[float] = (),
    wake: WakeSettings = WakeSettings(),
) -> ModelResults:
    """Replay the samples, and classify each labelled gesture by itself, in one pass.

    Only the last seconds are kept, so memory does not grow with the recording's length.
    """
    results = ModelResults(name)
    samples = iter(samples)
    if (first := next(samples, None)) is None:
        raise TrajsigError("it holds no samples")
    segments = labels.shifted(first.stamp)
    window = _Window([segment for segment in segments if segment.label in model.labels])
    sketches = {}

    def watched() -> Iterator[Sample]:
        for sample in chain([first], samples, [None]):
            for segment, cut in window.passed(sample):
                title = f"{name} at {segment.start - first.stamp:.1f} s"
                gesture = Recording(title, cut, (segment,), subject)
                results.cuts.append(score_labelled_part(model, gesture, settings.sensitivity))
                sketches[segment.start, segment.end] = results.cuts[-1].sketch
            if sample:
                yield sample

    recognizer = Recognizer(model, settings, sweep=set(curve) - {settings.sensitivity})
    events = []
    for event in Wake(wake).replay(recognizer, watched()):
        events.append(event)
        path = window.between(event.start, event.end)
        sketches.setdefault((event.start, event.end), sketch(path, model.preprocessing))
    labels.check_overlap(first.stamp, window.newest)
    if restarts := recognizer.order.restarts:
        logger.warning("%s: time jumps back %d time(s); labels match one pass only", name, restarts)
    duration = window.newest - first.stamp
    matching = match_events(segments, events, model.labels, duration)
    matchings = {
        level: match_events(segments, [*filter(Wake(wake).admits, found)], model.labels, duration)
        for level, found in recognizer.swept.items()
    }
    results.streams.append(
        StreamResult(
            name,
            subject,
            first.stamp,
            window.newest,
            matching,
            tuple(segment for segment in segments if segment.label not in model.labels),
            {**matchings, settings.sensitivity: matching} if curve else {},
            {(m.start, m.end): sketches.get((m.start, m.end)) for m in matching.mistakes},
        )
    )
    return results


class _Window:
    """The recent samples, and those of labelled gestures that are under way."""

    def __init__(self, segments: Sequence[Segment]) -> None:
        self.newest = -math.inf
        self._history = History()
        self._waiting = sorted(segments, key=lambda segment: -segment.end)
        self._earliest = list(accumulate((s.start for s in self._waiting), min, initial=math.inf))

    def passed(self, sample: Sample | None) -> Iterator[tuple[Segment, Trajectory]]:
        """Take the next sample, or None at the end. Gives the gestures that are now complete."""
        if sample is None:
            now = math.inf
            self.newest = max(self.newest, self._history.newest)
        else:
            # Time is judged by two stamps, so that one stray stamp changes nothing.
            previous = self._history.newest if self._history else sample.stamp
            now, latest = sorted((sample.stamp, previous))
            self._history.add(sample)
            self.newest = max(self.newest, now)
            needed = min(now - RECENT_SECONDS, self._earliest[len(self._waiting)])
            self._history.forget(needed, latest)
        while self._waiting and self._waiting[-1].end < now:
            segment = self._waiting.pop()
            yield segment, self.between(segment.start, segment.end)

    def between(self, start: float, end: float) -> Trajectory:
        return self._history.trajectory().between(start, end)
