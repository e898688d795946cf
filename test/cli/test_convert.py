from trajsig_ros.cli.main import main
from trajsig_ros.io.bags.writer import BagWriter, header


def test_points_are_chosen_and_nothing_is_cleaned(tmp_path):
    source, output = tmp_path / "a.csv", tmp_path / "b.csv"
    source.write_text("t;a_x;a_y;a_z;b_x;b_y;b_z\n2;1;1;1;0,5;0;0\n1;9;1;1;1;0;0\n1;1;1;1;;;\n")
    assert main(["convert", str(source), "-o", str(output), "--origin", "b"]) == 0
    assert output.read_text() == "t,x,y,z\n2.0,0.5,1.0,1.0\n1.0,8.0,1.0,1.0\n1.0,,,\n"


def test_the_input_is_never_overwritten(tmp_path):
    source = tmp_path / "a.csv"
    source.write_text(text := "t,x,y,z,note\n0,1,2,3,keep\n")
    assert main(["convert", str(source), "-o", str(source)]) == 1
    assert source.read_text() == text


def test_a_bags_labels_and_orientations_go_along(tmp_path):
    with BagWriter(tmp_path / "b") as bag:
        for time, label in (1, "wave"), (2, ""):
            fields = {"header": header(time), "pose": {"orientation": {"w": 1}}}
            bag.write("/p", "geometry_msgs/msg/PoseStamped", time, fields)
            bag.write("/cue", "std_msgs/msg/String", time, {"data": label})
    options = ["-o", str(tmp_path / "a.csv"), "--orientations", "--label-topic", "/cue"]
    assert main(["convert", str(tmp_path / "b"), *options]) == 0
    titles, first, _ = (tmp_path / "a.csv").read_text().splitlines()
    assert (titles, first) == ("t,x,y,z,qx,qy,qz,qw", "1.0,0.0,0.0,0.0,0.0,0.0,0.0,1.0")
    assert (tmp_path / "a.labels.csv").read_text() == "start,end,label\n1.0,2.0,wave\n"
