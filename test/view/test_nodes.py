import pytest

from trajsig_ros.simulation.person import Person


@pytest.fixture
def ros():
    pytest.importorskip("rclpy")
    pytest.importorskip("trajsig_ros.msg")
    from trajsig_ros.nodes.sandbox import Sandbox

    with Sandbox() as sandbox:
        yield sandbox


def test_the_page_of_running_nodes(ros, open_view, digits_model, tmp_path):
    import numpy as np
    from sensor_msgs.msg import Image

    from trajsig_ros import msg
    from trajsig_ros.nodes.camera_messages import image_message
    from trajsig_ros.nodes.conversions import sample_message

    shared = {"reliable": ["points"], "use_sim_time": True, "wait": False}
    ros.start("recognizer", model=digits_model, examples=tmp_path / "taught", wake="2", **shared)
    ros.start("quality", reference=tmp_path / "new.reference", **shared)
    view = open_view("--namespace", ros.namespace, "--countdown", 0)
    points, person, starts = (
        ros.publisher(msg.Sample, "points", 3),
        Person(7),
        iter(range(0, 999, 99)),
    )

    def show(digits):
        recording = person.perform(digits, next(starts))
        for sample in recording.trajectory.between(
            recording.segments[0].start - 0.69, 1e9
        ).samples():
            points.publish(sample_message(sample))
            ros.sleep(0.002)

    view.shows("#gestures li", "8")
    view.shows("#demonstrations", "0 demonstrations")
    pictures = ros.publisher(Image, "mono_tracker/debug_image")

    def pictured():
        pictures.publish(image_message(np.full((30, 40, 3), (0, 0, 255), np.uint8), 0.0, ""))
        return view.page.is_visible("#camera") and view.colours("#picture") == [1200, 0, 0]

    ros.wait(pictured)
    show("825")
    view.shows("#log .event", "5")
    view.shows("#log .rejected", "after the wake gesture")
    view.press("Disable", "8")
    view.shows("#gestures .off", "8")
    view.press("Wrong: that was no 5")
    view.shows("#gestures li", "none")
    view.press("Forget", "none")
    view.lacks("#gestures li", "none")

    view.teach("seven", 2)
    view.shows("#cue", "seven, 1 of 2")
    show("7")
    view.shows("#cue", "seven, 2 of 2")
    view.press("Cancel")
    view.shows("#notices", "1 example(s) kept")
    view.press("Demonstrate")
    view.shows("#end-trial")
    show("88")
    view.shows("#demonstrations", "1 demonstration")
    ros.wait(lambda: view.colours("#scene")[2] > 3000)
    view.stop()
    ros.wait(lambda: not pictures.get_subscription_count())
