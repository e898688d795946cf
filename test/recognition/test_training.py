from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from sklearn.model_selection import cross_val_score

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.archive import read_archive
from trajsig_ros.recognition.estimator import GestureClassifier
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.recognition.recognizer import Recognizer, replay
from trajsig_ros.recognition.training import TrainingSettings, train
from trajsig_ros.simulation.person import DIGITS, Person
from trajsig_ros.trajectory.recording import Recording, Segment, with_labels
from trajsig_ros.trajectory.types import Trajectory


def named(model, trajectories):
    """Each one's label, or - if it is rejected."""
    results = map(model.classify, trajectories)
    return "".join(result.label if result.accepted else "-" for result in results)


def events(model, trajectory):
    return "".join(event.label for event in replay(Recognizer(model), trajectory.samples()))


def with_gap(drawing):
    positions = drawing.positions.copy()
    positions[15:19] = np.nan
    return replace(drawing, positions=positions)


def with_rests(drawing):
    rows = np.clip(np.arange(-90, len(drawing) + 90), 0, len(drawing) - 1)
    return replace(drawing, times=np.arange(len(rows)) / 30, positions=drawing.positions[rows])


@pytest.mark.parametrize(
    "change",
    [
        lambda d: d,
        lambda d: replace(d, times=d.times * 2.5 + 1.7e9),
        lambda d: replace(d, positions=d.positions * 0.4 + (3, -2, 1)),
        lambda d: d.take(slice(None, None, 3)),
        with_gap,
        with_rests,
    ],
    ids=["plain", "slow", "small elsewhere", "10 Hz", "gap", "rests"],
)
def test_a_new_persons_digits_are_known(model, change):
    person = Person(20)
    assert named(model, [change(person.draw(digit)) for digit in DIGITS]) == "0123456789"


@pytest.mark.parametrize("samples", [1, 2, 60])
def test_rest_is_rejected_with_a_finite_result(model, samples):
    result = model.classify(Person().rest(2).take(slice(samples)))
    assert (result.accepted, result.confidence) == (False, 0)


def test_one_example_a_class_is_enough(drawn):
    model, person = train(drawn(DIGITS, [1])), Person(1)
    assert events(model, person.perform("9081726354").trajectory) == "9081726354"


def test_a_single_class_rejects_other_motion(drawn):
    model, person = train(drawn("888", [1])), Person(1)
    assert named(model, map(person.draw, "81748")) == "8---8"
    assert events(model, person.perform("81748").trajectory) == "88"


def test_none_examples_silence_a_look_alike(drawn):
    unwanted = [Recording.of_gesture(e.name, e.trajectory, "None") for e in drawn("66", range(3))]
    model = train(drawn("00", range(3)) + unwanted)
    assert model.labels == ("0",)
    assert events(model, Person(7).perform("0660").trajectory) == "00"


def test_direction_counts_unless_the_model_is_view_invariant(model, drawn):
    turn = Rotation.from_rotvec((2.0, 1.0, -1.5)).as_matrix()
    stream = Person(20).perform("2457").trajectory
    turned = replace(stream, positions=stream.positions @ turn + 2)
    assert events(model, turned) != "2457"
    invariant = train(drawn("24572457", range(4)), TrainingSettings(view_invariant=True))
    assert events(invariant, turned) == "2457"


@pytest.mark.parametrize(
    ("method", "descriptor"),
    [
        ("gmm-bayes", "motion"),
        ("dtw", "signature"),
        ("fv-svm", "lrfb"),
        ("mahalanobis", "motion"),
        ("fourier", "motion"),
    ],
)
def test_other_methods_work_from_a_file_and_on_a_stream(method, descriptor, drawn, tmp_path):
    train(drawn("148148", range(5)), TrainingSettings(method, descriptor)).save(tmp_path / "model")
    model = GestureModel.load(tmp_path / "model")
    assert events(model, Person(2).perform("841").trajectory) == "841"


def test_bad_examples_are_warned_of(drawn, model):
    assert model.warnings == ()
    person = Person(0)
    bad = {
        "wrong": person.draw("8"),
        "stub": person.draw("2").take(slice(2)),
        "still": person.rest(2),
    }
    examples = drawn("258", range(5)) + [Recording.of_gesture(n, t, "2") for n, t in bad.items()]
    twins = [
        Recording.of_gesture(example.name, example.trajectory, "five", example.subject)
        for example in drawn("555", range(5))[2::3]
    ]
    warnings = "\n".join(train(examples + twins).warnings)
    assert "wrong may be mislabelled: it looks like '8', not '2'" in warnings
    assert "stub is left out: too short" in warnings
    assert "still barely moves" in warnings
    assert "'5' and 'five' are confused" in warnings


def test_data_that_cannot_be_learned_says_why():
    two = Person().draw("2")
    still = Trajectory.of_point(np.arange(9), np.ones((9, 3)))
    for recordings, cause in [
        ([Recording.of_gesture("a", two, "none")], "no labelled gesture"),
        ([Recording.of_gesture("a", still, "x")], "'x' has no usable example: a is left out"),
        ([Recording.of_gesture("a", replace(two, times=two.times * 1e3), "x")], "in seconds"),
        ([Recording("a", two, (Segment(0, 1, "x"),) * 10_001)], "over the limit of 10000"),
    ]:
        with pytest.raises(TrajsigError, match=cause):
            train(recordings)


def test_it_works_with_scikit_learns_model_selection(drawn):
    examples = drawn("25", range(4))
    labels = [int(example.segments[0].label) for example in examples]
    scores = cross_val_score(GestureClassifier(), [e.trajectory for e in examples], labels, cv=2)
    assert scores.tolist() == [1, 1]


def test_real_digits_of_new_people_are_accepted_and_letters_rejected(data):
    model = train(read_archive(data / "motion/air_digits.npz", "train"))
    digits = read_archive(data / "motion/air_digits.npz", "test")
    letters = with_labels(read_archive(data / "motion/air_letters.npz", "test"), "acdefhj")
    found = named(model, [digit.trajectory for digit in digits])
    assert np.mean([a == b.segments[0].label for a, b in zip(found, digits, strict=True)]) >= 0.95
    assert named(model, [letter.trajectory for letter in letters]).count("-") >= 0.9 * len(letters)
