import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.inputs import read_trajectory, stream_samples
from trajsig_ros.io.tables import write_csv
from trajsig_ros.trajectory.types import Trajectory

ROWS = "0,0.5,-1.25,2\n0.5,1.5,0.125,3\n"
CLEAN = "t,x,y,z\n" + ROWS
IN_MM = "0,500,-1250,2000\n0.5,1500,125,3000\n"
SAME = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 't,x,y,z\n0,"0,5","-1,25",2\n"0,5","1,5","0,125",3\n',
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": "# t  x  y  z\n" + ROWS.replace(",", "   "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "byte-order mark": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "old line ends": CLEAN.replace("\n", "\r"),
    "title": "Trial 3, left hand; 2024-05-01\n\n" + CLEAN,
    "numbers in the title": "2024,5,1\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,\n \n"),
    "comments": CLEAN + "# end\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "spelled out": "Time (s),Position X [m],Position Y [m],Position Z [m]\n" + ROWS,
    "camel case": "Timestamp,posX,posY,posZ\n" + ROWS,
    "other order, more columns": ",z,note,y,x,time\n0,2,a,-1.25,0.5,0\n1,3,b,0.125,1.5,0.5\n",
    "with velocities": "t,x,y,z,vel_x,vel_y,vel_z\n" + ROWS.replace("\n", ",9,9,9\n"),
    "no titles": ROWS,
    "millimetres": "t,x_mm,y_mm,z_mm\n" + IN_MM,
    "a row of units": "t,x,y,z\ns,mm,mm,mm\n" + IN_MM,
    "one column in mm": "t,x (mm),y,z\n0,500,-1.25,2\n0.5,1500,0.125,3\n",
    "thousands": "t;x/mm;y/mm;z/mm\n0;500,0;-1.250,0;2.000,0\n0,5;1.500,0;125,0;3.000,0\n",
    "milliseconds": "time_ms,x,y,z\n0,0.5,-1.25,2\n500,1.5,0.125,3\n",
    "seconds and nanoseconds": "sec,nanosec,x,y,z\n0,0,0.5,-1.25,2\n0,500000000,1.5,0.125,3\n",
    "clock times": "t,x,y,z\n00:00:00.0,0.5,-1.25,2\n00:00:00.5,1.5,0.125,3\n",
    "dates": "t,x,y,z\n1970-01-01 00:00:00,0.5,-1.25,2\n1970-01-01T01:00:00.5+01,1.5,0.125,3\n",
    "unset header stamps": "%time,field.header.stamp,field.point.x,field.point.y,field.point.z\n"
    "0,0,0.5,-1.25,2\n500000000,0,1.5,0.125,3\n",
    "Motive in millimetres": "Format Version,1.25,Length Units,Millimeters\n\n"
    ",Type,Marker,Marker,Marker\n,Name,point,point,point\n,ID,1,1,1\n,Parent,a,a,a\n"
    ",,Position,Position,Position\nFrame,Time (Seconds),X,Y,Z\n"
    "0,0,500,-1250,2000\n1,0.5,1500,125,3000\n",
    "Vicon with other sections": "Devices\n1000\nFrame,Sub Frame,Fx\n" + "1,0,7\n" * 200 + "\n"
    "Trajectories\n2\n,,point,,\nFrame,Sub Frame,X,Y,Z\n,,mm,mm,mm\n"
    "1,0,500,-1250,2000\n2,0,1500,125,3000\n\nJoints\n2\n1,0,5,5,5\n",
}


def read(tmp_path, text, topics=()):
    path = tmp_path / "a.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_trajectory(path, topics)


@pytest.mark.parametrize("name", SAME)
def test_files_as_people_save_them(tmp_path, name):
    trajectory = read(tmp_path, SAME[name])
    assert trajectory.names == ("point",)
    assert trajectory.times.tolist() == [0, 0.5]
    assert trajectory.positions[:, 0].tolist() == [[0.5, -1.25, 2], [1.5, 0.125, 3]]


@pytest.mark.parametrize(
    ("titles", "names"),
    [
        ("left_hand_{0} Hip_{0}", ("left_hand", "Hip")),
        ("LEFT_HAND_{1} RightHand{1}", ("left_hand", "right_hand")),
        ("A_{0} Q_{0} T_{0} v_{0}", ("A", "Q", "T", "v")),
        ("{0}1 {0}_tip", ("1", "tip")),
    ],
)
def test_point_names(tmp_path, titles, names):
    columns = [title.format(axis, axis.upper()) for title in titles.split() for axis in "xyz"]
    assert read(tmp_path, f"t,{','.join(columns)}\n0{',1' * len(columns)}\n").names == names


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("t,x,y,z\n", "no samples"),
        (("Übung 3\n" + CLEAN).encode("cp1252"), "not UTF-8.*Windows-1252"),
        (b"PK\x03\x04\x14", "workbook"),
        ("header:\n  frame_id: map\npoint:\n  x: 1.0\n---\n", "YAML.*echo --csv"),
        ("x,y,z\n1,2,3\n", "only the time is missing.*--rate"),
        ("frame,x,y,z\n1,2,3,4\n", "only the time is missing"),
        ("t,x,y\n1,2,3\n", "no z column"),
        ("t,x,x,y,z\n1,2,3,4,5\n", "two columns hold x"),
        ("1,2,3,4,5,6,7\n", "7 untitled columns"),
        ("t,x (px),y (px),z (px)\n" + ROWS, "'px'"),
        ("t,x,y,z\n0,5,1,5,2,5,3,5\n", "line 2 has 8 cells"),
        (CLEAN + "1,2,abc,4\n", "line 4: 'abc'"),
        (CLEAN + '1,2,"1,234",4\n', "line 4: 1,234 could"),
    ],
)
def test_unclear_files_name_the_cause(tmp_path, text, cause):
    with pytest.raises(TrajsigError, match=f"a.csv: .*{cause}"):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("ending", "count", "warning"),
    [(",1,2,3\nMean,1,2,3\n", 2, "skipped 2 row"), ("1,2", 3, "cut short")],
)
def test_nothing_is_dropped_silently(tmp_path, caplog, ending, count, warning):
    assert len(read(tmp_path, CLEAN + ending)) == count
    assert warning in caplog.text


def test_plotjuggler_topics_are_joined_by_time(tmp_path):
    titles = [f"/{topic}/point/{axis}" for topic in "ab" for axis in "xyz"]
    text = f"__time,{','.join(titles)}\n1,1,1,1,,,\n1.001,,,,2,2,2\n2,3,3,3,,,\n"
    trajectory = read(tmp_path, text, ["/a", "/b"])
    assert trajectory.names == ("a", "b")
    np.testing.assert_array_equal(trajectory.positions[:, :, 0], [[1, 2], [3, np.nan]])


@given(arrays(float, (5, 15), elements=st.floats(-1e9, 1e9)), st.integers(0, 4))
def test_what_is_written_is_read_back_exactly(tmp_path_factory, values, gap):
    path = tmp_path_factory.getbasetemp() / "round.csv"
    poses = values[:, 1:].reshape(5, 2, 7)
    poses[gap, 1] = np.nan
    written = Trajectory(values[:, 0], poses[..., :3], ("=A 1", "ü,b"), poses[..., 3:])
    write_csv(path, written, orientations=True)
    back = read_trajectory(path)
    assert back.names == written.names
    for field in ("times", "positions", "orientations"):
        np.testing.assert_array_equal(getattr(back, field), getattr(written, field))
    assert next(csv.reader(path.read_text("utf-8").splitlines()))[1] == "'=A 1_x"


@pytest.mark.parametrize("read", [read_trajectory, lambda path: list(stream_samples(path))])
@pytest.mark.parametrize(
    ("times", "late"),
    [
        (np.zeros(30), 29),
        (np.arange(30)[::-1], 29),
        (np.arange(30) // 10, 27),
        (np.arange(30) % 15, 0),
    ],
    ids=["constant", "newest first", "too few digits", "a loop"],
)
def test_times_that_mostly_do_not_rise_are_kept_with_a_warning(tmp_path, caplog, read, times, late):
    (path := tmp_path / "a.csv").write_text("t,x,y,z\n" + "".join(f"{t},1,2,3\n" for t in times))
    assert len(read(path)) == 30
    assert f"{late} of 30 samples are no later" in caplog.text if late else not caplog.text


def test_streaming_no_samples_says_so(tmp_path, caplog):
    (path := tmp_path / "a.csv").write_text("t,x,y,z\n")
    assert list(stream_samples(path)) == []
    assert "holds no samples" in caplog.text
