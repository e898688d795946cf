import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trajsig_ros.errors import TrajsigError
from trajsig_ros.models.dtw import Templates, match_occluded, warp

lengths = st.integers(1, 40)
seeds = st.integers(0, 10_000)


def walks(seed, *frames):
    random = np.random.default_rng(seed)
    return [random.normal(size=(count, 1 + seed % 6)).cumsum(axis=0) for count in frames]


def gaps(first, second, path):
    return np.linalg.norm(first[path[:, 0]] - second[path[:, 1]], axis=1)


@given(seeds, lengths, lengths)
def test_distance_and_path_equal_dtaidistance(seed, rows, columns):
    peer = pytest.importorskip("dtaidistance.dtw_ndim")
    first, second = walks(seed, rows, columns)
    distance, path = warp(first, second)
    assert distance == pytest.approx(peer.distance(first, second))
    assert path.tolist() == [list(pair) for pair in peer.warping_path(first, second)]


@pytest.mark.parametrize("radius", [0, 1, 4, 12])
def test_band_equals_dtaidistance(radius):
    peer = pytest.importorskip("dtaidistance.dtw_ndim")
    first, second = walks(radius, 40, 40)
    expected = peer.distance(first, second, window=radius + 1)
    assert warp(first, second, radius / 40).distance == pytest.approx(expected)


@given(seeds, lengths, st.integers(1, 400), st.sampled_from([0, 0.02, 0.2, 1]), st.booleans())
def test_every_band_admits_a_path_that_costs_the_distance(seed, rows, columns, band, swap):
    first, second = walks(seed, rows, columns)[:: -1 if swap else 1]
    distance, path = warp(first, second, band)
    assert path[0].tolist() == [0, 0]
    assert path[-1].tolist() == [len(first) - 1, len(second) - 1]
    assert set(map(tuple, np.diff(path, axis=0))) <= {(0, 1), (1, 0), (1, 1)}
    assert distance == pytest.approx(np.linalg.norm(gaps(first, second, path)))
    assert distance >= warp(first, second).distance - 1e-9
    assert Templates.of([second]).distances(first, band) == pytest.approx([distance], rel=1e-4)


def test_plain_cost_is_summed_along_the_path():
    first, second = walks(0, 30, 45)
    distance, path = warp(first, second, squared=False)
    assert distance == pytest.approx(gaps(first, second, path).sum())
    assert distance < gaps(first, second, warp(first, second).path).sum()


def test_templates_of_any_lengths_equal_single_pairs():
    query, *sequences = walks(1, 33, *range(1, 71))
    templates = Templates.of(sequences)
    expected = [warp(query, sequence).distance for sequence in sequences]
    assert templates.distances(query) == pytest.approx(expected, rel=1e-5)
    np.testing.assert_allclose(list(templates)[40], sequences[40], rtol=1e-6)


@given(seeds, st.integers(1, 5), st.integers(0, 5))
def test_occluded_matching_equals_brute_force(seed, frames, extra):
    query, reference = walks(seed, frames, frames + extra)
    choices = itertools.combinations(range(len(reference)), frames)
    best = min(choices, key=lambda rows: np.linalg.norm(query - reference[list(rows)]))
    distance, path = match_occluded(query, reference)
    assert tuple(path[:, 1]) == best
    assert distance == pytest.approx(np.linalg.norm(query - reference[list(best)]))


def test_occlusion_costs_nothing_where_warping_pays():
    (whole,) = walks(2, 60)
    seen = np.r_[5:20, 40:55]
    distance, path = match_occluded(whole[seen], whole)
    assert distance == 0
    assert path[:, 1].tolist() == seen.tolist()
    assert warp(whole[seen], whole).distance > 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: warp(np.zeros((0, 2)), np.zeros((3, 2))), "must have frames"),
        (lambda: warp(np.full((3, 2), np.nan), np.zeros((3, 2))), "finite"),
        (lambda: warp(np.zeros((3, 2)), np.zeros((3, 4))), "shape"),
        (lambda: warp(np.zeros((3, 2)), np.zeros((3, 2)), -1), "band"),
        (lambda: warp(np.zeros((40_000, 1)), np.zeros((40_000, 1))), "limit"),
        (lambda: match_occluded(np.zeros((4, 2)), np.zeros((3, 2))), "longer"),
        (lambda: Templates.of([]), "no templates"),
        (lambda: Templates.of(walks(2, 3, 4)).distances(np.zeros((3, 3)), 0.1), "one length"),
        (lambda: Templates(np.zeros((1, 3, 4, 32)), np.array([5])), "lengths"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(TrajsigError, match=message):
        call()
