import pytest

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.bags.writer import BagWriter, header
from trajsig_ros.io.datasets import read_dataset
from trajsig_ros.io.labels import LabelSource, read_labels, write_labels
from trajsig_ros.trajectory.recording import Segment

TABLE = "t,x,y,z\n100,0,0,0\n110,1,1,1\n"
LABELS = "start,end,label\n101.5,102,swipe left\n103,104.25,7\n"
SEGMENTS = (Segment(101.5, 102, "swipe left"), Segment(103, 104.25, "7"))


def make(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def record(path, strings=(), clock=0.0):
    with BagWriter(path) as bag:
        for time in (100, 110):
            bag.write(
                "/p", "geometry_msgs/msg/PointStamped", time + clock, {"header": header(time)}
            )
        for time, text in strings:
            bag.write("/label", "std_msgs/msg/String", time + clock, {"data": text})


@pytest.mark.parametrize(
    "text",
    [
        LABELS,
        "\ufeffSession 4\r\n\r\n" + LABELS.replace(",", ";").replace(".", ",") + ";;\n",
        "Gesture\tStart time (ms)\tStop time (ms)\n7\t103000\t104250\nswipe left\t101500\t102000\n",
        "101.5\t102\tswipe left\n103\t104.25\t7\n",
        "start, end, action, note\n1:41.5, 1:42, swipe left, ok\n1:43, 1:44.25, 7\n",
    ],
)
def test_label_files_as_people_save_them(tmp_path, text):
    assert read_labels(make(tmp_path, {"a": text}) / "a") == SEGMENTS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("start,label\n1,a\n", "expected the columns"),
        (LABELS + "5,4,a\n", "line 4 ends at 4"),
        (LABELS + "5,,a\n", "line 4 lacks"),
        (LABELS + "#REF!,6,a\n", "line 4: '#REF!'"),
        (LABELS + "1,5,2,5,a\n", "line 4 has 5 cells"),
        ((LABELS + "5,6,grüßen\n").encode("cp1252"), "UTF-8"),
    ],
)
def test_unclear_label_files_name_the_cause(tmp_path, text, cause):
    with pytest.raises(TrajsigError, match=cause):
        read_labels(make(tmp_path, {"a": text}) / "a")


def test_labels_stay_text_and_keep_their_action_times(tmp_path):
    segments = (Segment(1, 2, "=1+1", 1.5), Segment(3, 4, 'a,"b"'))
    write_labels(tmp_path / "a", segments)
    assert "'=1+1" in (tmp_path / "a").read_text()
    assert read_labels(tmp_path / "a") == segments


def test_a_folder_holds_cut_gestures_streams_or_both(tmp_path, caplog):
    files = {"wave/ann/1.csv": TABLE, "wave/2.CSV": TABLE, "wave/._2.csv": "", "README.txt": ""}
    files |= {"bob/s.csv": TABLE, "bob/s.labels.csv": LABELS, "bob/forgotten.csv": TABLE}
    make(tmp_path, files | {"run.1.labels.csv": LABELS, "typo.labels.csv": LABELS})
    record(tmp_path / "run.1")
    found = {r.name: (r.subject, r.segments) for r in read_dataset(tmp_path)}
    assert found == {
        "bob/s.csv": ("bob", SEGMENTS),
        "run.1": ("", SEGMENTS),
        "wave/2.CSV": ("", (Segment(100, 110, "wave"),)),
        "wave/ann/1.csv": ("ann", (Segment(100, 110, "wave"),)),
    }
    assert "forgotten.csv: left out" in caplog.text
    assert "typo.labels.csv: there is no recording" in caplog.text


def test_a_label_folder_of_bare_bag_files_is_not_one_bag(tmp_path):
    record(tmp_path / "b")
    data = (tmp_path / "b/b.mcap").read_bytes()
    make(tmp_path, {"data/wave/wave_0.mcap": data, "data/wave/wave_1.mcap": data})
    assert [r.segments[0].label for r in read_dataset(tmp_path / "data")] == ["wave", "wave"]


def test_a_damaged_bag_is_salvaged_and_warned_of_once(tmp_path, caplog):
    record(tmp_path / "b", [(101, "wave")])
    file = tmp_path / "b/b.mcap"
    file.write_bytes(file.read_bytes()[:-20])
    assert read_dataset(tmp_path)[0].segments == (Segment(101, 110, "wave"),)
    assert caplog.text.count("recovered 3 messages") == 1


def test_train_and_test_folders_are_splits(tmp_path):
    make(tmp_path, {"train/a/1.csv": TABLE, "test/b/1.csv": TABLE})
    assert [r.segments[0].label for r in read_dataset(tmp_path, "test")] == ["b"]
    assert [r.segments[0].label for r in read_dataset(tmp_path)] == ["a", "b"]


def test_labels_that_overlap_nothing_print_both_ranges(tmp_path):
    make(tmp_path, {"s.csv": TABLE, "s.labels.csv": "start,end,label\n1,2,a\n"})
    with pytest.raises(TrajsigError, match=r"1.000 to 2.000 s .* 100.000 to 110.000"):
        read_dataset(tmp_path)
    (recording,) = read_dataset(tmp_path / "s.csv", labels=LabelSource(from_start=True))
    assert recording.segments == (Segment(101, 102, "a"),)


@pytest.mark.parametrize("clock", [0, 5000])
def test_labels_from_a_topic_are_put_on_header_time(tmp_path, clock):
    strings = [(101.5, "swipe left"), (101.75, "swipe left"), (102, ""), (103, "7")]
    record(tmp_path / "b", [*strings, (104.25, "none")], clock)
    assert read_dataset(tmp_path)[0].segments == SEGMENTS


def test_a_label_that_ends_before_its_start_is_named_with_all_its_digits(tmp_path):
    (path := tmp_path / "a.labels.csv").write_text("start,end,label\n1700000003,1700000002.5,a\n")
    with pytest.raises(TrajsigError, match=r"line 2 ends at 1700000002\.500"):
        read_labels(path)
