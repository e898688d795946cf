from dataclasses import replace

import cv2
import numpy as np
import pytest

from trajsig_ros.cli.main import main
from trajsig_ros.feedback.reference import Reference, build_reference
from trajsig_ros.io.labels import read_labels
from trajsig_ros.io.tables import write_csv
from trajsig_ros.recognition.training import train
from trajsig_ros.simulation.person import Person
from trajsig_ros.simulation.scenes import practice
from trajsig_ros.tracking.recordings.videos import video_frames

NOTE_CUES = """() => {
  const cue = document.querySelector("#cue"), changes = {childList: true, subtree: true};
  window.cues = [];
  new MutationObserver(() => cues.push(cue.textContent)).observe(cue, changes);
}"""
MARKUP = "<img src=x onerror=alert(1)>"


def test_a_recording_and_the_buttons(open_view, tmp_path):
    def renamed(recording):
        new = (replace(s, label=s.label.replace("5", MARKUP)) for s in recording.segments)
        return replace(recording, segments=tuple(new))

    model, recording = tmp_path / "digits.model", Person(7).perform("52888")
    train([renamed(Person(seed).perform("258" * 2)) for seed in range(3)]).save(model)
    write_csv(tmp_path / "in.csv", recording.trajectory.between(1.4, 99))
    view = open_view("in.csv", "--model", model, "--speed", 15, "--wake", 2, "--always-on", MARKUP)
    page = view.page

    view.shows("#cue", "End of recording")
    assert page.locator("#log .event b").all_inner_texts() == ["8", "2", MARKUP]
    assert page.locator("#log .rejected", has_text="after the wake gesture").count() == 2
    assert page.locator("#gestures .label").all_inner_texts() == ["2", "8", MARKUP]
    assert page.locator("img").count() == 0
    assert view.colours("#scene")[2] > 500

    view.press("Disable", "8")
    view.shows("#gestures .off", "8")
    page.select_option("#wanted", "8")
    view.press("Record a session")
    view.shows("#notices", "with 5 gesture(s)")
    view.shows("#log .rejected", "disabled")
    (labels,) = tmp_path.glob("trajsig-view/sessions/*.labels.csv")
    for found, truth in zip(read_labels(labels), recording.segments, strict=True):
        assert found.label == "8"
        assert (found.start, found.end) == pytest.approx((truth.start, truth.end), abs=0.3)

    view.press("Wrong: that was no 2")
    view.shows("#log .wrong", "2")
    view.shows("#gestures li", "1 taught")
    assert len(list(tmp_path.glob("trajsig-view/examples/digits/none/*.csv"))) == 1
    view.press("Undo", "none")
    view.lacks("#gestures li", "none")
    view.teach("../up", 1)
    view.shows("#notices", "cannot be a label")
    assert [line["label"] for line in view.stop()[:3]] == [MARKUP, "2", "8"]

    # Three of the five motions are the eights that were asked for.
    assert main(["evaluate", str(model), str(labels.parent), "--no-cache", "--min=recall=0.6"]) == 0


def test_a_reference(open_view, tmp_path):
    demonstrations, stream = practice(3, 0.0)
    build_reference(demonstrations).save(tmp_path / "eight.reference")
    write_csv(tmp_path / "in.csv", stream.trajectory)
    view = open_view("in.csv", "--reference", "eight.reference", "--speed", 5)

    view.shows("#cue", "End of recording")
    advice = view.page.locator("#advice li").all_inner_texts()
    assert float(view.page.inner_text("#score")) < 0.8
    red, green, blue = view.colours("#scene")
    assert blue > 5 * green > 0 and red > 0

    view.press("Demonstrate")
    view.shows("#demonstrations", "6 demonstrations")
    assert len(Reference.load(tmp_path / "eight.reference").names) == 6
    view.page.click("#forget-last")
    view.shows("#demonstrations", "5 demonstrations")
    good, flawed, *_ = view.stop()
    assert (good["advice"], flawed["advice"]) == ([], advice)


def test_a_first_gesture_before_a_camera(open_view, data, tmp_path):
    """A picture of a real hand, which rests and then goes round a circle."""
    pytest.importorskip("ai_edge_litert")
    frames = video_frames(data / "camera/stereo_hand/media/cam0_test.mp4")
    hand = cv2.resize(next(image for stamp, image in frames if stamp > 4), (360, 360))
    video = cv2.VideoWriter(str(tmp_path / "hand.avi"), 0x47504A4D, 12, (480, 480))
    for turn in [0] * 26 + list(np.pi * (1 - np.cos(np.linspace(0, np.pi, 18)))):
        shift = np.array([[1, 0, 60 + 70 * np.sin(turn)], [0, 1, 130 - 70 * np.cos(turn)]])
        video.write(cv2.warpAffine(hand, shift, (480, 480)))
    video.release()
    view = open_view("--camera", "hand.avi", "--countdown", 1)

    view.shows("#cue", "press Teach")
    # A cue may be shown for less time than lies between two looks at the page.
    view.page.evaluate(NOTE_CUES)
    view.teach("circle", 2)
    view.shows("#log .event", "circle")
    cues = "|".join(view.page.evaluate("cues")).lower()
    assert "get ready: circle" in cues and " of 2" in cues
    assert view.colours("#picture")[0] > 500
    view.press("Forget", "circle")
    view.shows("#cue", "press Teach")
    assert {line["label"] for line in view.stop()} == {"circle"}
