"""Unsegmented streams: event F1 and speed, beside sliding MiniRocket and sliding DTW.

The peers' thresholds are picked on the test data, in their favour. Ours is chosen in training.
"""

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier
from aeon.transformations.collection.convolution_based import MiniRocket
from gesture_sets import PREPROCESSING, directions, label_of, load, series
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits
from timing import race

from trajsig_ros.evaluation.metrics import match_events, stream_metrics
from trajsig_ros.models.dtw import Templates
from trajsig_ros.recognition.recognizer import Gesture, Recognizer, replay
from trajsig_ros.recognition.training import train
from trajsig_ros.trajectory.recording import cut_gestures, with_labels
from trajsig_ros.trajectory.rest import reach
from trajsig_ros.trajectory.types import Trajectory

SWIPES = ("swipe_left", "swipe_o", "swipe_right", "swipe_v")
ROCKET_WINDOW = 2.0


def metrics(recordings, events, labels):
    pairs = zip(recordings, events, strict=True)
    return stream_metrics(
        [match_events(r.segments, e, labels, r.trajectory.duration) for r, e in pairs]
    )


def ours(title, model, test):
    events = [list(replay(Recognizer(model), r.trajectory.samples())) for r in test]
    print(
        title
        + ": F1 {f1:.3f}, precision {precision:.3f}, recall {recall:.3f}, "
        "{false_alarms_per_minute:.2f} false alarms a minute, median delay {delay:.2f} s".format(
            **metrics(test, events, model.labels)
        ),
        flush=True,
    )


def best_f1(test, windows, labels):
    """`windows` are each recording's scored windows. A peak fires once unbeaten for 0.3 s."""

    def peaks(scored, threshold):
        held, quiet_until = None, -np.inf
        for window in scored:
            if held and window.end > held.end + 0.3:
                yield Gesture(held.label, held.confidence, held.start, held.end, window.end)
                held, quiet_until = None, window.end + 1.0
            if window.end > quiet_until and window.confidence > (
                held.confidence if held else threshold
            ):
                held = window

    scores = [window.confidence for scored in windows for window in scored]
    return max(
        metrics(test, [list(peaks(scored, threshold)) for scored in windows], labels)["f1"]
        for threshold in np.quantile(scores, 1 - np.geomspace(0.002, 0.5, 30))
    )


def sliding_rocket(training, test):
    random, chosen = np.random.default_rng(0), PREPROCESSING["msrc12"]

    def window(stream, end):
        return series(stream.between(end - ROCKET_WINDOW, end), anchored=True)

    known, labels = [], []
    for recording in training:
        stream, actions = (
            chosen.choose(recording.trajectory),
            [s.action for s in recording.segments],
        )
        others = [t for t in random.choice(stream.times[2:], 20) if min(abs(t - actions)) > 0.6]
        known += [window(stream, end) for end in [*np.add(actions, 0.15), *others]]
        labels += [s.label for s in recording.segments] + ["~none"] * len(others)
    peer = make_pipeline(
        MiniRocket(random_state=0), StandardScaler(), RidgeClassifierCV(np.logspace(1, 5, 5))
    )
    peer.fit(np.array(known), np.array(labels))
    windows = []
    for recording in test:
        stream = chosen.choose(recording.trajectory)
        ends = stream.times[2::3]
        scores = peer.decision_function(np.array([window(stream, end) for end in ends]))[:, :-1]
        windows.append(
            [
                Gesture(peer.classes_[row.argmax()], row.max(), end - ROCKET_WINDOW, end, end)
                for row, end in zip(scores, ends, strict=True)
            ]
        )
    return best_f1(test, windows, set(labels))


def sliding_dtw(training, test):
    chosen = PREPROCESSING["sfinge3d"]
    examples = [chosen.apply(example.trajectory) for example in training]
    templates = Templates.of([directions(example) for example in examples])
    lengths = np.quantile([example.duration for example in examples], (0.1, 0.5, 0.9))
    smallest = np.quantile([reach(example) for example in examples], 0.05)

    def scored(stream, end):
        for length in lengths:
            if reach(cut := stream.between(end - length, end)) > smallest:
                distances = templates.distances(directions(cut), 0.25)
                label = label_of(training[distances.argmin()])
                yield Gesture(label, -distances.min(), end - length, end, end)
        yield Gesture("", -100.0, end, end, end)

    streams = [chosen.apply(recording.trajectory) for recording in test]
    windows = [[w for end in stream.times[2::3] for w in scored(stream, end)] for stream in streams]
    return best_f1(test, windows, SWIPES)


def speed(name, model, training, recording):
    """The peer is given its windows ready cut, and only classifies one every third sample."""
    chosen, cuts = PREPROCESSING[name], list(cut_gestures(training))[::5]
    known = np.array([series(chosen.choose(cut.trajectory), chosen.origin) for cut in cuts])
    peer = MiniRocketClassifier(random_state=0).fit(known, np.array(list(map(label_of, cuts))))
    samples = list(recording.trajectory.samples())
    best = race(
        {
            "ours": lambda: list(replay(Recognizer(model), samples)),
            "mini": lambda: [peer.predict(known[:1]) for _ in samples[::3]],
        }
    )
    print(
        f"  {1e6 * best['ours'] / len(samples):.0f} µs a sample, {best['mini'] / best['ours']:.1f}x"
        f" MiniRocket, {recording.trajectory.duration / best['ours']:.0f}x real time",
        flush=True,
    )


def resting_hour(model):
    """A simulated hand with 2 mm of tremor that drifts by centimetres a minute."""
    random, times = np.random.default_rng(0), np.arange(0, 3600, 1 / 30)
    noise = random.normal(size=(2, len(times), 3))
    hand = Trajectory.of_point(times, 0.002 * noise[0] + 0.0005 * noise[1].cumsum(axis=0))
    print(f"A resting hour: {len(list(replay(Recognizer(model), hand.samples())))} events")


def main():
    resting_hour(train(load("air_digits", "train")))

    swipes, test = with_labels(load("sfinge3d", "train"), SWIPES), load("sfinge3d", "test")
    model = train(swipes, None, PREPROCESSING["sfinge3d"])
    ours("SFINGE3D, from isolated swipes", model, test)
    print(f"  sliding DTW: F1 {sliding_dtw(swipes, test):.3f}")
    speed("sfinge3d", model, swipes, test[0])

    training, test = load("msrc12", "train"), load("msrc12", "test")
    model = train(training, None, PREPROCESSING["msrc12"])
    ours("MSRC-12", model, test)
    speed("msrc12", model, training, test[0])
    ours(
        "  from cut gestures alone",
        train(list(cut_gestures(training)), None, PREPROCESSING["msrc12"]),
        test,
    )
    print(f"  sliding MiniRocket with background: F1 {sliding_rocket(training, test):.3f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
