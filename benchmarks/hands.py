"""Whole hands: SHREC 2017, held poses, and the costs of teaching and of running."""

import tempfile
import time
from dataclasses import replace

import numpy as np
from gesture_sets import label_of, load
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits
from timing import python, race

from trajsig_ros.io.tables import write_csv
from trajsig_ros.recognition.recognizer import Recognizer, replay
from trajsig_ros.recognition.teaching.examples import ExampleFolder
from trajsig_ros.recognition.teaching.learner import Learner
from trajsig_ros.recognition.training import TrainingSettings, train
from trajsig_ros.simulation.person import Person
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.types import Trajectory

TRAIN_TWICE = """
import time
from trajsig_ros import read_dataset, train
examples = read_dataset(sys.argv[1])
for some in examples[:1], examples:
    start = time.process_time()
    train(some)
print(f"{time.process_time() - start:.1f}", end="")
"""


def by_fingers(gesture):
    label = f"{label_of(gesture)} {gesture.name.split('/')[1]}"
    return Recording.of_gesture(gesture.name, gesture.trajectory, label, gesture.subject)


def shrec_28():
    training, test = ([*map(by_fingers, load("shrec17", split))] for split in ("train", "test"))
    model = train(training, for_streams=False)
    right = [model.classify(gesture.trajectory).label == label_of(gesture) for gesture in test]
    print(f"SHREC 2017, 28 classes: {100 * np.mean(right):.1f}%", flush=True)


def poses():
    training, test = load("leap_poses", "train"), load("leap_poses", "test")
    model = train(training, TrainingSettings(held=tuple({*map(label_of, training)})))

    def frames(recordings, step=1):
        hands = [r.trajectory.positions[::step] for r in recordings]
        joints = np.concatenate(hands)
        labels = np.repeat([*map(label_of, recordings)], [*map(len, hands)])
        return (joints - joints[:, :1]).reshape(len(joints), -1), labels

    unknown, truth = frames(test)
    peer = SVC(C=10).fit(*frames(training, 3)).predict(unknown)
    singles = [r.trajectory.take([row]) for r in test for row in range(len(r.trajectory))]
    ours = np.array([model.classify(single).label for single in singles])
    print(f"Poses by frame: {np.mean(ours == truth):.1%} | RBF SVM {np.mean(peer == truth):.1%}")
    events = [list(replay(Recognizer(model), r.trajectory.samples())) for r in test]
    firsts = [(r, found[0]) for r, found in zip(test, events, strict=True) if found]
    delays = [e.stamp - r.trajectory.times[0] for r, e in firsts if e.label == label_of(r)]
    print(
        f"  as streams: first event right in {len(delays)} of {len(test)}, after "
        f"{np.median(delays):.2f} s; {np.mean([*map(len, events)]):.2f} events a recording",
        flush=True,
    )


def with_two_hands(recording):
    hand = recording.trajectory
    names = tuple(f"{side}_{name}" for side in ("left", "right") for name in hand.names)
    both = np.hstack([hand.positions * (-1, 1, 1) - (0.3, 0, 0), hand.positions])
    return replace(recording, trajectory=Trajectory(hand.times, both, names))


def costs():
    gestures = [g for g in load("shrec17", "train") if "finger_2" in g.name]
    labels = sorted({*map(label_of, gestures)})[:10]
    examples = [g for label in labels for g in [g for g in gestures if label_of(g) == label][:6]]
    with tempfile.TemporaryDirectory() as folder:
        for row, example in enumerate(examples):
            write_csv(f"{folder}/{label_of(example)}/{row}.csv", example.trajectory)
        cost = python(TRAIN_TWICE, folder)
    print(f"60 examples of a hand: {cost.output} s, {cost.megabytes:.0f} MB", flush=True)

    model = train([*map(with_two_hands, examples)])
    stream = Trajectory.concatenate([with_two_hands(g).trajectory for g in gestures[::30]])
    samples = list(replace(stream, times=np.arange(len(stream)) / 30).samples())
    best = race({"ours": lambda: list(replay(Recognizer(model), samples))}, 2)
    print(f"Two hands at 30 Hz: {best['ours'] * 30 / len(samples):.1%} of a core", flush=True)


def lesson():
    """A fourth digit is taught to a learner that has three examples of each of three."""
    with tempfile.TemporaryDirectory() as path:
        folder, person = ExampleFolder(path), Person(1)
        for digit in "222555888":
            folder.save(digit, person.draw(digit))
        learner = Learner(None, folder)
        taught = learner.teach("3", attended=True)
        for start in 0, 100, 200:
            shown = person.perform("3", start=start)
            for sample in shown.trajectory.between(shown.segments[0].start - 0.7, 1e9).samples():
                learner.step(sample)
        time.sleep(15)  # As long as a person takes.
        learner.poll()
        start = time.perf_counter()
        learner.attend()
        while not taught.done:
            time.sleep(0.005)
            learner.poll()
        waited = time.perf_counter() - start
        learner.close()
        examples = folder.read()[0]
    cpu = race({"ours": lambda: train(examples)}, 2)["ours"]
    print(f"A lesson ({taught.message}): {waited:.2f} s by the clock, {cpu:.2f} s of training")


if __name__ == "__main__":
    with threadpool_limits(1):
        shrec_28()
        poses()
        costs()
        lesson()
