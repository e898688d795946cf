"""The protocols of the stream benchmarks: what is trained on, what is replayed, and what counts."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from gesture_sets import PREPROCESSING, label_of, load

from trajsig_ros.evaluation.metrics import match_events, stream_metrics
from trajsig_ros.trajectory.recording import Recording, with_labels

SWIPES = ("swipe_left", "swipe_o", "swipe_right", "swipe_v")
TAUGHT, SHOWN = 4, 3
# A taught gesture's event must span its action time to within this (s).
NEAR = 0.5


@dataclass
class Lesson:
    """`taught` are streams of the gestures that `examples` show; `others` hold other gestures."""

    examples: list
    taught: list
    others: list


@cache
def _people(split):
    people = {}
    for recording in load("msrc12", split):
        people.setdefault(recording.subject, []).append(recording)
    return [people[name] for name in sorted(people)]


def _draw(people, random):
    known = [{label_of(r) for r in person if len(r.segments) > SHOWN} for person in people]
    return random.choice(sorted(set.intersection(*known)), TAUGHT, replace=False).tolist()


def _shown(person, label):
    """The first repetitions, cut as a lesson would: with no action time. And the rest of it."""
    whole = next(r for r in person if label_of(r) == label and len(r.segments) > SHOWN)
    stream, first = whole.trajectory, whole.segments[:SHOWN]
    cuts = [stream.between(segment.start, segment.end) for segment in first]
    rest = stream.between(first[-1].end, stream.times[-1])
    return (
        [Recording.of_gesture(whole.name, cut, label, whole.subject) for cut in cuts],
        replace(whole, trajectory=rest, segments=whole.segments[SHOWN:]),
    )


def teacher_lessons(split, seed=0):
    """Each person teaches four gestures, and then makes those and the other eight."""
    random = np.random.default_rng(seed)
    for person in _people(split):
        labels = _draw([person], random)
        examples, rests = zip(*(_shown(person, label) for label in labels), strict=True)
        others = [r for r in person if label_of(r) not in labels]
        yield Lesson([one for some in examples for one in some], list(rests), others)


def stranger_lessons(split, draws=10, seed=0):
    """Three people teach four gestures, and three others make those and the other eight."""
    random, people = np.random.default_rng(seed), _people(split)
    for _ in range(draws):
        six = [people[row] for row in random.choice(len(people), 6, replace=False)]
        labels, streams = _draw(six[:3], random), [r for person in six[3:] for r in person]
        yield Lesson(
            [one for person in six[:3] for label in labels for one in _shown(person, label)[0]],
            [r for r in streams if label_of(r) in labels],
            [r for r in streams if label_of(r) not in labels],
        )


def taught_hits(recording, events):
    """The (segment, event) pairs. MSRC-12 marks one moment of a gesture, and not its end."""
    free, hits = list(events), []
    for segment in recording.segments:
        for event in free:
            overlaps = event.start <= segment.end and event.end >= segment.start
            near = event.start - NEAR <= segment.action <= event.end + NEAR
            if event.label == segment.label and overlaps and near:
                hits.append((segment, event))
                free.remove(event)
                break
    return hits


def minutes(recordings):
    return sum(recording.trajectory.duration for recording in recordings) / 60


def labelled_task(name):
    """Training recordings, test streams and preprocessing."""
    data = {"swipes": "sfinge3d", "hands": "sfinge3d_hands"}.get(name, name)
    training = load(data, "train")
    training = with_labels(training, SWIPES) if name == "swipes" else training
    return training, load(data, "test"), PREPROCESSING[data]


def metrics(recordings, events, labels):
    pairs = zip(recordings, events, strict=True)
    return stream_metrics(
        [match_events(r.segments, e, labels, r.trajectory.duration) for r, e in pairs]
    )
