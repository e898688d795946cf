"""Whatever the bytes, a reader gives a result or a TrajsigError, and stays within its limits."""

import os
import random
import subprocess
import sys
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags.convert import convert

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io import limits
from trajsig_ros.io.archive import read_archive
from trajsig_ros.io.bags.writer import BagWriter, header
from trajsig_ros.io.inputs import collect, read_trajectory
from trajsig_ros.io.labels import read_labels
from trajsig_ros.trajectory.types import Sample

ROUNDS = int(os.environ.get("TRAJSIG_FUZZ_ROUNDS", "40"))
WORDS = [
    *("t", "x", "y", "z", "qw", "x (mm)", "start", "end", "label", "%time", "__time", "sec"),
    *("/a/x", "/a/y", "/a/z", "Frame", "Trajectories", "Devices", "Format Version", "mm", "#"),
    *("", "1", "-2.5", "1,234", "1e999", "nan", "1:30", "2024-13-01T0", '"', "\0", "é"),
]
LINES = st.lists(st.sampled_from(WORDS), max_size=6) | st.sampled_from(
    [list("txyz"), list("1234"), ["start", "end", "label"], ["__time", "/a/x", "/a/y", "/a/z"]]
)


@settings(max_examples=5 * ROUNDS)
@given(st.lists(LINES, max_size=7), st.sampled_from(",;\t "))
def test_any_table(tmp_path_factory, lines, separator):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.write_text("\n".join(map(separator.join, lines)), "utf-8")
    with suppress(TrajsigError):
        assert np.isfinite(read_trajectory(path).times).all()
    with suppress(TrajsigError):
        assert all(segment.start <= segment.end for segment in read_labels(path))


def whole_file(folder, suffix):
    path = folder / f"b{suffix}"
    if suffix == ".npz":
        arrays = {"points": np.zeros((4, 1, 3)), "time": np.arange(4), "offsets": [0, 4]}
        arrays |= {"point_names": ["a"], "recording_name": ["r"], "seg_label": ["wave"]}
        np.savez_compressed(path, **arrays, seg_recording=[0], seg_start=[0], seg_end=[4])
        return path
    with BagWriter(folder / "b", storage="sqlite3" if suffix == ".db3" else "mcap") as bag:
        for time in range(1, 30):
            bag.write("/p", "geometry_msgs/msg/PoseStamped", time, {"header": header(time)})
    if suffix == ".bag":
        convert([folder / "b"], path, "mcap", 8, None, "file", None, None, (), (), (), ())
        return path
    return folder / "b" / path.name


@pytest.mark.parametrize("suffix", [".mcap", ".db3", ".bag", ".npz"])
def test_any_damage(tmp_path, suffix):
    path, rng = whole_file(tmp_path, suffix), random.Random(0)
    read = read_archive if suffix == ".npz" else read_trajectory
    assert len(read(path))
    whole = path.read_bytes()
    used = [index for index, byte in enumerate(whole) if byte not in b"\0 "]
    for _ in range(ROUNDS):
        data = bytearray(whole)
        for index in rng.sample(used, rng.choice([1, 3, 20])):
            data[index : index + 4] = rng.choice([rng.randbytes(4), b"\xff" * 4, bytes(4)])
        path.write_bytes(data[: rng.choice([len(data), rng.randrange(len(data))])])
        try:
            assert len(read(path))
        except TrajsigError as error:
            assert str(error).startswith(str(path))


def too_long(folder):
    (folder / "a.csv").write_bytes(b"t,x,y,z\n" + b"1,2,3,4\n" * (limits.MAX_POSITIONS + 1000))
    return "read_trajectory('a.csv')"


def too_many_points(folder):
    titles = [f"p{index}_{axis}" for index in range(limits.MAX_POINTS + 1) for axis in "xyz"]
    (folder / "a.csv").write_text(f"t,{','.join(titles)}\n0{',1' * len(titles)}\n")
    return "read_trajectory('a.csv')"


def too_wide(folder):
    (folder / "a.csv").write_text(f"{'1,' * 2 * limits.MAX_COLUMNS}\n" * 200)
    return "read_trajectory('a.csv')"


def endless_line(folder):
    with (folder / "a.csv").open("wb") as file:
        file.write(b"t,x,y,z\n")
        file.truncate(4 << 30)
    return "read_trajectory('a.csv')"


def archive_that_claims_too_much(folder):
    with zipfile.ZipFile(folder / "a.npz", "w") as archive:
        archive.writestr("points.npy", "")
        archive.getinfo("points.npy").file_size = limits.MAX_ARCHIVE_BYTES + 1
    return "read_archive('a.npz')"


@pytest.mark.parametrize(
    "make", [too_long, too_many_points, too_wide, endless_line, archive_that_claims_too_much]
)
def test_input_past_a_limit_is_refused_with_little_memory(tmp_path, make):
    script = f"""
import os, resource
from trajsig_ros.io.archive import read_archive
from trajsig_ros.io.inputs import read_trajectory
cap = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + (64 << 20)
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
os.chdir({str(tmp_path)!r})
{make(tmp_path)}
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    for file in tmp_path.iterdir():
        file.unlink()
    assert b"over the limit of" in result.stderr.splitlines()[-1]


def test_an_endless_stream_is_not_collected(monkeypatch):
    monkeypatch.setattr(limits, "MAX_POSITIONS", 1000)
    with pytest.raises(TrajsigError, match="over the limit of 1,000"):
        collect(iter(lambda: Sample(0.0, np.zeros((1, 3))), None))
