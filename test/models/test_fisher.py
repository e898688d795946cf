import numpy as np
from scipy.special import softmax
from scipy.stats import norm

from trajsig_ros.models.fisher import SOFTNESS, FisherEncoder


def textbook(encoder, description, weights_in_time):
    """The improved Fisher vector of one block in one time bin, as (2 * features, components)."""
    x = ((description - encoder.centre) / encoder.spread)[:, :, None]
    deviations, weights = np.sqrt(encoder.variances), encoder.weights[0]
    logs = np.log(weights) + norm.logpdf(x, encoder.means, deviations).sum(axis=1)
    shares = softmax(logs / SOFTNESS, axis=1)[:, None] * weights_in_time[:, None, None]
    z = (x - encoder.means) / deviations
    gradients = np.vstack([(shares * z).sum(axis=0), (shares * (z**2 - 1)).sum(axis=0) / 2**0.5])
    roots = np.sign(gradients) * np.sqrt(abs(gradients) / np.sqrt(weights))
    return roots / np.linalg.norm(roots)


def test_each_bin_holds_the_textbook_fisher_vector():
    descriptions = np.random.default_rng(0).normal(2, (1, 3, 5), (20, 30, 3))
    encoder = FisherEncoder.fit(descriptions, [3], 4, (1, 2))
    bins = encoder.encode(descriptions[:1]).reshape(6, 3, 4) * 3**0.5
    phase = (np.arange(30) + 0.5) / 30
    in_time = [np.ones(30), *(np.maximum(1 - 2 * abs(phase - mid), 0) for mid in (0.25, 0.75))]
    for index, weights in enumerate(in_time):
        np.testing.assert_allclose(
            bins[:, index], textbook(encoder, descriptions[0], weights), atol=3e-3
        )


def test_the_papers_layout_has_26880_values_of_unit_length_even_for_constant_input():
    encoder = FisherEncoder.fit(np.ones((2, 50, 14)), [14], 64, (1, 2, 4, 8))
    vectors = encoder.encode(np.ones((1, 50, 14)))
    assert vectors.shape == (1, 26_880)
    np.testing.assert_allclose(np.linalg.norm(vectors), 1, atol=1e-3)
