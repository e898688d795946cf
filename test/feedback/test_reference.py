import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trajsig_ros.errors import TrajsigError
from trajsig_ros.feedback.comparison import compare
from trajsig_ros.feedback.curation import convergence, rank_demonstrations
from trajsig_ros.feedback.reference import Reference, ReferenceSettings, build_reference
from trajsig_ros.feedback.reproduction import mean_path
from trajsig_ros.trajectory.types import Trajectory

VERSION_1 = Path(__file__).parents[1] / "fixtures/version1/arch.reference"


def test_the_mean_is_the_true_curve_and_the_band_is_narrow_where_all_agree(perform, arch):
    demonstrations = []
    for number, height in enumerate(np.linspace(-0.06, 0.06, 7)):
        each = perform(clock=((0, 2 + 0.3 * (number % 3), 5), (0, 0.5, 1)))
        each.positions[:, 0, 2] += height * (1 - each.positions[:, 0, 0] / 0.8) ** 2
        demonstrations.append(each)
    (variant,) = build_reference(demonstrations, ReferenceSettings(ignore="nothing")).variants
    truth = arch(np.linspace(0, 1, 2000))
    assert np.linalg.norm(variant.course.path[:, None] - truth, axis=2).min(axis=1).max() < 0.004
    band = variant.band(variant.course)
    start, end = (band.deviation([at] * 3, 0.1 * np.eye(3)[:, None])[:, 0] for at in (3, -1))
    assert start[2] < 1 and start[1] > 1.5 * start[2] and end.min() > 2


def test_a_gap_in_a_demonstration_does_not_bend_the_mean(perform, arch, caplog):
    gappy = perform()
    gappy.positions[(gappy.times > 0.7) & (gappy.times < 2)] = np.nan
    (variant,) = build_reference([perform(), gappy], ReferenceSettings(ignore="nothing")).variants
    truth = arch(np.linspace(0, 1, 2000))
    assert np.linalg.norm(variant.course.path[:, None] - truth, axis=2).min(axis=1).max() < 0.01
    assert "demonstration 2: tracking is lost for 1.3 s" in caplog.text


def test_separate_ways_are_not_averaged(perform):
    def mirrored(trial):
        return replace(trial, positions=trial.positions * [1, -2, -1])

    ways = [perform(1), mirrored(perform(2)), perform(3), mirrored(perform(4)), perform(5)]
    reference = build_reference(ways)
    assert [variant.members.tolist() for variant in reference.variants] == [[0, 2, 4], [1, 3]]
    assert compare(reference, mirrored(perform(6))).score > 0.75


def test_curating_finds_the_odd_demonstrations(perform, caplog):
    demonstrations = [perform(seed) for seed in range(1, 9)]
    demonstrations[2].positions[:, 0, 2] *= 1.6
    demonstrations[5] = replace(demonstrations[5], positions=demonstrations[5].positions[::-1])
    ranking = rank_demonstrations(build_reference(demonstrations, names="abcdefgh"))
    assert [(each.name, each.variant) for each in ranking[-2:]] == [("c", 0), ("f", None)]
    assert [each.outlier for each in ranking] == [False] * 6 + [True] * 2
    assert "f goes backwards and is left out" in caplog.text


def test_more_demonstrations_change_it_less(perform):
    demonstrations = [perform(seed) for seed in range(1, 13)]
    one, few, plenty = (convergence(build_reference(demonstrations[:n])) for n in (1, 4, 12))
    assert (one.settled, few.settled, plenty.settled) == (False, False, True)
    assert plenty.change < few.change / 2


def test_a_saved_reference_gives_the_same_results_and_can_be_extended(perform, tmp_path):
    demonstrations = [perform(seed) for seed in range(1, 5)]
    demonstrations[0].positions[100:105] = np.nan
    build_reference(demonstrations[:3]).save(tmp_path / "a")
    loaded, trial = Reference.load(tmp_path / "a"), perform(9, clock=((0, 2), (0, 1)))
    for got, count in (
        (loaded, 3),
        (loaded.extended(demonstrations[3]), 4),
        (loaded.without(loaded.demonstrations[-1]), 2),
    ):
        wanted = build_reference(demonstrations[:count])
        assert compare(got, trial).record(True) == compare(wanted, trial).record(True)


def test_format_version_1_always_loads(perform):
    """The file is build_reference([perform(seed, rate=15) for seed in (1, 2, 3)])."""
    reference = Reference.load(VERSION_1)
    assert compare(reference, perform(4)).advice == ()
    assert compare(reference, perform(4, clock=((0, 2), (0, 1)))).advice[0].kind == "too_fast"
    assert len(reference.extended(perform(4)).variants[0].members) == 4


def test_limits_are_refused_by_name(perform):
    trial = perform()
    crowd = Trajectory(
        trial.times, trial.positions.repeat(129, axis=1), tuple(map(str, range(129)))
    )
    long = Trajectory.of_point(np.arange(30_000) / 100, np.zeros((30_000, 3)))
    for demonstrations, cause in [
        ([], "1 to 200"),
        ([trial] * 201, "1 to 200"),
        ([crowd], "129 points, over the limit of 128"),
        ([long] * 200, "over the limit of 4000000 positions"),
        ([replace(trial, frame="a"), replace(trial, frame="b")], "demonstration 2: it is in frame"),
    ]:
        with pytest.raises(TrajsigError, match=cause):
            build_reference(demonstrations)


def refused_or_usable(path, trial):
    try:
        reference = Reference.load(path)
    except TrajsigError as error:
        assert str(error).startswith(str(path))
        return
    try:
        json.dumps([compare(reference, trial).record(True), reference.summary()], allow_nan=False)
        assert np.isfinite(mean_path(reference).positions).all()
    except TrajsigError:
        pass


@given(st.data())
def test_damaged_bytes_get_a_clear_error(tmp_path_factory, perform, data):
    content = bytearray(VERSION_1.read_bytes())
    for _ in range(data.draw(st.integers(1, 5))):
        content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path = tmp_path_factory.getbasetemp() / "damaged.reference"
    path.write_bytes(content[: data.draw(st.sampled_from([None, 0, 100, len(content) // 2]))])
    refused_or_usable(path, perform())


CHANGES = (
    lambda a: a[:0],
    lambda a: a[:-1],
    lambda a: a[..., :1],
    lambda a: a[None],
    lambda a: a[::-1],
    lambda a: a * 0,
    lambda a: -a - 1,
    lambda a: a * 1e200,
    lambda a: a * 1e-200,
    lambda a: a > 0,
    lambda a: a.astype(np.float16),
    lambda a: a.astype(np.int8),
)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("change", range(len(CHANGES)))
def test_a_whole_file_with_a_wrong_array_is_refused_or_usable(tmp_path, perform, change):
    arrays = dict(np.load(VERSION_1))
    for name in (name for name in arrays if name != "header" and "demonstrations.1" not in name):
        np.savez(tmp_path / "a.npz", **arrays | {name: CHANGES[change](arrays[name])})
        refused_or_usable(tmp_path / "a.npz", perform())


@settings(max_examples=60)
@given(st.data())
def test_a_whole_file_with_a_wrong_header_is_refused_or_usable(tmp_path_factory, perform, data):
    arrays = dict(np.load(VERSION_1))
    header = json.loads(arrays["header"].tobytes())

    def places(part):
        for key in list(part) if isinstance(part, dict) else range(len(part)):
            yield part, key
            yield from places(part[key]) if isinstance(part[key], dict | list) else ()

    every = list(places(header))
    part, key = every[data.draw(st.integers(0, len(every) - 1))]
    part[key] = data.draw(st.sampled_from([None, -1, 0, 1e-300, 1e300, np.inf, "", "x", [], {}]))
    path = tmp_path_factory.getbasetemp() / "wrong.npz"
    np.savez(path, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    refused_or_usable(path, perform())
