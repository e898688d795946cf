import numpy as np
import pytest

from trajsig_ros.models.mixture import Mixture
from trajsig_ros.plots.signatures import plot_band, plot_confusions, plot_mixture

CLUSTER = Mixture(np.ones(1), np.array([[0.5, 2.0]]), np.array([[[0.04, 0.05], [0.05, 0.25]]]))


def test_an_ellipse_lies_two_deviations_out():
    (ellipse,) = plot_mixture(CLUSTER, [np.zeros((5, 1))], ["κ"]).axes[0].patches
    outline = ellipse.get_patch_transform().transform([[1, 0], [0.6, 0.8], [0, -1]]) - [0.5, 2]
    squared = np.einsum("ni,ij,nj->n", outline, np.linalg.inv(CLUSTER.covariances[0]), outline)
    assert squared == pytest.approx(4)


def test_the_band_is_two_deviations_wide():
    (band,) = plot_band(CLUSTER.regress([0.5, 0.5]), [], ["κ"]).axes[0].collections
    heights = band.get_paths()[0].vertices[:, 1]
    half = 2 * np.sqrt(0.25 - 0.05**2 / 0.04)
    assert (heights.min(), heights.max()) == pytest.approx((2 - half, 2 + half))


def test_confusions_have_a_row_for_each_true_class():
    figure = plot_confusions({"m": np.array([[0.75, 0.25], [0, 1]])}, ["$a^$", "b"])
    figure.draw_without_rendering()
    cells = {text.get_position(): text.get_text() for text in figure.axes[0].texts}
    assert cells == {(0, 0): "75", (1, 0): "25", (1, 1): "100"}
