import numpy as np
import pytest

from trajsig_ros.models.pca import PrincipalComponents


@pytest.mark.parametrize("count", [12, 80])
def test_equals_scikit_learn(count):
    from sklearn.decomposition import PCA

    sequences = np.random.default_rng(0).normal(size=(count, 10, 4)).cumsum(axis=1)
    ours = PrincipalComponents.fit(sequences, 0.95, frames=10)
    theirs = PCA(0.95).fit(sequences.reshape(count, -1))
    assert len(ours.axes) == theirs.n_components_
    expected = theirs.inverse_transform(theirs.transform(sequences[:1].reshape(1, -1)))
    np.testing.assert_allclose(ours.restore(ours.project(sequences[0])).ravel(), expected[0])


def test_regression_on_the_optimised_form_projects_back_with_its_band():
    random = np.random.default_rng(0)

    def shapes(frames, first, second):
        phase = np.linspace(0, np.pi, frames)[:, None]
        return 5 + first * np.sin(phase) + second * np.sin(2 * phase)

    def examples(first, second):
        sizes = random.normal([first, second], 0.1, (300, 2))
        return [shapes(random.integers(60, 90), *pair) for pair in sizes]

    one = examples(2, -1)
    components = PrincipalComponents.fit(one + examples(0, 3) + examples(-2, 0), 0.99)
    general = components.generalise(one)
    np.testing.assert_allclose(general.mean, shapes(50, 2, -1), atol=0.03)
    spread = 0.1 * np.hypot(shapes(50, 1, 0) - 5, shapes(50, 0, 1) - 5)
    np.testing.assert_allclose(general.deviation, spread, atol=0.02)


def test_one_sequence_has_no_components():
    sequence = np.arange(100.0).reshape(50, 2)
    components = PrincipalComponents.fit([sequence])
    assert components.project(sequence).shape == (0,)
    np.testing.assert_array_equal(components.generalise([sequence]).mean, sequence)
