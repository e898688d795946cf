import json

import numpy as np
import pytest

from trajsig_ros.cli.main import main
from trajsig_ros.io.tables import write_csv
from trajsig_ros.trajectory.types import Trajectory

KAPPA, TAU = 0.1 / 0.0109, 0.03 / 0.0109


def helix(times):
    return np.column_stack([0.1 * np.cos(4 * times), 0.1 * np.sin(4 * times), 0.12 * times]).round(
        6
    )


@pytest.fixture
def describe(tmp_path):
    def run(trajectory, *options):
        write_csv(tmp_path / "in.csv", trajectory)
        assert (
            main(["describe", str(tmp_path / "in.csv"), "-o", str(tmp_path / "out.csv"), *options])
            == 0
        )
        return np.atleast_1d(np.genfromtxt(tmp_path / "out.csv", delimiter=",", names=True))

    return run


@pytest.mark.parametrize("count", [100, 3000])
@pytest.mark.parametrize("smoothing", ["", "none", "moving-average", "wavelet"])
def test_helix_in_si_units_at_uneven_times(describe, count, smoothing):
    times = (np.arange(count) + np.random.default_rng(0).uniform(0, 0.8, count)) * 3 / count
    options = ["--smoothing", smoothing] if smoothing else []
    table = describe(Trajectory.of_point(times + 50, helix(times)), *options)
    assert table.dtype.names == ("t", "kappa", "kappa_s", "tau", "tau_s")
    np.testing.assert_allclose(table["t"], times + 50)
    errors = [table["kappa"] / KAPPA - 1, table["tau"] / TAU - 1, table["kappa_s"] / KAPPA**2]
    assert np.median(np.abs(errors), axis=1).max() < (0.002 if smoothing in "none" else 0.03)


def test_gaps_spikes_and_late_stamps_do_not_bend_the_values(describe):
    times = np.arange(400) / 100
    positions = np.stack([helix(times), helix(times) * [1, 1, -1]], axis=1)
    positions[50:55, 0] = positions[200:300, 1] = np.nan
    positions[120, 0] += 1
    motion = Trajectory(times, positions, ("left", "right")).take(np.r_[0:150, 140, 150:400])
    table = describe(motion)
    assert np.flatnonzero(np.isnan(table["left_tau"])).tolist() == [*range(50, 55), 120]
    assert np.nanmax(np.abs(table["left_tau"] / TAU - 1)) < 0.02
    assert np.nanmax(np.abs(table["right_tau"] / TAU + 1)) < 0.02


def test_a_pause_is_left_out_and_reported(describe, capsys, tmp_path):
    times = np.arange(301) / 100
    motion = Trajectory.of_point(times, helix(np.interp(times, [0, 1, 2, 3], [0, 1, 1, 2])))
    table = describe(motion, "--normalised", "--json", "--plot", str(tmp_path / "plot.png"))
    length = 8 * np.sqrt(0.0109)
    np.testing.assert_allclose(table["kappa"], [KAPPA * length] * 201, rtol=0.01)
    (seen,) = json.loads(capsys.readouterr().out)["motions"]
    assert seen["length"] == pytest.approx(length, rel=1e-3)
    assert [(one["start"], one["end"]) for one in seen["pauses"]] == [
        pytest.approx((1, 2), abs=0.02)
    ]
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_lrfb(describe, tmp_path):
    times = np.arange(200) / 100
    options = ["--descriptor", "lrfb", "--view-invariant", "--plot", str(tmp_path / "plot.svg")]
    table = describe(Trajectory.of_point(times, helix(times)), *options)
    assert table.dtype.names == ("t", "q_w", "q_x", "q_y", "q_z", "v_x", "v_y", "v_z")
    assert np.median(table["v_x"]) ** 2 == pytest.approx(4 * np.sqrt(0.0109), rel=0.02)
    assert "<svg" in (tmp_path / "plot.svg").read_text()


@pytest.mark.parametrize("descriptor", ["signature", "lrfb"])
@pytest.mark.parametrize(("count", "speed"), [(1, 0), (2, 1), (50, 0), (50, 1)])
def test_resting_and_straight_motions_are_finite(describe, descriptor, count, speed):
    times = np.arange(count) / 30
    motion = Trajectory.of_point(times, np.outer(times, [speed, 0, speed]))
    table = describe(motion, "--descriptor", descriptor)
    assert len(table) and np.isfinite(table.tolist()).all()


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("0,1,2,3\n1,,,", ["-o", "in.csv"], "is an input"),
        ("0,1,2,3\n1,,,", ["-o", "out.csv", "--plot", "plot.doc"], ".png"),
        ("0,0,0,0\n1,,,", ["-o", "out.csv", "--zero-is-lost"], "no point is ever tracked"),
    ],
)
def test_bad_input_is_named_and_nothing_written(
    tmp_path, monkeypatch, capsys, rows, options, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text(f"t,x,y,z\n{rows}\n")
    assert main(["describe", "in.csv", *options]) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]
