"""Known formats bring their own units, and the general reader takes only what it is sure of."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.bags.writer import header
from trajsig_ros.io.datasets import read_dataset
from trajsig_ros.io.inputs import read_trajectory
from trajsig_ros.io.labels import read_labels
from trajsig_ros.io.messages import sample_from_message
from trajsig_ros.io.tables import write_csv
from trajsig_ros.io.tables.reader import TableSettings
from trajsig_ros.trajectory.types import Trajectory

TIMES = [2.5, 2.75, 3.0]
PLACES = [[0.5, -0.25, 1.0], [0.75, -0.25, 1.0], [1.0, -0.25, 1.0]]
TURN = [0, 0.6, 0, 0.8]
QUALISYS = "NO_OF_FRAMES,3\nFREQUENCY,4\nDATA_INCLUDED,3D\nMARKER_NAMES,pen\n"
MOTIVE = "Format Version,1.23,Length Units,Meters,Coordinate Space,{}\n\n"
# A header, a row, the point's name, and whether it has an orientation.
FORMATS = {
    "Qualisys": (QUALISYS + "Frame,Time,pen X,pen Y,pen Z", "{f},{t},{mm}", "pen", False),
    "Qualisys, untitled": (QUALISYS, "{f},{t},{mm}", "pen", False),
    "Qualisys, with types": (
        QUALISYS + "Frame,Time,pen X,pen Y,pen Z,pen Type",
        *("{f},{t},{mm},Measured", "pen", False),
    ),
    "TRC": (
        "PathFileType,4,(X/Y/Z),a\nDataRate,Units\n4,mm\nFrame#,Time,pen,,\n,,X1,Y1,Z1\n",
        *("{f},{t},{mm},,,,7,7,7", "pen", False),
    ),
    "Vicon Tracker": (
        "Devices\n1000\n1,0,7\n\nObjects\n4\n,,Global Angle (Quaternion) pen:pen\n"
        "Frame,Sub Frame,RX,RY,RZ,RW,TX,TY,TZ\n,,,,,,mm,mm,mm",
        *("{f},0,{q},{mm}", "pen:pen", True),
    ),
    "ROS 2 point": ("", "{s},{ns},world,{m}", "point", False),
    "ROS 2 point, from a spreadsheet": ("Take 1,,,,,,", "{s},{ns},world,{m},", "point", False),
    "Vicon, retyped": (
        "Trajectories\n4\n,,pen\nframe,sub frame,x,y,z\n,,mm,mm,mm",
        *("{f},0,{mm}", "pen", False),
    ),
    "ROS 2 pose with no frame": ("", "{s},{ns},,{m},{q}", "point", True),
    "ROS 2 transform": ("", "{s},{ns},world,pen,{m},{q}", "point", True),
    "ROS 2 odometry": ("", "{s},{ns},odom,base,{m},{q}" + ",0.0" * 78, "point", True),
    "bag-to-CSV script": (
        "rosbagTimestamp,header,stamp,secs,nsecs,pose,position,x,y,z,orientation,x,y,z,w,linear,x,y,z",
        *("9,,,{s},{ns},,,{m},,{q},,9,9,9", "point", True),
    ),
    "PlotJuggler": (
        "__time,/pen/header/stamp/nanosec,/pen/header/stamp/sec,/pen/point/x,/pen/point/y,/pen/point/z",
        *("{f},{ns},{s},{m}", "pen", False),
    ),
    "split stamp": ("time_sec,time_nsec,x,y,z", "{s},{ns},{m}", "point", False),
    "spelled stamp": ("seconds,nanoseconds,x,y,z", "{s},{ns},{m}", "point", False),
    "the time twice": ("time_sec,time_nsec,x,y,z", "{t},{t}e9,{m}", "point", False),
    "flattened message": (
        "log_time,header.stamp.sec,header.stamp.nanosec,pose.position.x,pose.position.y,pose.position.z",
        *("{f},{s},{ns},{m}", "point", False),
    ),
    "axis inside": ("time,pen_x_raw,pen_y_raw,pen_z_raw", "{t},{m}", "pen_raw", False),
    "bare quaternion": ("time,pos_x,pos_y,pos_z,x,y,z,w", "{t},{m},{q}", "point", True),
    "bare w": ("time,x,y,z,qx,qy,qz,w", "{t},{m},{q}", "point", True),
    "named quaternion": ("t,px,py,pz,att_x,att_y,att_z,att_w", "{t},{m},{q}", "point", True),
    "twist": (
        "Time,pose.x,pose.y,pose.z,linear.x,linear.y,linear.z,AngularX,AngularY,AngularZ",
        *("{t},{m},9,9,9,9,9,9", "point", False),
    ),
    "unknown vector": (
        "t,pen_pos_x,pen_pos_y,pen_pos_z,gaze_x,gaze_y,gaze_z",
        *("{t},{m},9,9,9", "pen", False),
    ),
}


def table(folder, head, row):
    lines = [head]
    for time, place in zip(TIMES, PLACES, strict=True):
        metres, mm, q = (",".join(map(str, v)) for v in (place, np.multiply(place, 1000), TURN))
        parts = {"s": int(time), "ns": int(time % 1 * 1e9), "f": int(4 * time + 1)}
        lines.append(row.format(t=time, m=metres, mm=mm, q=q, **parts))
    (folder / "a.csv").write_text("\n".join(lines))
    return folder / "a.csv"


@pytest.mark.parametrize("name", FORMATS)
def test_the_same_motion_in_each_format(tmp_path, name):
    head, row, point, oriented = FORMATS[name]
    found = read_trajectory(table(tmp_path, head, row))
    assert (found.names, found.times.tolist()) == ((point,), TIMES)
    assert found.positions[:, 0].tolist() == PLACES
    assert found.orientations[0, 0].tolist() == TURN if oriented else found.orientations is None


@pytest.mark.parametrize(
    ("head", "row", "start"),
    [
        ("X,Y,Z", "{m}", 0),
        ("Frame,X,Y,Z", "{f},{m}", 2.75),
        ("scorer,a,a,a\nbodyparts,paw,paw,paw\ncoords,x,y,z", "{f},{m}", 2.75),
        ("", "0,0,1,0.5,0,1,0,-0.25,-1,0,0,1", 0),
    ],
)
def test_a_table_that_lacks_only_its_time_takes_a_rate(tmp_path, head, row, start):
    with pytest.raises(TrajsigError, match=r"only the time is missing.*--rate"):
        read_trajectory(table(tmp_path, head, row))
    found = read_trajectory(tmp_path / "a.csv", (), TableSettings(rate=4))
    assert (found.times - start).tolist() == [0, 0.25, 0.5]
    assert found.positions[0, 0].tolist() == PLACES[0]
    if not head:
        assert found.orientations[0, 0] == pytest.approx([0, 0.5**0.5, 0, 0.5**0.5])


@pytest.mark.parametrize(
    ("head", "row", "cause"),
    [
        (MOTIVE.format("Local") + "Frame,Time", "{f},{t}", "Local"),
        (MOTIVE.format("Global") + ",Type\n,Name\n,ID\nFrame,Time", "{f},{t}", "no rigid bodies"),
        ("", "{s},{ns},imu" + ",0.0" * 37, "not of a stamped point"),
        ("t,acc_x,acc_y,acc_z", "{t},{m}", "no x, y, z of a position"),
        ("t,side,x,y,z", "{t},L,{m}\n{t}1,R,9,9,9", "told apart by side"),
        ("t,marker,x,y,z", "{t},0,{m}\n{t},1,9,9,9", "told apart by marker"),
        ("", "{s},{ns},map,a,{m},{q}\n{s},{ns},map,b,9,9,9,{q}", "told apart by .*column 4"),
    ],
)
def test_what_would_be_misread_is_refused_with_the_cause(tmp_path, head, row, cause):
    with pytest.raises(TrajsigError, match=cause):
        read_trajectory(table(tmp_path, head, row))


def test_a_vector_is_a_point_if_the_user_says_so(tmp_path):
    path = table(tmp_path, "t,acc_x,acc_y,acc_z", "{t},{m}")
    assert read_trajectory(path, (), TableSettings(points=("acc",))).names == ("acc",)


WORDS = ["x", "w", "q", "t", "pos", "pose", "force", "acc", "mm", "Rot", "sec", "a", "1", "frame"]
NAMES = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map("_".join)


@given(
    st.lists(NAMES, min_size=1, max_size=3, unique=True), st.booleans(), st.sampled_from([1, 1e3])
)
def test_any_names_and_sizes_read_back(tmp_path_factory, names, oriented, scale):
    path, times = tmp_path_factory.getbasetemp() / "names.csv", np.arange(20) / 30 * scale
    values = np.sin(np.arange(20 * len(names) * 7) / 50).reshape(20, -1, 7) * scale
    written = Trajectory(times, values[..., :3], (*names,), values[..., 3:] if oriented else None)
    write_csv(path, written)
    back = read_trajectory(path)
    assert back.names == written.names
    for field in ("times", "positions", "orientations"):
        np.testing.assert_array_equal(getattr(back, field), getattr(written, field))


def test_a_long_table_is_the_same_on_the_quick_way_and_the_careful_one(tmp_path):
    values = np.random.default_rng(0).uniform(size=(9000, 2, 3))
    values[::7, 1] = values[::11, 0] = np.nan
    write_csv(path := tmp_path / "a.csv", Trajectory(np.arange(9000) / 30, values, ("a", "b")))
    np.testing.assert_array_equal(read_trajectory(path).positions, values)
    path.write_text(text := path.read_text().replace(",", ";").replace(".", ","))
    np.testing.assert_array_equal(read_trajectory(path).positions, values)
    path.write_text(text + "300;1;one;1;1;1;1\n")
    with pytest.raises(TrajsigError, match="line 9002: 'one'"):
        read_trajectory(path)


@pytest.mark.parametrize(
    "text",
    [
        "Subject\tBehavior\tBehavior type\tStart (s)\tStop (s)\nann\tnod\tSTATE\t0.5\t2",
        '"Begin Time - msec","End Time - msec","Duration - msec","head"\n500,2000,1500,"nod"',
        "Begin Time - hh:mm:ss.ms,End Time - hh:mm:ss.ms,gesture\n00:00:00.500,00:00:02.000,nod",
    ],
)
def test_labels_from_annotation_tools(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    (segment,) = read_labels(tmp_path / "a.csv")
    assert (segment.start, segment.end, segment.label) == (0.5, 2, "nod")


def test_rigid_bodies_keep_their_names():
    from types import SimpleNamespace as Fields

    pose = Fields(position=Fields(x=1, y=2, z=3), orientation=Fields(x=0, y=0, z=0, w=1))
    bodies = [Fields(rigid_body_name=name, pose=pose) for name in ("cup", "")]
    message = Fields(header=Fields(**header(1, "map")), rigidbodies=bodies)
    sample = sample_from_message(message, "mocap4r2_msgs/msg/RigidBodies", 1.0, "body")
    assert (sample.names, sample.positions[1].tolist()) == (("cup", "body_1"), [1, 2, 3])


def test_c3d_agrees_with_the_same_take_as_text(data, tmp_path):
    pytest.importorskip("c3d")
    binary, text = (read_trajectory(data / f"tables/vicon.{kind}") for kind in ("c3d", "csv"))
    assert binary.names == text.names[:51]
    np.testing.assert_allclose(binary.times, text.times)
    np.testing.assert_allclose(binary.positions, text.positions[:, :51], atol=1e-5)
    assert np.isnan(read_trajectory(data / "tables/gaps.c3d").positions[..., 0]).sum() == 7661
    whole = (data / "tables/vicon.c3d").read_bytes()
    for size in (0, 100, 600, 5000, 100_000):
        (tmp_path / "a.c3d").write_bytes(whole[:size])
        with pytest.raises(TrajsigError, match=r"damaged|cut short"):
            read_trajectory(tmp_path / "a.c3d")


@pytest.mark.parametrize(
    ("name", "shape", "rate", "row", "first"),
    [
        ("qualisys_old.tsv", (904, 14), 256, 0, (-0.853445, 0.066329, -1.027941)),
        ("tabs.trc", (466, 46), 60, 193, (-2.15270361, 0.95620465, -2.61645605)),
    ],
)
def test_real_exports(data, name, shape, rate, row, first):
    found = read_trajectory(data / "tables" / name)
    assert found.positions.shape[:2] == shape
    assert found.duration == pytest.approx((shape[0] - 1) / rate, abs=1e-3)
    assert found.positions[row, 0] == pytest.approx(first)


def test_a_folder_may_hold_motion_capture_files(data, tmp_path):
    pytest.importorskip("c3d")
    (tmp_path / "walk").mkdir()
    for name in ("tabs.trc", "vicon.c3d"):
        (tmp_path / "walk" / name).symlink_to(data / "tables" / name)
    assert [len(each.trajectory) for each in read_dataset(tmp_path)] == [466, 580]
