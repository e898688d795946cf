"""The spotter of format 1 models, which hold no examples to train them again from.

It scores windows of a stream: is this a whole gesture, the first part of one, or neither?
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from trajsig_ros.arrays import Floats, check_shape
from trajsig_ros.compiled import compiled
from trajsig_ros.descriptors.motion import describe_windows
from trajsig_ros.errors import TrajsigError
from trajsig_ros.models.fisher import FisherEncoder
from trajsig_ros.models.linear import Linear, softmax
from trajsig_ros.recognition.calibration import CalibratedClassifier
from trajsig_ros.recognition.spotting.arbiter import Arbiter, WindowScores
from trajsig_ros.recognition.spotting.spotter import RecognizerSettings
from trajsig_ros.trajectory.rest import window_measures
from trajsig_ros.trajectory.types import Trajectory

if TYPE_CHECKING:
    from trajsig_ros.recognition.model import GestureModel

MEASURE_BINS = 9
MEASURE_STEP = 0.4  # Between the bins' centres, in natural logarithms.
MEASURE_WEIGHT = 0.25
MAX_WINDOW = 120.0


@dataclass(frozen=True, eq=False)
class WindowEncoder:
    """A window's Fisher vector, followed by its size, duration and speed in soft bins.

    The descriptor leaves those three out, but they are what tells a swipe from a drift.
    """

    fisher: FisherEncoder
    typical: Floats
    anchored: bool
    view_invariant: bool

    def __post_init__(self) -> None:
        check_shape("the typical reach, duration and speed", self.typical, 3)
        if self.typical.min() <= 0:
            raise TrajsigError("the typical reach, duration and speed must be positive")

    @property
    def size(self) -> int:
        return self.fisher.size + 3 * MEASURE_BINS

    def encode(self, times: Floats, positions: Floats, windows: Floats, measures: Floats) -> Floats:
        descriptions = describe_windows(
            times, positions, windows, self.anchored, self.view_invariant, brief=True
        )
        bins = _measure_bins(windows, measures, self.typical)
        return np.concatenate((self.fisher.encode(descriptions), bins), axis=1)


@compiled
def _measure_bins(windows: Floats, measures: Floats, typical: Floats) -> Floats:
    bins = np.zeros((len(windows), 3 * MEASURE_BINS), np.float32)
    for w in range(len(windows)):
        duration = windows[w, 1] - windows[w, 0]
        for k, value in enumerate((measures[w, 0], duration, measures[w, 1] / duration)):
            place = np.log(value / typical[k]) / MEASURE_STEP + MEASURE_BINS // 2
            place = min(place, MEASURE_BINS - 1.001) if place > 0 else 0.0
            bins[w, k * MEASURE_BINS + int(place)] = MEASURE_WEIGHT * (1 - place % 1)
            bins[w, k * MEASURE_BINS + int(place) + 1] = MEASURE_WEIGHT * (place % 1)
    return bins


@dataclass(frozen=True, eq=False)
class WindowSpotter:
    """`linear` has an output for each whole gesture, one for each begun gesture, and one for none.

    `lengths` are the durations of the windows that are tried, and `threshold` the probability at
    which a window counts as a gesture. A window that reaches less than `min_reach` is rest.
    One that was taught action times names gestures at that moment, with its `early_classifier`.
    """

    encoder: WindowEncoder
    linear: Linear
    lengths: Floats
    min_reach: float
    threshold: float
    early_classifier: CalibratedClassifier | None = None

    def __post_init__(self) -> None:
        check_shape("weights", self.linear.weights, None, self.encoder.size)
        check_shape("lengths", self.lengths, None)
        if not (len(self.lengths) and 0 < self.lengths.min() <= self.lengths.max() <= MAX_WINDOW):
            raise TrajsigError(f"a spotter's windows must last between 0 and {MAX_WINDOW:g} s")
        if not 0 < self.threshold < 1:
            raise TrajsigError("a spotter's threshold must be between 0 and 1")

    @property
    def typical_duration(self) -> float:
        return float(self.encoder.typical[1])

    @property
    def span(self) -> float:
        return float(self.lengths[-1])

    def scorer(self) -> "WindowSpotter":
        return self

    def score(self, stream: Trajectory) -> WindowScores:
        """The moving windows that end now."""
        times, positions, classes = stream.times, stream.positions, len(self.linear.bias) // 2
        windows = _windows_to_now(times, self.lengths)
        measures = window_measures(times, positions, windows)
        moving = measures[:, 0] > self.min_reach
        windows = windows[moving]
        chances: Floats = np.empty((0, len(self.linear.bias)))
        if len(windows):
            chances = self.probabilities(times, positions, windows, measures[moving])
        return WindowScores(stream, windows[:, 0], chances[:, :classes], chances[:, classes:-1])

    def decoder(self, model: "GestureModel", settings: RecognizerSettings) -> Arbiter:
        check_shape("the spotter's outputs", self.linear.bias, 2 * len(model.labels) + 1)
        return Arbiter(self, model, settings)

    def probabilities(
        self, times: Floats, positions: Floats, windows: Floats, measures: Floats
    ) -> Floats:
        return softmax(self.linear(self.encoder.encode(times, positions, windows, measures)))


@compiled
def _windows_to_now(times: Floats, lengths: Floats) -> Floats:
    """Of the windows that would start before the stream, only one is kept, cut to fit."""
    windows = np.empty((len(lengths), 2))
    for w in range(len(lengths)):
        windows[w, 0], windows[w, 1] = max(times[-1] - lengths[w], times[0]), times[-1]
        if windows[w, 0] == times[0]:
            return windows[: w + (times[-1] - times[0] > lengths[0] / 2)]
    return windows
