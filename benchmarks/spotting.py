"""Unsegmented streams: python benchmarks/spotting.py [PART ...], of those in PARTS below."""

import logging
import sys
from dataclasses import replace

import numpy as np
import stream_peers
from gesture_sets import PREPROCESSING, load
from scipy.spatial.transform import Rotation
from stream_tasks import (
    labelled_task,
    metrics,
    minutes,
    stranger_lessons,
    taught_hits,
    teacher_lessons,
)
from threadpoolctl import threadpool_limits

from trajsig_ros.recognition.recognizer import Recognizer, replay
from trajsig_ros.recognition.training import train
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.types import Trajectory

BODY = PREPROCESSING["msrc12"]


def events_of(model, recording):
    return list(replay(Recognizer(model), recording.trajectory.samples()))


def taught(title, lessons, levels=()):
    """Each model also sees a fifth of the everyday clips, in turn."""
    daily, counts, delays = load("msr_daily", "all"), {}, []
    for number, lesson in enumerate(lessons):
        model = train(lesson.examples, None, BODY)
        kinds = {"taught": lesson.taught, "others": lesson.others, "daily": daily[number % 5 :: 5]}
        for kind, recordings in kinds.items():
            for recording in recordings:
                recognizer = Recognizer(model, sweep=levels)
                found = {0.5: list(replay(recognizer, recording.trajectory.samples()))}
                for level, events in (found | recognizer.swept).items():
                    hits = taught_hits(recording, events) if kind == "taught" else []
                    row = len(hits), len(recording.segments), len(events), minutes([recording])
                    counts[level, kind] = counts.get((level, kind), 0) + np.array(row)
                    delays += [e.stamp - e.end for _, e in hits if level == 0.5]
    for level in sorted((0.5, *levels)):
        (hits, gestures, events, _), others, everyday = (counts[level, kind] for kind in kinds)
        print(
            f"{title}, sensitivity {level}: recall {hits / gestures:.3f} of {gestures:.0f}, "
            f"{(events - hits) / gestures:.3f} extra events a gesture; false alarms a minute: "
            f"{others[2] / others[3]:.2f} in {others[3]:.0f} min of other gestures, "
            f"{everyday[2] / everyday[3]:.3f} in {everyday[3]:.0f} everyday min"
        )
    print(f"  median delay from the event's end {np.median(delays):.2f} s", flush=True)


def labelled(*names):
    for name in names:
        training, test, chosen = labelled_task(name)
        model = train(training, None, chosen)
        print(
            name
            + ": F1 {f1:.3f}, precision {precision:.3f}, recall {recall:.3f}, "
            "{false_alarms_per_minute:.2f} false alarms a minute, delay {delay:.2f} s".format(
                **metrics(test, [events_of(model, r) for r in test], model.labels)
            ),
            f"| frame-wise F1 {stream_peers.frame_wise(model, training, test):.3f}",
            flush=True,
        )


def turned(stream):
    return stream.positions @ Rotation.from_euler("y", 45, degrees=True).as_matrix()


def walking(stream):
    """Round a circle of 2 m at 0.8 m/s, facing along it and bobbing."""
    hips, turns = stream.select(["hip_center"]).positions, 0.4 * stream.times[:, None]
    facing = Rotation.from_euler("y", turns).as_matrix()
    path = 2 * facing[:, :, 0] + np.outer(0.02 * np.sin(12 * stream.times), (0, 1, 0))
    return (stream.positions - hips) @ facing.transpose(0, 2, 1) + path[:, None]


def left_hand(change):
    def changed(stream):
        positions = stream.positions.copy()
        positions[:, stream.names.index("left_hand")] += change(stream.times[:, None])
        return positions

    return changed


def people():
    """The teachers' own gestures, with simulated changes."""
    whole_body = {"as recorded": lambda s: s.positions, "turned": turned, "walking": walking}
    one_hand = {
        "one-handed": lambda s: s.positions,
        "other arm swings": left_hand(lambda t: 0.2 * np.sin(6 * t) * (0, 0.2, 1)),
        "other arm holds a cup": left_hand(lambda t: (0.05, 0.3, -0.25)),
        "other hand lost": left_hand(lambda t: np.nan),
    }
    counts = {name: np.zeros(2) for name in (*whole_body, *one_hand)}
    for lesson in teacher_lessons("test"):
        model = train(lesson.examples, None, BODY)
        for recording in lesson.taught:
            stream = recording.trajectory
            left, right = np.linalg.norm(BODY.apply(stream).positions.std(axis=0), axis=1)
            for name, change in (whole_body | (one_hand if left < right / 4 else {})).items():
                changed = replace(recording, trajectory=replace(stream, positions=change(stream)))
                counts[name] += (
                    len(taught_hits(changed, events_of(model, changed))),
                    len(changed.segments),
                )
    for name, (hits, total) in counts.items():
        print(f"Recall, {name}: {hits / total:.3f} of {total:.0f}", flush=True)


def quick_raise(example):
    """A simulated raise of the right hand by 60 cm in 0.5 s, from where the example begins."""
    stream = example.trajectory
    raised = stream.take(np.zeros(16, int))
    positions, times = raised.positions.copy(), np.arange(16) / 30
    lift = np.outer(0.5 - 0.5 * np.cos(2 * np.pi * times), (0, 0.6, -0.1))
    positions[:, stream.names.index("right_hand")] += lift
    motion = replace(raised, times=times, positions=positions)
    return Recording.of_gesture("raise", motion, "raise", example.subject)


def durations():
    counts = np.zeros((2, 2))
    for lesson in stranger_lessons("test", 3):
        for row, extra in enumerate(([], map(quick_raise, lesson.examples[::4]))):
            model = train([*lesson.examples, *extra], None, BODY)
            for recording in lesson.taught:
                hits = taught_hits(recording, events_of(model, recording))
                counts[row] += len(hits), len(recording.segments)
    print(
        "Strangers' recall: {:.3f}, and {:.3f} beside a quick raise".format(*np.divide(*counts.T))
    )


def resting_hour(model):
    """A simulated hand with 2 mm of tremor that drifts by centimetres a minute."""
    random, times = np.random.default_rng(0), np.arange(0, 3600, 1 / 30)
    noise = random.normal(size=(2, len(times), 3))
    hand = Trajectory.of_point(times, 0.002 * noise[0] + 0.0005 * noise[1].cumsum(axis=0))
    print(f"A resting hour: {len(list(replay(Recognizer(model), hand.samples())))} events")


def windows():
    """The peers that slide a window, and our speed beside one."""
    for name, data in ("swipes", "sfinge3d"), ("msrc12", "msrc12"):
        training, test, chosen = labelled_task(name)
        peer = stream_peers.sliding_dtw if name == "swipes" else stream_peers.sliding_rocket
        print(f"{name}: {peer.__name__} F1 {peer(training, test):.3f}")
        stream_peers.speed(data, train(training, None, chosen), training, test[0])


PARTS = {
    "teacher": lambda: taught("The teacher", teacher_lessons("test"), (0.3, 0.4, 0.6)),
    "strangers": lambda: taught("Strangers", stranger_lessons("test", 6)),
    "labelled": lambda: labelled("utkinect", "swipes", "hands", "msrc12"),
    "people": people,
    "durations": durations,
    "rest": lambda: resting_hour(train(load("air_digits", "train"))),
    "windows": windows,
}

if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with threadpool_limits(1):
        for part in sys.argv[1:] or PARTS:
            PARTS[part]()
