"""A replay written as the bag that recording the live nodes would have given."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from trajsig_ros.commanding.wake import Wake
from trajsig_ros.feedback.comparison import Comparison
from trajsig_ros.feedback.live.quality import Quality
from trajsig_ros.io.bags.writer import BagWriter, header, time_fields
from trajsig_ros.recognition.recognizer import Gesture, Recognizer
from trajsig_ros.trajectory.types import Sample


def replay_into_bag(
    path: str | Path,
    recognizer: Recognizer,
    samples: Iterable[Sample],
    quality: Quality | None = None,
    wake: Wake | None = None,
) -> Iterator[Gesture]:
    """`replay`, which also writes /points, /gestures and, with `quality`, /feedback."""
    frame, now = "", 0.0

    def recorded() -> Iterator[Sample]:
        nonlocal frame, now
        for sample in samples:
            frame, now = sample.frame, sample.stamp
            bag.write_sample("/points", sample)
            _write_feedback(bag, quality.step(sample) if quality else [], now, frame)
            yield sample
        _write_feedback(bag, quality.finish() if quality else [], now, frame)

    with BagWriter(path) as bag:
        for gesture in (wake or Wake()).replay(recognizer, recorded()):
            fields = {
                "header": header(gesture.stamp, frame),
                "label": gesture.label,
                "confidence": gesture.confidence,
                **_span(gesture.start, gesture.end),
            }
            bag.write("/gestures", "trajsig_ros/msg/Gesture", gesture.stamp, fields)
            yield gesture


def _write_feedback(bag: BagWriter, results: Iterable[object], now: float, frame: str) -> None:
    for result in results:
        if isinstance(result, Comparison):
            times = result.times
            fields = {
                "header": header(times[-1], frame),
                "start": time_fields(times[0]),
                "score": result.score,
                "distance": result.distance,
                "advice": [vars(item) | _span(item.start, item.end) for item in result.advice],
                "times": times - times[0],
                "warping_frames": result.warping_path[:, 0],
                "warping_stations": result.warping_path[:, 1],
                "variant": result.variant_number,
                **result.curves,
            }
            bag.write("/feedback", "trajsig_ros/msg/Feedback", now, fields)


def _span(start: float, end: float) -> dict[str, dict[str, int]]:
    return {"start": time_fields(start), "end": time_fields(end)}
