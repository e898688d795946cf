"""EM and PCA beside scikit-learn's, at the sizes that training uses, on random numbers."""

import warnings

import numpy as np
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits
from timing import race

from trajsig_ros.models.fisher import FisherEncoder
from trajsig_ros.models.mixture import expectation_maximisation
from trajsig_ros.models.pca import principal_axes


def main():
    random = np.random.default_rng(0)
    frames, rows = random.normal(size=(4000, 13)), random.normal(size=(500, 3800))
    shares, ridge = random.dirichlet(np.ones(24), 4000).T, 0.03 * np.eye(13)
    same = {"tol": 0, "reg_covar": 0.03, "init_params": "random_from_data"}
    work = {
        "EM, full covariances": (
            lambda: expectation_maximisation(frames, shares, ridge, 20),
            lambda: GaussianMixture(24, max_iter=20, **same).fit(frames),
        ),
        "EM of a Fisher encoder": (
            lambda: FisherEncoder.fit(frames[None, :, :12], [12], 16, [1]),
            lambda: GaussianMixture(16, covariance_type="diag", max_iter=6, **same).fit(
                frames[:2400, :12]
            ),
        ),
        "PCA": (lambda: principal_axes(rows - rows.mean(axis=0)), lambda: PCA().fit(rows)),
    }
    for title, (ours, theirs) in work.items():
        best = race({"ours": ours, "theirs": theirs})
        print(f"{title}: {1e3 * best['ours']:.1f} ms, {best['theirs'] / best['ours']:.1f}x")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main()
