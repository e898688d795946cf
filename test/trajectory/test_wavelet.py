import numpy as np
import pytest
import pywt

from trajsig_ros.trajectory.smoothing import smooth, wavelet_approximation


@pytest.mark.parametrize(("wavelet", "level"), [("db5", 3), ("db4", 2)])
def test_equals_the_stationary_transform_without_its_details(wavelet, level):
    values = np.random.default_rng(0).normal(size=256).cumsum()
    step_means = np.convolve(values, [1 / 8, 3 / 4, 1 / 8], "same")
    coarse, *details = pywt.swt(step_means, wavelet, level, trim_approx=True)
    expected = pywt.iswt([coarse, *np.zeros_like(details)], wavelet)
    positions = np.tile(values[:, None, None], 3)
    found = wavelet_approximation(np.arange(256) / 100, positions, 2**level / 100, wavelet, level)
    np.testing.assert_allclose(found[70:-70, 0, 0], expected[70:-70], atol=1e-9)


@pytest.mark.parametrize("count", [400, 4000])
def test_removes_noise_without_shrinking_the_curve_at_any_sampling(count):
    random = np.random.default_rng(0)
    times = np.linspace(0, 4, count) + random.uniform(-1, 1, count) / count
    circle = 0.1 * np.column_stack([np.cos(6 * times), np.sin(6 * times), times])[:, None]
    inner = slice(count // 5, -count // 5)
    errors = {
        name: np.abs(smooth(times, circle, name, 0.1) - circle)[inner].max()
        for name in ("wavelet", "moving-average")
    }
    assert errors["wavelet"] < 0.1 * errors["moving-average"]
    noisy = circle + random.normal(0, 1e-3, circle.shape)
    assert (smooth(times, noisy, "wavelet", 0.1) - circle)[inner].std() < 4e-4


@pytest.mark.parametrize("count", [1, 2, 3, 20])
def test_short_motions_keep_their_ends(count):
    positions = np.random.default_rng(0).normal(size=(count, 2, 3))
    smoothed = smooth(np.arange(count) / 100, positions, "wavelet", 0.1)
    np.testing.assert_allclose(smoothed[[0, -1]], positions[[0, -1]], atol=1e-9)
