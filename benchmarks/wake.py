"""What a wake gesture does to false alarms and to recall, with three examples of four gestures.

Each of the four is the wake gesture in turn, and the other three are commands. A recording of
MSRC-12 repeats one gesture, which would flatter the wake gesture, so streams are spliced from the
real repetitions: untaught gestures in random order, and the wake gesture before each command.
"""

import logging
from dataclasses import replace
from itertools import groupby

import numpy as np
from gesture_sets import PREPROCESSING, load
from stream_tasks import stranger_lessons, taught_hits, teacher_lessons
from threadpoolctl import threadpool_limits

from trajsig_ros.commanding.wake import Wake, WakeSettings
from trajsig_ros.recognition.recognizer import Recognizer, replay
from trajsig_ros.recognition.training import train
from trajsig_ros.trajectory.recording import Recording, Segment
from trajsig_ros.trajectory.types import Trajectory

# Between two pieces (s). It is under max_gap, so the recognizer bridges it.
SEAM = 0.3


def pieces(recordings):
    return [(r.trajectory.between(s.start, s.end), s) for r in recordings for s in r.segments]


def spliced(parts):
    streams, segments, now = [], [], 0.0
    for piece, segment in parts:
        shift = now - piece.times[0]
        streams.append(replace(piece, times=piece.times + shift))
        if segment:
            start, end, action = (t + shift for t in (segment.start, segment.end, segment.action))
            segments.append(Segment(start, end, segment.label, action))
        now = streams[-1].times[-1] + SEAM
    return Recording("spliced", Trajectory.concatenate(streams), tuple(segments))


def by_person(recordings):
    ordered = sorted(recordings, key=lambda recording: recording.subject)
    return [list(own) for _, own in groupby(ordered, lambda recording: recording.subject)]


def commands(events, wake):
    """The events of the other labels: all of them, and those that count."""
    others = [event for event in events if event.label != wake]
    admitted = list(filter(Wake(WakeSettings(wake)).admits, events))
    return others, [event for event in others if event in admitted]


def false_alarms(model, stream):
    """Commands without and with a wake gesture, and the minutes."""
    events = list(replay(Recognizer(model), stream.trajectory.samples()))
    counts = [list(map(len, commands(events, wake))) for wake in model.labels]
    return np.array([*np.mean(counts, axis=0), stream.trajectory.duration / 60])


def recall(model, recordings, random):
    """Commands found without and with a wake gesture, and those made."""
    own, counts = pieces(recordings), np.zeros(3)
    for command in own:
        wakes = [piece for piece in own if piece[1].label != command[1].label]
        wake = wakes[random.integers(len(wakes))]
        pair = spliced([wake, command])
        events = list(replay(Recognizer(model), pair.trajectory.samples()))
        wanted = replace(pair, segments=pair.segments[1:])
        counts += [*(len(taught_hits(wanted, e)) for e in commands(events, wake[1].label)), 1]
    return counts


def measure(title, lessons, daily):
    random, totals = np.random.default_rng(0), np.zeros((3, 3))
    for lesson in lessons:
        model = train(lesson.examples, None, PREPROCESSING["msrc12"])
        for own in by_person(lesson.taught):
            totals[0] += recall(model, own, random)
        for own in map(pieces, by_person(lesson.others)):
            totals[1] += false_alarms(model, spliced(own[n] for n in random.permutation(len(own))))
        totals[2] += false_alarms(model, daily)
    print(title)
    names = "recall", "false commands a minute, other gestures", "the same, everyday motion"
    for name, (without, woken, whole) in zip(names, totals, strict=True):
        figures = f"{without / whole:.3f} without, {woken / whole:.3f} with a wake gesture"
        print(f"  {name}: {figures} (of {whole:.0f})", flush=True)


class TurnWarnings(logging.Handler):
    """No stream here has other axes than its model, so each is false."""

    count = 0

    def emit(self, record):
        self.count += "only when turned" in record.getMessage()


def main():
    logging.getLogger("trajsig_ros").addHandler(warnings := TurnWarnings())
    daily = spliced((recording.trajectory, None) for recording in load("msr_daily", "all"))
    measure("The teacher", teacher_lessons("test"), daily)
    measure("Three teachers, and strangers", stranger_lessons("test"), daily)
    print(f"False warnings of turned axes: {warnings.count}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
