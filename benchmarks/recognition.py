"""Cut gestures: accuracy, rejection and speed, beside aeon's Rocket classifiers and plain DTW."""

import time
from dataclasses import replace

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier, MultiRocketClassifier
from gesture_sets import PREPROCESSING, directions, label_of, load, series
from scipy.spatial.transform import Rotation
from sklearn.metrics import balanced_accuracy_score
from threadpoolctl import threadpool_limits
from timing import race

from trajsig_ros.models.dtw import Templates
from trajsig_ros.recognition.training import TrainingSettings, train
from trajsig_ros.recognition.training.classifiers import varied_copies
from trajsig_ros.trajectory.cleaning import clean
from trajsig_ros.trajectory.recording import cut_gestures, with_labels

# Fixed before any was scored. Left out: b is like 6, g like 9 and i like 1.
LETTERS_LIKE_NO_DIGIT = "acdefhj"
DRAWS = 50


def accuracy(gestures, predicted):
    return 100 * balanced_accuracy_score([label_of(gesture) for gesture in gestures], predicted)


def ours(model, gestures):
    return accuracy(gestures, [model.classify(gesture.trajectory).label for gesture in gestures])


def for_aeon(name, gestures):
    chosen = PREPROCESSING[name]
    return np.array([series(clean(chosen.choose(g.trajectory)), chosen.origin) for g in gestures])


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def compare(title, name, recordings, test, settings=None):
    """One row of the table. Each side is timed from what it takes: we from raw points."""
    training = list(cut_gestures(recordings))
    model, seconds = timed(lambda: train(recordings, settings, PREPROCESSING[name]))
    known, unknown = for_aeon(name, training), for_aeon(name, test)
    labels = np.array([label_of(gesture) for gesture in training])
    # The peers learn from the same varied copies as we do.
    chosen, random = PREPROCESSING[name], np.random.default_rng(0)
    copies, rows = varied_copies([chosen.apply(g.trajectory) for g in training], random)
    known = np.array([*known, *(series(copy, chosen.origin) for copy in copies)])
    labels = np.concatenate([labels, labels[rows]])
    mini = MiniRocketClassifier(random_state=0).fit(known, labels)
    multi, peer_seconds = timed(lambda: MultiRocketClassifier(random_state=0).fit(known, labels))
    some = range(0, len(test), len(test) // 100)
    best = race(
        {
            "ours": lambda: [model.classify(test[row].trajectory) for row in some],
            "mini": lambda: [mini.predict(unknown[row : row + 1]) for row in some],
        }
    )
    print(
        f"{title}: {ours(model, test):.1f}%"
        f" | MiniRocket {accuracy(test, mini.predict(unknown)):.1f}"
        f" | MultiRocket {accuracy(test, multi.predict(unknown)):.1f}"
        f" | DTW on directions {nearest_by_dtw(name, training, test):.1f}\n"
        f"  training {seconds:.1f} s, {peer_seconds / seconds:.1f}x MultiRocket;"
        f" one gesture {1e3 * best['ours'] / len(some):.2f} ms,"
        f" {best['mini'] / best['ours']:.1f}x MiniRocket;"
        f" calibration error {calibration_error(model, test):.3f}",
        flush=True,
    )
    return model


def nearest_by_dtw(name, training, test):
    def described(gesture):
        return directions(clean(PREPROCESSING[name].choose(gesture.trajectory)))

    templates = Templates.of([described(gesture) for gesture in training])
    nearest = [templates.distances(described(gesture), 0.25).argmin() for gesture in test]
    return accuracy(test, [label_of(training[row]) for row in nearest])


def calibration_error(model, test):
    """The mean gap between confidence and accuracy, over ten bins of confidence."""
    results = [model.classify(gesture.trajectory) for gesture in test]
    confidence = np.array([result.confidence for result in results])
    right = [r.label == label_of(gesture) for r, gesture in zip(results, test, strict=True)]
    return abs(np.bincount((confidence * 9.999).astype(int), right - confidence)).sum() / len(test)


def eight_signs(training, test):
    random, signs = np.random.default_rng(0), sorted({label_of(gesture) for gesture in test})
    draws = [random.choice(signs, 8, replace=False).tolist() for _ in range(DRAWS)]
    chosen = PREPROCESSING["auslan"]
    scores = [
        ours(train(with_labels(training, draw), None, chosen), with_labels(test, draw))
        for draw in draws
    ]
    print(f"Auslan, 8 random signs, {DRAWS} draws: {np.mean(scores):.1f}%", flush=True)


def turned_and_scaled(gestures):
    random = np.random.default_rng(0)
    for gesture in gestures:
        change = Rotation.from_quat(random.normal(size=4)).as_matrix() * 2 ** random.uniform(-1, 1)
        moved = replace(gesture.trajectory, positions=gesture.trajectory.positions @ change)
        yield replace(gesture, trajectory=moved)


def rejection(model, digits):
    letters = with_labels(load("air_letters", "test"), LETTERS_LIKE_NO_DIGIT)
    accepted = [
        100 * np.mean([model.classify(gesture.trajectory).accepted for gesture in gestures])
        for gestures in (digits, letters)
    ]
    print(f"  accepts {accepted[0]:.1f}% of digits, rejects {100 - accepted[1]:.1f}% of letters")


def main():
    digits, new_digits = load("air_digits", "train"), load("air_digits", "test")
    # Compile both sides before anything is timed.
    train(digits[::20]).classify(digits[0].trajectory)
    for channels in (3, 6):
        noise = np.random.default_rng(0).normal(size=(20, channels, 64))
        MultiRocketClassifier(random_state=0).fit(noise, np.arange(20) % 2)

    rejection(compare("Air digits", "air_digits", digits, new_digits), new_digits)
    firsts = list({(d.subject, label_of(d)): d for d in reversed(digits)}.values())
    compare("Air digits, each person's first example", "air_digits", firsts, new_digits)
    signs, new_signs = load("auslan", "train"), load("auslan", "test")
    compare("Auslan, 95 signs", "auslan", signs, new_signs)
    eight_signs(signs, new_signs)
    streams, cuts = load("msrc12", "train"), list(cut_gestures(load("msrc12", "test")))
    compare("MSRC-12", "msrc12", streams, cuts)
    invariant = TrainingSettings(view_invariant=True)
    compare("MSRC-12, turned", "msrc12", streams, list(turned_and_scaled(cuts)), invariant)
    compare("SHREC 2017, 14 classes", "shrec17", load("shrec17", "train"), load("shrec17", "test"))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
