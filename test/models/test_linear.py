import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from trajsig_ros.models.linear import RIDGE, fit_hinge, fit_least_squares


def blobs(count):
    classes = np.random.default_rng(0).integers(3, size=count)
    noise = np.random.default_rng(1).normal(0, 0.4, (count, 5))
    return (np.eye(5)[classes] + noise).astype(np.float32), classes


def test_least_squares_and_its_held_out_scores_equal_kernel_ridge():
    vectors, classes = blobs(40)
    groups = np.arange(40) % 2  # Too few groups for the discriminants, which leaves plain ridge.
    linear, held_out = fit_least_squares(vectors, classes, groups)
    peer, targets = KernelRidge(RIDGE, kernel="poly", degree=1, gamma=1), np.eye(3)[classes]
    np.testing.assert_allclose(
        linear(vectors), peer.fit(vectors, targets).predict(vectors), atol=1e-3
    )
    expected = cross_val_predict(peer, vectors, targets, groups=groups, cv=LeaveOneGroupOut())
    np.testing.assert_allclose(held_out, expected, atol=1e-3)


def test_hinge_equals_libsvm():
    vectors, classes = blobs(60)
    peer = OneVsRestClassifier(SVC(kernel="linear")).fit(vectors, classes)
    found = fit_hinge(vectors, classes)(vectors)
    np.testing.assert_allclose(found, peer.decision_function(vectors), atol=1e-2)
