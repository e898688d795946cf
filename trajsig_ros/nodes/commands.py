"""The recognizer's `armed` and `joy` topics."""

import time
from collections.abc import Collection

from rclpy.duration import Duration
from sensor_msgs.msg import Joy
from std_msgs.msg import Bool

from trajsig_ros.commanding.buttons import Buttons, ButtonSettings
from trajsig_ros.commanding.wake import Wake, WakeSettings
from trajsig_ros.nodes.base import TrajsigNode
from trajsig_ros.nodes.conversions import header_message
from trajsig_ros.recognition.recognizer import Gesture

# Joy is repeated, as by the joystick driver: joy_teleop sends a velocity for each message.
JOY_PERIOD = 0.05
LAST_WORD = Duration(nanoseconds=500_000_000)


class Commands:
    """Neither topic exists unless it is set up, since a real joystick may be on `joy`."""

    def __init__(self, node: TrajsigNode) -> None:
        self._node, self.wake = node, Wake(node.settings(WakeSettings))
        self._buttons = Buttons(node.settings(ButtonSettings))
        self._armed = self._joy = None
        self._is_armed: bool | None = None
        if self.wake.settings.wake:
            self._armed = node.advertise(Bool, "armed", latched=True)
            self._show_armed(False)
        if node.settings(ButtonSettings).buttons:
            self._joy = node.advertise(Joy, "joy", depth=1)
            node.every(JOY_PERIOD, self._show_buttons)

    def admits(self, event: Gesture, held: bool) -> bool:
        """Whether the event counts. If so, it presses its button."""
        if admitted := self.wake.admits(event):
            self._buttons.press(event.label, time.monotonic(), held)
        return admitted

    def see_person(self) -> None:
        self._buttons.see_person(time.monotonic())

    def advance(self, now: float, held: str) -> None:
        """Call this after each step's events, with the pose that is held."""
        self._buttons.hold(held)
        self._show_armed(bool(self.wake.advance(now)))

    def check_labels(self, known: Collection[str]) -> None:
        buttons = self._node.settings(ButtonSettings).buttons
        if problem := self.wake.settings.problem(known):
            self._node.health.warn("wake", problem)
        if unknown := [label for label in buttons if label not in known]:
            self._node.health.warn("buttons", f"buttons: no gesture {', '.join(unknown)}")

    def close(self) -> None:
        self._buttons.release()
        self._show_buttons()
        self._show_armed(False)
        for publisher in filter(None, (self._joy, self._armed)):
            publisher.wait_for_all_acked(LAST_WORD)

    def _show_armed(self, armed: bool) -> None:
        if self._armed and armed != self._is_armed:
            self._is_armed = armed
            self._armed.publish(Bool(data=armed))

    def _show_buttons(self) -> None:
        if self._joy:
            buttons, axes = self._buttons.state(time.monotonic())
            header = header_message(self._node.now())
            self._joy.publish(Joy(header=header, buttons=buttons, axes=axes))
