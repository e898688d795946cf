"""Tells when a stream would fit the model only in other units, or with other axes."""

import itertools
import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.trajectory.rest import reach, still_spans
from trajsig_ros.trajectory.types import Trajectory

# Only a stream's first motions are tried, and this many that agree settle the matter.
MAX_MOTIONS, VOTES = 20, 3
# Among 23 turns, a few unknown motions fit one by chance, so the votes must be this share of all.
VOTE_SHARE = 0.3
# A motion lies between two stays of this long (s), within this share of the recent reach.
STAY, STAY_RADIUS = 0.45, 0.04
# A motion this many times larger or smaller than the smallest gesture is in other units.
OTHER_UNIT = 50.0
_SWAPS = (np.eye(3)[list(order)] for order in itertools.permutations(range(3)))
_SIGNED = (swap * sign for swap in _SWAPS for sign in itertools.product((1, -1), repeat=3))
# The 24 ways to name right-handed axes; the first changes nothing.
TURNS = [turn for turn in _SIGNED if np.linalg.det(turn) > 0]


class MismatchFinder:
    """`problem` is empty until it has found one."""

    def __init__(self, model: GestureModel) -> None:
        self.problem, self._model = "", model
        self._left = MAX_MOTIONS if model.classifier and model.layout.places else 0
        self._events, self._tried, self._votes = 0, -math.inf, defaultdict[str, list[str]](list)

    def step(self, parts: Trajectory, events: int) -> None:
        """Take the recent parts of the stream, and the number of events that they just gave."""
        self._events += events
        if events and self._events >= VOTES * (1 + bool(self.problem)):
            self.problem, self._left = "", 0
        if self._left and not self.problem and (motion := self._new_motion(parts)):
            self._left -= 1
            self._try(motion)

    def _new_motion(self, parts: Trajectory) -> Trajectory | None:
        values = parts.positions.reshape(len(parts), -1)
        stays = still_spans(parts.times, values, STAY_RADIUS * reach(parts), STAY)
        if len(stays) < 2 or stays[-1, 0] - stays[-2, 1] < STAY / 2:
            return None
        start, end = stays[-2, 1], stays[-1, 0]
        if start < self._tried <= parts.times[-1]:
            return None
        self._tried = (start + end) / 2
        return parts.between(start - STAY / 4, end + STAY / 4)

    def _try(self, motion: Trajectory) -> None:
        model = self._model
        size = reach(motion) / (4 * model.min_reach + 1e-12)
        if not 1 / OTHER_UNIT < size < OTHER_UNIT:
            factor = 1e-3 if size > 1 else 1e3
            sides = ("input", "model") if size > 1 else ("model", "input")
            text = "the {}'s motions are far larger than the {}'s: is it in millimetres?"
            changes = {text.format(*sides): factor * np.eye(3)}
        elif size < 0.5 or model.descriptor.view_invariant or self._fit(motion, TURNS[0])[0] > 0:
            return
        else:
            changes = {_describe(turn): turn for turn in TURNS[1:]}
        # A motion has one vote, or a vague one would speak for many turns.
        (fit, label), text = max((self._fit(motion, one), text) for text, one in changes.items())
        votes = self._votes[text]
        if fit > 0:
            votes.append(label)
        # One gesture may well be another one turned, as a swipe up is a swipe left.
        varied = len(changes) == 1 or len(set(votes)) >= min(2, len(model.moving_labels))
        needed = max(VOTES, VOTE_SHARE * (MAX_MOTIONS - self._left) * (len(changes) > 1))
        if size > 4 * OTHER_UNIT or (len(votes) >= needed and varied):
            self.problem = text

    def _fit(self, motion: Trajectory, change: Floats) -> tuple[float, str]:
        positions, spatial = motion.positions.copy(), self._model.layout.spatial
        positions[:, :spatial] = positions[:, :spatial] @ change
        label, _, fit = self._model.assess(replace(motion, positions=positions), None)
        return fit, label


def _describe(turn: Floats) -> str:
    axes = ", ".join("-" * int(column.sum() < 0) + "xyz"[abs(column).argmax()] for column in turn.T)
    return (
        f"the input fits the model only when turned, with its {axes} as x, y, z; "
        "set fixed_frame, or train in these axes or with --view-invariant"
    )
