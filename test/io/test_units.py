import numpy as np
import pytest

from trajsig_ros.cli.main import main
from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.bags.writer import BagWriter, header
from trajsig_ros.io.inputs import read_trajectory, stream_samples
from trajsig_ros.io.tables.reader import TableSettings

TIMES = np.arange(120) / 30
WAVE = np.column_stack([0.2 * np.sin(3 * TIMES), 0.1 * np.cos(3 * TIMES), np.ones(120)])


def table(folder, times, xyz, titles="t,x,y,z"):
    np.savetxt(folder / "a.csv", np.c_[times, xyz], "%.7f", ",", header=titles, comments="")
    return folder / "a.csv"


def bag(folder, times, xyz):
    with BagWriter(folder / "b") as writer:
        for time, place in zip(times, xyz, strict=True):
            fields = {"header": header(time), "point": dict(zip("xyz", place, strict=True))}
            writer.write("/p", "geometry_msgs/msg/PointStamped", time, fields)
    return folder / "b"


@pytest.mark.parametrize("write", [table, bag])
@pytest.mark.parametrize(("unit", "scale"), [("mm", 1000), ("cm", 100)])
def test_other_lengths_are_refused_until_their_unit_is_given(tmp_path, write, unit, scale):
    path = write(tmp_path, TIMES, WAVE * scale)
    for read in (read_trajectory, lambda path: next(stream_samples(path))):
        with pytest.raises(TrajsigError, match=f"--length-unit.* {unit}"):
            read(path)
    found = read_trajectory(path, (), TableSettings(length_unit=unit))
    np.testing.assert_allclose(found.positions[:, 0], WAVE, atol=1e-6)


@pytest.mark.parametrize(
    ("scale", "option"), [(1e3, "--time-unit ms"), (1e6, "--time-unit us"), (30, "--rate 30")]
)
def test_other_times_are_refused_until_their_unit_is_given(tmp_path, capsys, scale, option):
    command = ["convert", str(table(tmp_path, TIMES * scale, WAVE)), "-o", str(tmp_path / "o.csv")]
    assert main(command) == 1
    assert option.replace("30", "HZ") in capsys.readouterr().err
    assert main([*command, *option.split()]) == 0
    np.testing.assert_allclose(read_trajectory(tmp_path / "o.csv").times, TIMES, atol=1e-6)


def test_an_option_does_not_overrule_the_file_in_silence(tmp_path):
    path = table(tmp_path, TIMES, WAVE, "t,x_mm,y_mm,z_mm")
    with pytest.raises(TrajsigError, match="unit of its own"):
        read_trajectory(path, (), TableSettings(length_unit="cm"))


@pytest.mark.parametrize("rate", [0.1, 1, 10, 100])
@pytest.mark.parametrize(
    ("speed", "radius", "noise", "east"),
    [(30, 100, 0.02, 0), (14, 300, 3, 5e5), (250, 9000, 1, 0), (20, 12, 0, 0), (1.4, 50, 1, 5e5)],
    ids=["car", "GPS in UTM", "airliner", "racing drone", "walker in UTM"],
)
def test_simulated_vehicles_stay_valid(tmp_path, rate, speed, radius, noise, east):
    if speed / rate > radius:
        return
    rng = np.random.default_rng(0)
    times = np.delete(np.arange(600) / rate, np.s_[300:330])
    angle = times * speed / radius
    xyz = radius * np.c_[np.sin(angle), np.cos(angle), 0 * angle] + rng.normal(0, noise, (570, 3))
    xyz += [east, 10 * east, 0]
    # A relocalisation, lost fixes, and stamps that jitter.
    xyz[400:, 0] += 40
    xyz[100:104] = 0
    assert len(read_trajectory(table(tmp_path, times + rng.uniform(0, 0.004, 570), xyz))) == 570


@pytest.mark.parametrize("write", [table, bag])
@pytest.mark.parametrize(("bunch", "apart"), [(10, 2e-4), (3, 1e-5), (4, 0)])
def test_bunched_stamps_are_spread(tmp_path, caplog, write, bunch, apart):
    rows = np.arange(120)
    arrivals = 1 + (rows // bunch * bunch + bunch - 1) / 30 + rows % bunch * apart
    found = read_trajectory(write(tmp_path, arrivals, WAVE))
    np.testing.assert_allclose(found.times, 1 + TIMES, atol=0.003)
    assert "bunches" in caplog.text


def test_real_dropouts_are_not_taken_for_bunches(tmp_path):
    times = np.flatnonzero(np.arange(4000) % 300 < 10) / 1000
    found = read_trajectory(table(tmp_path, times, np.outer(times, [0.1, 0.1, 0])))
    np.testing.assert_allclose(found.times, times)


def test_things_that_take_turns_on_one_topic_are_not_one_point(tmp_path):
    xyz = np.repeat(WAVE, 2, axis=0) + np.tile([[0, 0, 0], [1, 0, 0]], (120, 1))
    with pytest.raises(TrajsigError, match="several things"):
        read_trajectory(bag(tmp_path, 1 + np.repeat(TIMES, 2), xyz))
