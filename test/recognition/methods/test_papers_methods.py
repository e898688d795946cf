import numpy as np
import pytest

from trajsig_ros.descriptors.catalog import DESCRIPTORS, Descriptor
from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.archive import read_archive
from trajsig_ros.io.stored import FileFormat
from trajsig_ros.recognition.methods.dtw import NearestWarp
from trajsig_ros.recognition.methods.fourier import Fourier, coefficients
from trajsig_ros.recognition.methods.gmm_bayes import GmmBayes, class_mixtures
from trajsig_ros.recognition.methods.mahalanobis import Mahalanobis
from trajsig_ros.recognition.model_file import METHOD
from trajsig_ros.recognition.training import TrainingSettings, train
from trajsig_ros.trajectory.types import Trajectory

each_method = pytest.mark.parametrize("method", [NearestWarp, GmmBayes, Mahalanobis, Fourier])


def flat_gesture(label, random):
    """A C, an S or a figure of eight, exactly in a plane."""
    u = np.linspace(0, 1, random.integers(40, 90)) ** random.uniform(0.9, 1.1)
    x, y = [
        (np.cos(4 * u), np.sin(4 * u)),
        (np.sin(2 * np.pi * u), 4 * u),
        (np.sin(4 * np.pi * u), 2 * np.sin(2 * np.pi * u)),
    ][label]
    xyz = np.column_stack([x, y, 0 * u]) * random.uniform(0.09, 0.11, 3)
    return Trajectory.of_point(np.arange(len(u)) / 30, xyz)


def waves(classes, seed=0):
    """Descriptions of unequal length, with a constant third feature."""
    random = np.random.default_rng(seed)
    phases = [(1 + label) * np.linspace(0, 5, random.integers(30, 70)) for label in classes]
    clean = [np.column_stack([np.sin(phase), np.cos(phase), 0 * phase]) for phase in phases]
    return [one + random.normal(0, [0.1, 0.1, 0], one.shape) for one in clean]


@each_method
@pytest.mark.parametrize("name", DESCRIPTORS)
def test_flat_gestures_are_told_apart_from_one_example_each(method, name):
    random, descriptor = np.random.default_rng(0), Descriptor(name)
    described = [descriptor.describe(flat_gesture(label % 3, random)) for label in range(12)]
    model = method.fit(described[:3], np.arange(3), descriptor.blocks(1))
    assert [model.scores(one).argmax() for one in described[3:]] == [0, 1, 2] * 3


@each_method
@pytest.mark.parametrize("classes", [[0], [0, 0, 0], [0, 1], [0, 1, 1, 0, 0, 1]], ids=str)
def test_junk_fits_no_class_and_the_model_survives_a_file(method, classes, tmp_path):
    model = method.fit(waves(classes), np.array(classes), [2, 1])
    FileFormat("method", METHOD).write(tmp_path / "model", model)
    loaded = FileFormat("method", METHOD).read(tmp_path / "model")
    genuine, junk = waves([0, 6], seed=1)
    assert model.scores(genuine).shape == (max(classes) + 1,)
    assert model.scores(genuine)[0] > model.scores(junk).max() > -np.inf
    np.testing.assert_array_equal(loaded.scores(genuine), model.scores(genuine))


@each_method
def test_constant_descriptions_score_finitely_and_other_widths_are_refused(method):
    model = method.fit([np.zeros((1, 4)), np.zeros((50, 4))], np.arange(2), [4])
    assert np.isfinite([model.scores(np.zeros((50, 4))), model.scores(np.ones((1, 4)))]).all()
    with pytest.raises(TrajsigError, match="shape"):
        model.scores(np.zeros((50, 5)))


def test_warping_starts_from_an_empty_database():
    database, queries = NearestWarp(), waves([0, 1, 2], seed=1)
    assert len(database.scores(queries[0])) == 0
    for label, example in enumerate(waves([0, 1, 2])):
        database = database.with_example(example, label)
        assert [database.scores(one).argmax() for one in queries[: label + 1]] == [
            *range(label + 1)
        ]


def test_a_generalised_reference_is_nearer_than_any_noisy_example():
    classes, (query,) = np.arange(20) % 2, waves([1], seed=1)
    general = NearestWarp.fit(waves(classes), classes, [3], generalise=True)
    assert len(general.templates) == 2
    assert general.scores(query).argmax() == 1
    assert (
        general.scores(query)[1] > NearestWarp.fit(waves([0, 1]), classes[:2], [3]).scores(query)[1]
    )


def test_occluded_matching_finds_the_class_that_warping_misses():
    walks = np.random.default_rng(0).normal(size=(8, 50, 2)).cumsum(axis=1)
    database = NearestWarp.fit(walks, np.arange(8), [2])
    parts = walks[:, np.r_[3:10, 30:38]]
    assert [database.occluded_scores(part, 0.3).argmax() for part in parts] == [*range(8)]
    assert [database.scores(part).argmax() for part in parts] != [*range(8)]


def test_bayes_rule_with_priors():
    classes = np.arange(6) % 2
    examples, (query,) = waves(classes), waves([0], seed=1)
    model = GmmBayes.fit(examples, classes, [3], priors=[1, 3])
    timed = np.column_stack([np.linspace(0, 1, len(query)), model.standardiser(query)])
    groups = model.standardiser.by_class(examples, classes)
    likelihoods = [class_mixtures(group, [3])[0].log_density(timed).sum() for group in groups]
    expected = likelihoods + np.log([0.25, 0.75])
    np.testing.assert_allclose(model.scores(query) * query.size, expected, rtol=1e-4)
    twins = GmmBayes.fit([query, query], np.arange(2), [3], priors=[1, 3])
    np.testing.assert_allclose(twins.posteriors(query), [0.25, 0.75], atol=1e-3)
    with pytest.raises(TrajsigError, match="priors"):
        GmmBayes.fit(examples, classes, [3], priors=[1, 0])


def test_mahalanobis_discounts_what_varies_within_classes():
    random, classes = np.random.default_rng(0), np.arange(600) % 2
    shared = random.normal(size=600)
    examples = np.column_stack([shared + classes, shared])[:, None]
    model = Mahalanobis.fit(examples, classes, [2], share=1.0)
    assert model.scores(np.array([[2.0, 2.0]])).argmax() == 0
    assert model.scores(np.array([[-1.0, -2.0]])).argmax() == 1


def test_fourier_coefficients_equal_the_fft():
    (sequence,) = waves([0])
    real, imaginary = coefficients(sequence) * len(sequence)
    np.testing.assert_allclose(real + 1j * imaginary, np.fft.fft(sequence, axis=0)[:5], atol=1e-9)


@pytest.mark.parametrize(
    ("method", "descriptor", "least"),
    [
        ("dtw", "signature", 0.6),
        ("mahalanobis", "signature", 0.6),
        ("gmm-bayes", "signature", 0.6),
        ("fv-svm", "lrfb", 0.8),
        ("gmm-bayes", "motion", 0.95),
    ],
)
def test_air_digits_of_new_people(data, method, descriptor, least):
    path = data / "motion" / "air_digits.npz"
    settings = TrainingSettings(method=method, descriptor=descriptor)
    model = train(read_archive(path, "train"), settings)
    tests = read_archive(path, "test")
    right = [model.classify(one.trajectory).label == one.segments[0].label for one in tests]
    assert np.mean(right) > least
