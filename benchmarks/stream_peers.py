"""Other ways to spot gestures. Their thresholds are picked on the test data, in their favour."""

import itertools

import numpy as np
from gesture_sets import PREPROCESSING, directions, label_of, series
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from stream_tasks import SWIPES, metrics
from timing import race

from trajsig_ros.compiled import compiled
from trajsig_ros.models.dtw import Templates
from trajsig_ros.recognition.recognizer import Gesture, Recognizer, replay
from trajsig_ros.recognition.spotting.frames import STEP, frames_of
from trajsig_ros.recognition.training.gathering import gather
from trajsig_ros.recognition.training.spotter import chains_and_frames
from trajsig_ros.trajectory.recording import cut_gestures
from trajsig_ros.trajectory.rest import reach

ROCKET_WINDOW = 2.0


def frame_wise(model, training, test):
    """Kernel logistic regression on positions and on displacements over 0.2 to 1.4 s, and Viterbi.

    It gets our parts and our training frames, simulated ones included, and decodes with hindsight.
    """
    training_set = gather(training, model.preprocessing, model.settings)
    chains, frames = chains_and_frames(training_set, model.spotter.features)

    def features(parts):
        here, rows = parts.copy(), np.arange(len(parts))
        if not model.descriptor.anchored:
            places = here[:, : model.layout.places]
            places -= places.mean(axis=1, keepdims=True)
        ways = [parts - parts[np.maximum(rows - lag, 0)] for lag in (2, 4, 8, 14)]
        return np.hstack([here, *ways]).reshape(len(parts), -1).astype(np.float32)

    rows = np.random.default_rng(0).permutation(len(frames.parts))[:25_000]
    known = features(frames.parts)[rows]
    kernel = Nystroem(gamma=1 / known.var(axis=0).sum(), n_components=500, random_state=0)
    peer = make_pipeline(kernel, LogisticRegression(C=30, max_iter=300))
    peer.fit(known, frames.chains[rows])
    streams = [model.cleaned(model.preprocessing.choose(r.trajectory)) for r in test]
    scores = [np.log(peer.predict_proba(features(frames_of(one))) + 1e-6) for one in streams]

    def events(stream, score, bias, switch):
        states = _viterbi(score + bias * (peer.classes_ < 0), switch)
        edges = np.flatnonzero(np.diff(states, prepend=-1, append=-1))
        for first, last in itertools.pairwise(edges):
            start, end = stream.times[0] + STEP * np.array([first, last - 1])
            if (chain := peer.classes_[states[first]]) >= 0:
                yield Gesture(chains[chain].label, 1.0, start, end, end + 0.25)

    def f1(*settings):
        found = [list(events(*pair, *settings)) for pair in zip(streams, scores, strict=True)]
        return metrics(test, found, model.labels)["f1"]

    return max(itertools.starmap(f1, itertools.product((-2, -1, 0, 1), (2.0, 4.0, 8.0, 14.0))))


@compiled
def _viterbi(scores, switch):
    totals = scores.copy()
    for t in range(1, len(scores)):
        totals[t] += np.maximum(totals[t - 1], totals[t - 1].max() - switch)
    states = np.full(len(scores), totals[-1].argmax())
    for t in range(len(scores) - 2, -1, -1):
        stays = totals[t, states[t + 1]] >= totals[t].max() - switch
        states[t] = states[t + 1] if stays else totals[t].argmax()
    return states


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
    from aeon.transformations.collection.convolution_based import MiniRocket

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
    from aeon.classification.convolution_based import MiniRocketClassifier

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
