"""trajsig evaluate, on simulated people."""

import csv
import json
import tracemalloc
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from trajsig_ros.cli.main import main
from trajsig_ros.evaluation.protocols import Protocol, evaluate
from trajsig_ros.evaluation.scoring import score_stream
from trajsig_ros.evaluation.summary import details, summarize
from trajsig_ros.feedback.reference import build_reference
from trajsig_ros.io.labels import Labels, read_labels, write_labels
from trajsig_ros.io.tables import write_csv
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.recognition.recognizer import RecognizerSettings
from trajsig_ros.recognition.training import train
from trajsig_ros.simulation.person import Person
from trajsig_ros.trajectory.recording import with_labels


@pytest.fixture
def trajsig(capsys):
    def run(*words, status=0):
        assert main([*map(str, words), "--json"]) == status
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return run


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def relabel(path, label):
    first, *rest = read_labels(path)
    write_labels(path, [replace(first, label=label), *rest])


def test_streams_give_the_events_of_replay_and_the_right_figures(trajsig, model, streams, tmp_path):
    relabel(streams / "p10/run.labels.csv", "8")
    summary = trajsig("evaluate", model, streams, "-o", tmp_path / "out")[-1]
    assert (summary["hits"], summary["misses"], summary["false_alarms"]) == (8, 1, 1)
    for key in ("precision", "recall", "f1", "accuracy"):
        low, high = summary[f"{key}_interval"]
        assert low < summary[key] < high and summary[key] == pytest.approx(8 / 9)
    found = [float(row["stamp"]) for row in rows(tmp_path / "out/events.csv") if row["stamp"]]
    assert found == [event["stamp"] for event in trajsig("replay", model, streams)]

    (saved,) = json.loads((tmp_path / "out/results.json").read_text())
    assert saved["summary"] == summary and saved["confusion"]["8"] == {"2": 1, "8": 3}
    for point in saved["sensitivity_curve"][::4]:
        alone = trajsig("evaluate", model, streams, "--sensitivity", point.pop("sensitivity"))[-1]
        assert point.items() <= alone.items()
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "Missed: 8, taken for 2" in page and page.count('class="timeline"') == 3


def test_a_bad_recording_is_reported_and_fails_only_a_threshold(trajsig, model, streams, caplog):
    assert trajsig("evaluate", model, streams, "--min", "f1=0.9", "--max", "delay=1")
    assert trajsig("evaluate", model, streams, "--max", "hits=8", status=3)
    assert trajsig("evaluate", model, streams, "--min", "auc=0", status=3)
    (streams / "broken.mcap").write_bytes(b"junk")
    *_, failure, summary = trajsig("evaluate", model, streams)
    assert (summary["failed"], summary["hits"], failure["file"]) == (1, 9, "broken.mcap")
    assert "broken.mcap: not a bag file" in caplog.text
    assert trajsig("evaluate", model, streams, "--min", "f1=0.9", status=3)
    assert not trajsig("evaluate", model, streams / "broken.mcap", status=1)


def test_cut_gestures_with_cross_validation_by_person(trajsig, model, tmp_path):
    for seed in range(20, 24):
        person = Person(seed)
        for digit in "2584":
            write_csv(tmp_path / digit / f"by{seed}.csv", person.draw(digit))
    assert not trajsig("evaluate", model, tmp_path, "--cross-validate", 2, status=1)
    (results,) = evaluate([model], tmp_path, Protocol(person=r"by(\d+)", folds=2))
    summary = summarize(results)
    assert (summary["accuracy"], summary["gestures"], summary["unknown_gestures"]) == (1, 12, 4)
    assert summary["cross_validated_accuracy"] > 0.9 and "f1" not in summary
    assert list(details(results)["held_out_by_person"]) == ["20", "21", "22", "23"]


def test_an_archive_is_scored_on_its_test_split_with_models_side_by_side(trajsig, model, tmp_path):
    stream, cut = Person(30).perform("25").trajectory, Person(31).draw("8")
    ends = np.cumsum([0, len(cut), len(cut), len(stream)])
    spans = [np.rint([s.start * 30, s.end * 30]) for s in Person(30).perform("25").segments]
    starts, stops = np.array([[0, len(cut)], [0, len(cut)], *spans], int).T
    np.savez(
        tmp_path / "a.npz",
        points=np.concatenate([cut.positions, cut.positions, stream.positions]),
        time=np.concatenate([cut.times, cut.times, stream.times]),
        **{"point_names": ["hand"], "offsets": ends, "recording_name": list("abc")},
        **{"split": ["train", "test", "test"], "seg_recording": [0, 1, 2, 2]},
        **{"seg_label": list("8825"), "seg_start": starts, "seg_end": stops},
    )
    known = GestureModel.load(model)
    replace(known, labels=("5", "2", "8")).save(tmp_path / "swapped")
    *_, first, second = trajsig("evaluate", model, tmp_path / "swapped", tmp_path / "a.npz")
    assert (first["gestures"], first["accuracy"], first["recordings"], first["f1"]) == (3, 1, 1, 1)
    assert (second["f1_change"], second["accuracy_change"]) == pytest.approx((-1, -2 / 3))


def test_demonstrations_get_a_score_each(trajsig, tmp_path):
    person = Person(40)
    build_reference([person.draw("8") for _ in range(5)]).save(tmp_path / "eight")
    for name, digit in ("correct/a", "8"), ("correct/b", "8"), ("incorrect/c", "3"):
        write_csv(tmp_path / f"trials/{name}.csv", person.draw(digit))
    out = tmp_path / "out"
    *trials, summary = trajsig("evaluate", tmp_path / "eight", tmp_path / "trials", "-o", out)
    assert summary["auc"] == 1 and summary["lowest_score"] == trials[2]["score"]
    assert [float(row["score"]) for row in rows(out / "trials.csv")] == [t["score"] for t in trials]
    assert "incorrect/c.csv" in (out / "report.html").read_text("utf-8")


def test_labels_and_names_stay_text_and_the_page_stands_alone(trajsig, model, tmp_path):
    label, name = '=<blink a="$_">', "@<marquee>"
    twos = with_labels(GestureModel.load(model).examples, "2")
    renamed = [
        replace(r, segments=tuple(replace(s, label=label) for s in r.segments)) for r in twos
    ]
    train(renamed).save(tmp_path / "<u>")
    recording = Person(10).perform("25")
    write_csv(tmp_path / f"data/{name}.csv", recording.trajectory)
    segments = [replace(segment, label=label) for segment in recording.segments]
    write_labels(tmp_path / f"data/{name}.labels.csv", segments)
    trajsig("evaluate", tmp_path / "<u>", tmp_path / "data", "-o", tmp_path)

    tags, attributes, texts = set(), [], []
    page = HTMLParser()
    page.handle_starttag = lambda tag, found: (tags.add(tag), attributes.extend(found))
    page.handle_data = texts.append
    page.feed((tmp_path / "report.html").read_text("utf-8"))
    assert not tags & {"blink", "marquee", "u", "script", "link"} and "a" not in dict(attributes)
    assert label in texts and f"{name}.csv" in texts
    assert all(value.startswith("data:") for key, value in attributes if key in ("src", "href"))
    row = rows(tmp_path / "events.csv")[0]
    assert (row["file"], row["label"]) == ("'@<marquee>.csv", f"'{label}")


@pytest.mark.parametrize("period", [20, 0], ids=["running on", "looping"])
def test_memory_does_not_grow_with_the_length_of_a_stream(model, period):
    known, rest, peaks = GestureModel.load(model), Person(0).rest(20), []
    for repeats in (1, 2, 6):
        samples = (
            replace(sample, stamp=sample.stamp + period * index)
            for index in range(repeats)
            for sample in rest.samples()
        )
        tracemalloc.start()
        score_stream(known, RecognizerSettings(), "rest", "", samples, Labels(()))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]
