import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from trajsig_ros.errors import TrajsigError
from trajsig_ros.models.mixture import (
    Mixture,
    dissimilarity,
    fit_cluster,
    fit_mixture,
    merge_similar,
)


def random_mixture(seed, components=4, dimension=3):
    random = np.random.default_rng(seed)
    roots = random.normal(size=(components, dimension, dimension))
    covariances = roots @ roots.transpose(0, 2, 1) + 0.1 * np.eye(dimension)
    means = 2 * random.normal(size=(components, dimension))
    return Mixture(random.dirichlet(np.full(components, 5.0)), means, covariances)


def moments(mixture):
    mean = mixture.weights @ mixture.means
    apart = mixture.means - mean
    spread = mixture.covariances + apart[:, :, None] * apart[:, None]
    return mean, np.tensordot(mixture.weights, spread, 1)


def test_density_equals_scipy():
    mixture, samples = random_mixture(0), np.random.default_rng(1).normal(size=(20, 3))
    parts = zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
    expected = sum(w * multivariate_normal(mean, cov).pdf(samples) for w, mean, cov in parts)
    np.testing.assert_allclose(mixture.log_density(samples), np.log(expected))


def test_em_reaches_the_optimum_that_scikit_learn_finds():
    from sklearn.mixture import GaussianMixture

    random = np.random.default_rng(0)
    samples = 1e4 + np.vstack(
        [
            random.normal(size=(n, 2)) @ random.normal(size=(2, 2)) + at
            for n, at in [(300, 0), (500, 4)]
        ]
    )
    ours = fit_mixture(samples, 2, floor=1e-6, tolerance=1e-9)
    theirs = GaussianMixture(2, tol=1e-9, random_state=0).fit(samples)
    mine, peer = ours.weights.argsort(), theirs.weights_.argsort()
    np.testing.assert_allclose(ours.means[mine], theirs.means_[peer], atol=1e-4, rtol=0)
    np.testing.assert_allclose(ours.covariances[mine], theirs.covariances_[peer], atol=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_regression_and_band_equal_gmr(seed):
    gmr = pytest.importorskip("gmr")
    mixture, times = random_mixture(seed), np.linspace(-3, 3, 7)
    peer = gmr.GMM(len(mixture), mixture.weights, mixture.means, mixture.covariances)
    mean, covariance = mixture.regress(times)
    np.testing.assert_allclose(mean, peer.predict(np.array([0]), times[:, None]), atol=1e-9)
    for index, time in enumerate(times):
        given = peer.condition(np.array([0]), np.array([time]))
        expected = moments(Mixture(given.priors, given.means, given.covariances))[1]
        np.testing.assert_allclose(covariance[index], expected, atol=1e-9)


def test_dissimilarity_equals_the_integral():
    mixture = Mixture(np.array([0.2, 0.8]), np.array([[0.0], [1.5]]), np.array([[[1.0]], [[4.0]]]))
    x = np.linspace(-30, 30, 6001)
    overlap = np.sqrt(norm(0, 1).pdf(x) * norm(1.5, 2).pdf(x)).sum() * 0.01
    found = dissimilarity(mixture, np.array([0, 1]), np.array([1, 1]))
    assert found == pytest.approx([0.4 * (1 - overlap), 0])


def test_merging_joins_twins_only_and_keeps_the_moments():
    base = random_mixture(3)
    doubled = Mixture(
        np.tile(base.weights / 2, 2),
        np.vstack([base.means, base.means + 0.01]),
        np.vstack([base.covariances] * 2),
    )
    merged = merge_similar(doubled)
    np.testing.assert_allclose(np.sort(merged.weights), np.sort(base.weights))
    single = merge_similar(doubled, threshold=1.0)
    assert len(single) == 1
    np.testing.assert_allclose(single.means[0], moments(doubled)[0])
    np.testing.assert_allclose(single.covariances[0], moments(doubled)[1])


def test_cluster_generalises_sequences_of_unequal_length_to_any_length():
    random = np.random.default_rng(0)

    def wave(frames):
        return np.sin(np.linspace(0, 2 * np.pi, frames))[:, None]

    cluster = fit_cluster([wave(n) + 0.1 * random.normal(size=(n, 1)) for n in (191, 127, 153)], 8)
    for frames in (63, 191):
        general = cluster.regress(np.linspace(0, 1, frames))
        assert np.abs(general.mean - wave(frames)).mean() < 0.04
        assert np.median(general.deviation) == pytest.approx(0.1, rel=0.2)


@pytest.mark.parametrize("frames", [1, 2, 50])
def test_constant_and_tiny_inputs_fit(frames):
    general = fit_cluster([np.full((frames, 3), 7.0)]).regress([0.0, 0.5, 1.0])
    np.testing.assert_allclose(general.mean, 7.0)
    assert np.isfinite(general.deviation).all()


def test_bad_input_is_named():
    with pytest.raises(TrajsigError, match="finite"):
        fit_mixture(np.array([[np.nan]]), 1)
    with pytest.raises(TrajsigError, match="positive definite"):
        Mixture(np.ones(1), np.zeros((1, 2)), np.zeros((1, 2, 2)))
