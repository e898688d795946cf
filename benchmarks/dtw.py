"""DTW against dtaidistance, aeon and tslearn: many templates, and one pair with its path."""

import numpy as np
from aeon.distances import dtw_alignment_path, dtw_pairwise_distance
from dtaidistance import dtw_cc, dtw_ndim
from timing import race
from tslearn.metrics import cdist_dtw, dtw_path

from trajsig_ros.models.dtw import Templates, warp

FEATURES = 4


def report(title, contenders, repeats):
    def repeated(work):
        return lambda: [work() for _ in range(repeats)]

    times = race({name: repeated(work) for name, work in contenders.items()}, rounds=3)
    ours = times.pop("trajsig")
    peers = ", ".join(f"{name} {1e3 * time / repeats:.3g}" for name, time in times.items())
    print(f"{title}: {1e3 * ours / repeats:.3g} ms ({peers}): {min(times.values()) / ours:.1f}x")


def measure(length, count):
    walks = np.random.default_rng(0).normal(size=(count + 1, length, FEATURES)).cumsum(axis=1)
    query, others = walks[0], walks[1:]
    channels_first = np.ascontiguousarray(walks.transpose(0, 2, 1))
    templates = Templates.of(others)
    expected = [dtw_ndim.distance_fast(query, other, use_pruning=False) for other in others[:3]]
    np.testing.assert_allclose(templates.distances(query)[:3], expected, rtol=1e-3)
    row = ((0, 1), (1, count + 1))
    many = {
        "trajsig": lambda: templates.distances(query),
        "dtaidistance": lambda: dtw_ndim.distance_matrix_fast(
            walks, block=row, compact=True, parallel=False
        ),
        "aeon": lambda: dtw_pairwise_distance(channels_first[:1], channels_first[1:]),
        "tslearn": lambda: cdist_dtw(walks[:1], others),
    }
    report(f"{count} templates of {length}", many, max(1, 500 // length))
    pair = {
        "trajsig": lambda: warp(query, others[0]),
        "dtaidistance": lambda: dtw_cc.warping_path_ndim(query, others[0], FEATURES),
        "aeon": lambda: dtw_alignment_path(channels_first[0], channels_first[1]),
        "tslearn": lambda: dtw_path(query, others[0]),
    }
    report(f"pair of {length} with path", pair, max(1, 2_000_000 // length**2))


if __name__ == "__main__":
    for length, count in [(50, 100), (200, 100), (2000, 30)]:
        measure(length, count)
