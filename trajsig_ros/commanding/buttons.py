"""Gestures as the buttons of a joystick."""

import math
from dataclasses import dataclass

from trajsig_ros.errors import TrajsigError
from trajsig_ros.settings import Settings, setting

# joy_teleop takes a button or an axis that a message lacks to be pressed, so there are spare ones.
BUTTONS, AXES = 32, 8
# Buttons come up when nobody has been seen for this long (s).
LOST_SECONDS = 0.5


@dataclass(frozen=True)
class ButtonSettings(Settings):
    buttons: tuple[str, ...] = setting(
        (), "The labels of buttons 0, 1, ... on `joy`; empty to publish no Joy."
    )
    press_time: float = setting(
        0.25, "How long a gesture keeps its button down (s).", low=0.1, high=60.0
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(set(self.buttons)) < len(self.buttons):
            raise TrajsigError(f"buttons names a label twice: {', '.join(self.buttons)}")


class Buttons:
    """At most one button is down: any gesture ends the press before it, as a stop must.

    Times are those of a steady clock, so that no paused or jumping stream can keep a button down.
    """

    def __init__(self, settings: ButtonSettings) -> None:
        self._settings = settings
        self._seen = -math.inf
        self.release()

    def see_person(self, now: float) -> None:
        self._update(now)
        self._seen = now

    def press(self, label: str, now: float, held: bool = False) -> None:
        """A `held` pose keeps its button down for as long as `hold` names it."""
        self._label, self._held, self._until = label, held, now + self._settings.press_time

    def hold(self, label: str) -> None:
        """Say which pose is held now. That presses nothing, as its event may not have counted."""
        if self._held and label != self._label:
            self.release()

    def release(self) -> None:
        self._label, self._held, self._until = "", False, -math.inf

    def state(self, now: float) -> tuple[list[int], list[float]]:
        """Joy's buttons and axes. Axis 0 is 1 while no button is down, for sending a stop."""
        self._update(now)
        buttons = [int(label == self._label) for label in self._settings.buttons]
        axes = [float(not any(buttons))] + [0.0] * (AXES - 1)
        return buttons + [0] * (BUTTONS - len(buttons)), axes

    def _update(self, now: float) -> None:
        if now - self._seen > LOST_SECONDS or (now >= self._until and not self._held):
            self.release()
