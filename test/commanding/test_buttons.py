import pytest

from trajsig_ros.commanding.buttons import Buttons, ButtonSettings
from trajsig_ros.errors import TrajsigError


@pytest.fixture
def buttons():
    buttons = Buttons(ButtonSettings(("stop", "go"), press_time=0.25))
    buttons.see_person(0.0)
    return buttons


def down(buttons, now, seen=True):
    if seen:
        buttons.see_person(now)
    pressed, axes = buttons.state(now)
    assert axes[0] == (not any(pressed))
    return [number for number, value in enumerate(pressed) if value]


def test_a_gesture_presses_briefly_and_any_other_ends_that(buttons):
    buttons.press("go", 0.0)
    assert [down(buttons, now) for now in (0.0, 0.2, 0.3)] == [[1], [1], []]
    buttons.press("go", 0.3)
    buttons.press("unlisted", 0.35)
    assert down(buttons, 0.35) == []


def test_a_pose_presses_while_it_is_held_and_only_after_its_event(buttons):
    buttons.hold("stop")
    assert down(buttons, 0.1) == []
    buttons.press("stop", 0.1, held=True)
    for tenths in range(2, 50):
        buttons.hold("stop")
        assert down(buttons, tenths / 10) == [0]
    buttons.hold("")
    assert down(buttons, 5.0) == []


def test_a_button_comes_up_with_the_person_gone_and_stays_up(buttons):
    buttons.press("stop", 0.0, held=True)
    assert down(buttons, 0.4, seen=False) == [0]
    assert down(buttons, 0.6) == []
    buttons.press("go", 2.0)
    assert down(buttons, 2.0, seen=False) == []


def test_there_are_spare_buttons_and_axes(buttons):
    assert tuple(map(len, buttons.state(0.0))) == (32, 8)
    with pytest.raises(TrajsigError, match="twice"):
        ButtonSettings(("go", "go"))
